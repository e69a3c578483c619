"""Routes on one user's events and memory."""

from typing import Annotated

from fastapi import APIRouter, Query, Response

from memfold_engine import versions
from memfold_engine.erasure import Target, erase
from memfold_engine.ingest import storing
from memfold_engine.reads import events, users
from memfold_engine.reads.context import read_context_json
from memfold_engine.reads.history import read_history
from memfold_engine.reads.messages import read_messages
from memfold_engine.reads.reasons import read_reasons
from memfold_engine.reads.recall import read_recall
from memfold_schemas import limits
from memfold_schemas.events import EventBatch, EventPage, EventQuery, Pin, Receipt
from memfold_schemas.history import HistoryPage, HistoryQuery, Reasons
from memfold_schemas.messages import Messages, MessagesRequest
from memfold_schemas.notes import Context, Recall, RecallRequest
from memfold_schemas.status import User, UserSummary
from memfold_server.api.access import TheCaller, TheEngine, TheOwner, path_name

router = APIRouter(prefix="/v1/users/{user}", tags=["memory"])


@router.post("/events")
def add_events(engine: TheEngine, owner: TheOwner, batch: EventBatch) -> Receipt:
    """Store events. The reply comes after the SQL commit."""
    return storing.add_events(engine, owner, batch.events, batch.restore)


@router.get("/events")
def list_events(engine: TheEngine, owner: TheOwner, query: Annotated[EventQuery, Query()]) -> EventPage:
    """Events in time order. A long search may give a short or empty page, so go on until `next` is null."""
    return events.list_events(engine, owner, query)


@router.get("/history")
def history(engine: TheEngine, owner: TheOwner, query: Annotated[HistoryQuery, Query()]) -> HistoryPage:
    """Events as `GET /events` gives them, each with its state and the parts of it that a version holds."""
    return read_history(engine, owner, query)


@router.get("/context", response_model=Context)
def context(
    engine: TheEngine, owner: TheOwner, budget: Annotated[int | None, Query(ge=0, le=limits.BUDGET_TOKENS)] = None
) -> Response:
    """The current version plus the events since, rendered for a prompt."""
    return Response(read_context_json(engine, owner, budget), media_type="application/json")


@router.post("/recall")
def recall(engine: TheEngine, owner: TheOwner, request: RecallRequest) -> Recall:
    """The notes and events that best answer a query, rendered for a prompt."""
    return read_recall(engine, owner, request)


@router.post("/messages")
def messages(engine: TheEngine, owner: TheOwner, request: MessagesRequest) -> Messages:
    """What to send a chat model for the user's new turn: instructions, memory, recent turns and the turn itself."""
    return read_messages(engine, owner, request)


@router.get("/events/{id}/reasons")
def reasons(engine: TheEngine, owner: TheOwner, id: str) -> Reasons:
    """Say what the current version did with each statement of an event, and why."""
    return read_reasons(engine, owner, path_name("id", id))


@router.get("/events/{id}/replies")
def replies(engine: TheEngine, owner: TheOwner, id: str) -> EventPage:
    """The assistant's and the tools' turns that follow an event in its conversation, up to 50."""
    return events.list_replies(engine, owner, path_name("id", id))


@router.get("/summary")
def summary(engine: TheEngine, owner: TheOwner) -> UserSummary:
    """A user's sizes, with what a prompt gets now. An unknown or erased user is not found."""
    return users.read_summary(engine, owner)


@router.get("")
def read_user(engine: TheEngine, owner: TheOwner) -> User:
    """The sizes of a user's history and memory."""
    return users.read_user(engine, owner)


@router.put("/events/{id}/pin", status_code=204)
def pin_event(engine: TheEngine, owner: TheOwner, id: str, pin: Pin) -> None:
    """Keep an event word for word in every version from the next on, or stop doing so."""
    versions.pin(engine, owner, path_name("id", id), pin.pinned)


@router.delete("/events/{id}", status_code=204)
def erase_event(engine: TheEngine, owner: TheOwner, caller: TheCaller, id: str) -> None:
    """Erase an event from every version, the index and the queues."""
    erase(engine, Target(owner, event=path_name("id", id), by_operator=caller.operator))


@router.delete("/conversations/{id}", status_code=204)
def erase_conversation(engine: TheEngine, owner: TheOwner, caller: TheCaller, id: str) -> None:
    """Erase every event of a conversation."""
    erase(engine, Target(owner, conversation=path_name("id", id), by_operator=caller.operator))


@router.delete("", status_code=204)
def erase_user(engine: TheEngine, owner: TheOwner, caller: TheCaller) -> None:
    """Erase a user, with all their events and versions."""
    erase(engine, Target(owner, by_operator=caller.operator))
