"""Reading a user's events."""

import base64
from collections.abc import Collection
from datetime import UTC, datetime

from memfold_engine.engine import Engine
from memfold_engine.storage import events, users
from memfold_engine.storage.users import Owner
from memfold_schemas.errors import InvalidInput
from memfold_schemas.events import EventPage


def list_events(engine: Engine, owner: Owner, conversation: str | None, cursor: str | None, limit: int) -> EventPage:
    after = _read_cursor(cursor) if cursor else None
    with engine.database.read() as connection:
        user = users.find(connection, owner)
        rows, more = events.page(connection, user, conversation, after, limit) if user else ([], False)
    following = None
    if rows and more:
        seq, last = rows[-1]
        following = base64.urlsafe_b64encode(f"{last.time.isoformat()} {seq}".encode()).decode().rstrip("=")
    return EventPage(events=[event for _, event in rows], next=following)


def _read_cursor(cursor: str) -> tuple[datetime, int]:
    try:
        time, seq = base64.urlsafe_b64decode(cursor + "==").decode().split(" ")
        return datetime.fromisoformat(time).astimezone(UTC), int(seq) % 2**63
    except (ValueError, OverflowError):
        raise InvalidInput("cursor: is not the `next` of an earlier page") from None


def find_events(engine: Engine, owner: Owner, ids: Collection[str]) -> EventPage:
    with engine.database.read() as connection:
        user = users.find(connection, owner)
        return EventPage(events=events.by_id(connection, user, ids) if user else [], next=None)
