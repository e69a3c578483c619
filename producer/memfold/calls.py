"""Builds each request of the HTTP API and reads its reply, for both clients. Nothing here touches the network."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Generic, TypeVar
from urllib.parse import quote

from pydantic import BaseModel, ValidationError

from memfold.turns import Turn, as_dicts, as_events
from memfold.validation import EventLike, as_json, many_events, valid, valid_name
from memfold_schemas import errors, limits
from memfold_schemas.events import Event, EventPage, Order, Pin, Receipt
from memfold_schemas.messages import Messages, MessagesRequest
from memfold_schemas.notes import Context, Recall, RecallRequest, Scalar, Scope
from memfold_schemas.status import DeadLetterPage, Status, User, UserPage
from memfold_schemas.versions import CompressRequest, Diff, RollbackRequest, Run, Runs, Version, VersionDetail, Versions

Reply = TypeVar("Reply")

# A batch stays well under the server's limits, so that one request holds the database only briefly.
SEND_EVENTS = limits.BATCH_EVENTS // 5
SEND_BYTES = limits.BODY_BYTES // 4
PAGE_EVENTS = 1000

_ERRORS = {
    error.code: error
    for error in (
        errors.InvalidInput,
        errors.TooLarge,
        errors.Unauthorized,
        errors.Forbidden,
        errors.NotFound,
        errors.Unavailable,
        errors.Misconfigured,
    )
}


@dataclass(frozen=True)
class Call(Generic[Reply]):
    method: str
    path: str
    reply: type[Reply]
    query: Mapping[str, str | int | None] = field(default_factory=dict)
    body: bytes | None = field(default=None, repr=False)
    waits: bool = False
    """True if the reply comes only when a run ends. Such a call has no read timeout."""

    def read(self, status: int, content: bytes, server: str) -> Reply:
        """Return the reply as a model, or raise the error that the server reported."""
        try:
            if not 200 <= status < 300:
                problem = errors.Problem.model_validate_json(content)
                raise _ERRORS.get(problem.code, errors.MemfoldError)(problem.detail)
            if issubclass(self.reply, BaseModel):
                return self.reply.model_validate_json(content)
        except ValidationError:
            raise _foreign(status, server) from None
        # Another web server may answer 200 to every request. Its reply must not be taken for a successful erasure.
        if status != 204 and not (self.method == "GET" and content.startswith(b"{")):
            raise _foreign(status, server)
        return self.reply()


def _foreign(status: int, server: str) -> errors.MemfoldError:
    message = f"{server} answered with HTTP {status}, and not as memfold does; check MEMFOLD_URL and any proxy"
    if status == errors.TooLarge.status:
        return errors.TooLarge(message)
    return errors.Unavailable(message) if status >= 500 or status == 429 else errors.Misconfigured(message)


def _segment(field: str, name: str) -> str:
    # Dots are encoded too, because HTTP libraries and proxies resolve a bare `..` as a step up the path.
    return quote(valid_name(field, name), safe="").replace(".", "%2E")


def _user(user: str) -> str:
    return f"/v1/users/{_segment('user', user)}"


def _body(model: type[BaseModel], **fields: Any) -> bytes:
    return valid(model, fields).model_dump_json(exclude_none=True).encode()


def send(events: Iterable[EventLike], restore: bool) -> Iterator[Call[Receipt]]:
    """Split events into calls that fit the server's limits. Each user's events keep their order."""
    waiting: dict[str, list[bytes]] = {}
    count = size = 0
    for event in many_events(events):
        payload = as_json(event, "user").encode()
        waiting.setdefault(event.user, []).append(payload)
        count, size = count + 1, size + len(payload)
        if count == SEND_EVENTS or size >= SEND_BYTES:
            yield from _batches(waiting, restore)
            waiting, count, size = {}, 0, 0
    yield from _batches(waiting, restore)


def _batches(waiting: Mapping[str, list[bytes]], restore: bool) -> Iterator[Call[Receipt]]:
    for user, payloads in waiting.items():
        body = b'{"events":[%b],"restore":%b}' % (b",".join(payloads), b"true" if restore else b"false")
        yield Call("POST", f"{_user(user)}/events", Receipt, body=body)


def total(receipts: Iterable[Receipt]) -> Receipt:
    whole = Receipt()
    for receipt in receipts:
        whole.accepted += receipt.accepted
        whole.duplicates += receipt.duplicates
        whole.conflicts += receipt.conflicts
        whole.erased += receipt.erased
    return whole


def events(
    user: str,
    *,
    conversation: str | None = None,
    limit: int | None = None,
    cursor: str | None = None,
    order: Order | None = None,
    search: str | None = None,
    since: datetime | str | None = None,
    until: datetime | str | None = None,
) -> Call[EventPage]:
    query = {"conversation": conversation, "limit": limit, "cursor": cursor, "order": order, "search": search}
    times = {"since": since, "until": until}
    query |= {name: time.isoformat() if isinstance(time, datetime) else time for name, time in times.items()}
    return Call("GET", f"{_user(user)}/events", EventPage, query)


def context(user: str, budget: int | None = None) -> Call[Context]:
    return Call("GET", f"{_user(user)}/context", Context, {"budget": budget})


def recall(
    user: str,
    query: str = "",
    budget: int | None = None,
    *,
    scope: Scope = "all",
    since: datetime | str | None = None,
    until: datetime | str | None = None,
    conversation: str | None = None,
    where: Mapping[str, Scalar] | None = None,
    top: int | None = None,
    clusters: int | None = None,
    dry_run: bool = False,
) -> Call[Recall]:
    filters = {"scope": scope, "since": since, "until": until, "conversation": conversation, "where": where}
    body = _body(RecallRequest, query=query, budget=budget, top=top, clusters=clusters, dry_run=dry_run, **filters)
    return Call("POST", f"{_user(user)}/recall", Recall, body=body)


def messages(
    user: str,
    text: str | Sequence[Turn],
    *,
    system: str | None = None,
    budget: int | None = None,
    memory_budget: int | None = None,
    conversation: str | None = None,
    recent: int = 10,
) -> Call[Messages]:
    said = {"text": text} if isinstance(text, str) else {"messages": as_dicts(text)}
    body = _body(
        MessagesRequest,
        **said,
        system=system,
        budget=budget,
        memory_budget=memory_budget,
        conversation=conversation,
        recent=recent,
    )
    return Call("POST", f"{_user(user)}/messages", Messages, body=body)


def record(user: str, *turns: Turn, conversation: str | None = None) -> Call[Receipt]:
    said = [as_json(event).encode() for event in as_events(user, turns, conversation)]
    return next(_batches({user: said}, restore=False))


def compress(user: str, budget: int | None = None, *, wait: bool = False) -> Call[Run]:
    body = _body(CompressRequest, budget=budget, wait=wait)
    return Call("POST", f"{_user(user)}/compress", Run, body=body, waits=wait)


def runs(user: str) -> Call[Runs]:
    return Call("GET", f"{_user(user)}/runs", Runs)


def run(user: str, id: str) -> Call[Run]:
    return Call("GET", f"{_user(user)}/runs/{_segment('id', id)}", Run)


def versions(user: str) -> Call[Versions]:
    return Call("GET", f"{_user(user)}/versions", Versions)


def version(user: str, version: int) -> Call[VersionDetail]:
    return Call("GET", f"{_user(user)}/versions/{_segment('version', str(version))}", VersionDetail)


def diff(user: str, before: int | None = None, after: int | None = None) -> Call[Diff]:
    return Call("GET", f"{_user(user)}/diff", Diff, {"before": before, "after": after})


def rollback(user: str, version: int) -> Call[Version]:
    return Call("POST", f"{_user(user)}/rollback", Version, body=_body(RollbackRequest, version=version))


def pin(user: str, id: str, pinned: bool = True) -> Call[None]:
    return Call("PUT", f"{_user(user)}/events/{_segment('id', id)}/pin", type(None), body=_body(Pin, pinned=pinned))


def erase_event(user: str, id: str) -> Call[None]:
    return Call("DELETE", f"{_user(user)}/events/{_segment('id', id)}", type(None))


def erase_conversation(user: str, conversation: str) -> Call[None]:
    return Call("DELETE", f"{_user(user)}/conversations/{_segment('conversation', conversation)}", type(None))


def erase_user(user: str) -> Call[None]:
    return Call("DELETE", _user(user), type(None))


def user(user: str) -> Call[User]:
    return Call("GET", _user(user), User)


def users(
    prefix: str | None = None, *, search: str | None = None, limit: int | None = None, cursor: str | None = None
) -> Call[UserPage]:
    return Call("GET", "/v1/users", UserPage, {"prefix": prefix, "search": search, "limit": limit, "cursor": cursor})


def status() -> Call[Status]:
    return Call("GET", "/v1/status", Status)


def dead_letters(*, limit: int | None = None, cursor: str | None = None) -> Call[DeadLetterPage]:
    return Call("GET", "/v1/dead-letters", DeadLetterPage, {"limit": limit, "cursor": cursor})


def replay_dead_letter(id: str, event: EventLike | None = None) -> Call[Receipt]:
    body = None if event is None else as_json(valid(Event, event)).encode()
    return Call("POST", f"/v1/dead-letters/{_segment('id', id)}/replay", Receipt, body=body)


def discard_dead_letter(id: str) -> Call[None]:
    return Call("DELETE", f"/v1/dead-letters/{_segment('id', id)}", type(None))


def health() -> Call[None]:
    return Call("GET", "/health", type(None))
