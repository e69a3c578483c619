"""Reading a user's events."""

import base64
from collections.abc import Collection
from datetime import UTC, datetime
from itertools import takewhile

import sqlalchemy as sa

from memfold_engine.engine import Engine
from memfold_engine.storage import history, users
from memfold_engine.storage.history import Place, Stored
from memfold_engine.storage.users import Owner, User
from memfold_engine.values import is_machine
from memfold_schemas.errors import InvalidInput, NotFound
from memfold_schemas.events import EventPage, EventQuery

_MOST_REPLIES = 50


def list_events(engine: Engine, owner: Owner, query: EventQuery) -> EventPage:
    with engine.database.read() as connection:
        found, following = read_page(connection, users.find(connection, owner), query)
    return EventPage(events=[one.event for one in found], next=following)


def find_events(engine: Engine, owner: Owner, ids: Collection[str]) -> EventPage:
    with engine.database.read() as connection:
        user = users.find(connection, owner)
        return EventPage(events=[one.event for one in history.by_id(connection, user, ids)] if user else [], next=None)


def list_replies(engine: Engine, owner: Owner, event_id: str) -> EventPage:
    """The assistant's and the tools' turns that follow the event in its conversation, up to anyone else's turn."""
    with engine.database.read() as connection:
        user, stored = require_event(connection, owner, event_id)
        later = (one.event for one in history.after_in_conversation(connection, user, stored, _MOST_REPLIES))
    return EventPage(events=list(takewhile(lambda event: is_machine(event.role or event.speaker), later)), next=None)


def require_event(connection: sa.Connection, owner: Owner, event_id: str) -> tuple[User, Stored]:
    user = users.find(connection, owner)
    if not (user and (found := history.by_id(connection, user, [event_id]))):
        raise NotFound("This user has no event with that id.")
    return user, found[0]


def read_page(connection: sa.Connection, user: User | None, query: EventQuery) -> tuple[list[Stored], str | None]:
    """Return the events that the query asks for, and the cursor of the next page."""
    if query.id and (query.conversation or query.search or query.since or query.until or query.cursor):
        raise InvalidInput("id: cannot be combined with conversation, search, since, until or cursor")
    after = _read_cursor(query.cursor) if query.cursor else None
    if user is None:
        return [], None
    if query.id:
        return history.by_id(connection, user, query.id)[:: -1 if query.order == "desc" else 1], None
    found, end = history.page(connection, user, query, after)
    return found, _write_cursor(*end) if end else None


def _write_cursor(time: datetime, seq: int) -> str:
    return base64.urlsafe_b64encode(f"{time.isoformat()} {seq}".encode()).decode().rstrip("=")


def _read_cursor(cursor: str) -> Place:
    try:
        time, seq = base64.urlsafe_b64decode(cursor + "==").decode().split(" ")
        return datetime.fromisoformat(time).astimezone(UTC), int(seq) % 2**63
    except (ValueError, OverflowError):
        raise InvalidInput("cursor: is not the `next` of an earlier page") from None
