"""Queries on events."""

import json
from collections.abc import Collection, Iterator, Mapping, Sequence
from datetime import datetime
from itertools import chain
from typing import Any, NamedTuple

import sqlalchemy as sa

from memfold_engine.storage.columns import at_offset, offset_of
from memfold_engine.storage.statements import among, among_pairs, insert_many
from memfold_engine.storage.tables import events
from memfold_engine.storage.users import User
from memfold_engine.text.metadata import has_values
from memfold_engine.values import Passage, passage_key
from memfold_schemas.events import Event, PostedEvent
from memfold_schemas.notes import Scalar

BODY = sa.func.coalesce(events.c.fresh_text, events.c.text)
"""The part of an event's text that counts as memory: all of it, less any echo of a context."""
FACTS = tuple(
    events.c["id", "time", "utc_offset", "speaker", "role", "conversation", "importance", "pinned", "replaced_by"]
)
FACTS_AND_METADATA = (*FACTS, events.c.metadata)
# JSON spells a float from this size on with an exponent, and so not as the integer that it equals.
_WITH_AN_EXPONENT = 1e16


class Window(NamedTuple):
    """The part of a history that a recall looks at."""

    since: datetime | None = None
    until: datetime | None = None
    conversation: str | None = None
    where: Mapping[str, Scalar] | None = None

    def holds(self, time: datetime, conversation: str | None) -> bool:
        in_time = (not self.since or time >= self.since) and (not self.until or time < self.until)
        return in_time and self.conversation in (None, conversation)

    def admits(self, passage: Passage) -> bool:
        """The passage must have been read with its metadata."""
        in_place = self.holds(passage.time, passage.conversation)
        return in_place and (not self.where or has_values(passage.metadata, self.where))


def ids_as_text(ids: Sequence[str]) -> str | None:
    return json.dumps(ids, ensure_ascii=False) if ids else None


def ids_from_text(text: str | None) -> tuple[str, ...]:
    return tuple(json.loads(text)) if text else ()


def to_row(event: PostedEvent, user_id: int, seq: int, tokens: int, fresh_text: str | None) -> dict[str, Any]:
    return {
        "user_id": user_id,
        "seq": seq,
        "id": event.id,
        "text": event.text,
        "time": event.time,
        "utc_offset": offset_of(event.time),
        "tokens": tokens,
        "conversation": event.conversation or "",
        "pinned": event.pinned,
        "role": event.role,
        "speaker": event.speaker,
        "importance": event.importance,
        "metadata": json.dumps(event.metadata, ensure_ascii=False) if event.metadata else None,
        "fresh_text": fresh_text,
        "replaces": ids_as_text(event.replaces),
    }


def to_passage(key: int, text: str, facts: Sequence[Any]) -> Passage:
    """`facts` are the values of the columns in FACTS or in FACTS_AND_METADATA."""
    event, time, offset, speaker, role, conversation, importance, pinned, replaced_by, *metadata = facts
    when = at_offset(time, offset)
    passage = Passage(key, event, text, when, speaker or role, role, conversation or None, importance, pinned)
    passage.replaced_by = ids_from_text(replaced_by)
    passage.metadata = metadata[0] if metadata else None
    return passage


def insert(connection: sa.Connection, rows: Sequence[dict[str, Any]]) -> None:
    insert_many(connection, events, rows)


def stored_texts(connection: sa.Connection, ids: Collection[tuple[int, str]]) -> dict[tuple[int, str], str]:
    query = sa.select(events.c.user_id, events.c.id, events.c.text)
    rows = connection.execute(query.where(among_pairs(connection, events.c.user_id, events.c.id, ids)))
    return {(user_id, event_id): text for user_id, event_id, text in rows}


def whole(
    connection: sa.Connection, user_id: int, *conditions: sa.ColumnElement[bool], metadata: bool = False
) -> list[Passage]:
    """Each event as one passage, however long."""
    facts = FACTS_AND_METADATA if metadata else FACTS
    query = sa.select(events.c.seq, BODY, *facts).where(events.c.user_id == user_id, *conditions)
    rows = connection.execute(query.order_by(events.c.seq))
    return [to_passage(passage_key(row[0]), row[1], row[2:]) for row in rows if row[1]]


def between(after: int, through: int) -> sa.ColumnElement[bool]:
    return events.c.seq.between(after + 1, through)


def has_id(event_id: str) -> sa.ColumnElement[bool]:
    return events.c.id == event_id


def has_id_in(connection: sa.Connection, event_ids: Collection[str]) -> sa.ColumnElement[bool]:
    return among(connection, events.c.id, event_ids)


def within(window: Window) -> list[sa.ColumnElement[bool]]:
    """Conditions that all events in the window meet. For `where` a few others do too, so `admits` must follow."""
    return [
        *([events.c.time >= window.since] if window.since else []),
        *([events.c.time < window.until] if window.until else []),
        *([events.c.conversation == window.conversation] if window.conversation else []),
        *(events.c.metadata.contains(_spelt(*pair), autoescape=True) for pair in (window.where or {}).items()),
    ]


def _spelt(key: str, value: Scalar) -> str:
    """How the stored JSON of an equal pair begins. The two databases' JSON functions disagree on numbers."""
    start = f"{json.dumps(key, ensure_ascii=False)}: "
    if isinstance(value, str | bool):
        return start + json.dumps(value, ensure_ascii=False)
    return start + json.dumps(value).removesuffix(".0") if 0 < abs(value) < _WITH_AN_EXPONENT else start


IS_SET_ASIDE = events.c.set_aside.is_not(None)
# The condition must be written exactly as in the partial index, or SQLite does not use that index.
_PINNED = sa.text("pinned = true")


def slice_end(connection: sa.Connection, user_id: int, after: int, through: int, most: int, tokens: int) -> int:
    """The last seq of the next slice of work: at most so many events and tokens, but at least one event."""
    query = sa.select(events.c.seq, events.c.tokens).where(events.c.user_id == user_id, between(after, through))
    rows = connection.execute(query.order_by(events.c.seq).limit(most + 1)).all()
    for taken, row in enumerate(rows):
        tokens -= row.tokens
        if taken and (tokens < 0 or taken == most):
            return int(rows[taken - 1].seq)
    return through


_OF_USER = events.c.user_id == sa.bindparam("user_id")
_NEW = _OF_USER & events.c.seq.between(sa.bindparam("first"), sa.bindparam("last"))
_ALL_NEW = sa.select(events.c.seq, events.c.tokens, BODY, *FACTS).where(_NEW).order_by(events.c.seq)
_PINNED_IDS = sa.select(events.c.seq, events.c.id).where(_OF_USER, _PINNED, events.c.replaced_by.is_(None))


def after(connection: sa.Connection, user: User, seq: int) -> tuple[list[tuple[Passage, int]], int]:
    """Return the events after this seq with their tokens, and a count of the echoes, which are left out."""
    rows = connection.execute(_ALL_NEW, {"user_id": user.id, "first": seq + 1, "last": user.last_seq}).all()
    said = [(to_passage(passage_key(own), text, facts), tokens) for own, tokens, text, *facts in rows if text]
    return said, len(rows) - len(said)


def since_version(connection: sa.Connection, user: User, budget: int) -> tuple[list[tuple[Passage, int]], int]:
    """Return the events after the version that could fit the budget, with their tokens, and a count of echoes.

    The events are the newest ones and the pinned ones.
    """
    most = budget // 2 + 1
    if user.new_tokens <= budget and user.new_events <= most:
        return after(connection, user, user.folded_seq)
    span = {"user_id": user.id, "first": user.folded_seq + 1, "last": user.last_seq}
    sizes = sa.select(events.c.seq, events.c.tokens).where(_NEW).order_by(events.c.seq.desc()).limit(most)
    chosen: dict[int, int] = {}
    echoes = 0
    for query in (sizes.where(_PINNED), sizes):
        room = budget + 1
        for seq, tokens in connection.execute(query, span).all():
            echoes += query is sizes and not tokens
            if tokens <= room:
                chosen[seq], room = tokens, room - tokens
    found = whole(connection, user.id, among(connection, events.c.seq, chosen))
    return [(passage, chosen[passage.seq]) for passage in found], echoes


def pinned(connection: sa.Connection, user_id: int) -> dict[int, str]:
    """Return the ids of the pinned events that nothing has replaced, by seq."""
    return dict(connection.execute(_PINNED_IDS, {"user_id": user_id}).all())


def latest(connection: sa.Connection, user_id: int, through: int, limit: int) -> list[int]:
    """Return the seqs of the user's latest events, newest first."""
    # `+ 0` keeps the planner on the index by time.
    query = sa.select(events.c.seq).where(events.c.user_id == user_id, events.c.seq + 0 <= through, events.c.tokens > 0)
    return list(connection.scalars(query.order_by(events.c.time.desc(), events.c.seq.desc()).limit(limit)))


def existing(connection: sa.Connection, user_id: int, after: int, through: int) -> list[int]:
    query = sa.select(events.c.seq).where(events.c.user_id == user_id, between(after, through))
    return list(connection.scalars(query.order_by(events.c.seq)))


def tokens_between(connection: sa.Connection, user_id: int, after: int, through: int) -> int:
    query = sa.select(sa.func.sum(events.c.tokens)).where(events.c.user_id == user_id, between(after, through))
    return connection.scalar(query) or 0


def count_new(connection: sa.Connection, user: User) -> None:
    """Set the user's counts of what came after `folded_seq`."""
    totals = sa.select(sa.func.count(), sa.func.coalesce(sa.func.sum(events.c.tokens), 0))
    query = totals.where(events.c.user_id == user.id, events.c.seq > user.folded_seq)
    user.new_events, user.new_tokens = connection.execute(query).one()


def by_id(connection: sa.Connection, user: User, ids: Collection[str]) -> list[Event]:
    query = sa.select(events).where(events.c.user_id == user.id, among(connection, events.c.id, ids))
    return sorted((to_event(user, row) for row in connection.execute(query)), key=lambda event: event.time)


def with_id_prefix(connection: sa.Connection, user: User, prefix: str) -> list[Event]:
    query = sa.select(events).where(events.c.user_id == user.id, events.c.id.startswith(prefix, autoescape=True))
    return [to_event(user, row) for row in connection.execute(query.order_by(events.c.seq))]


def last_id(connection: sa.Connection, user_id: int, conversation: str) -> str | None:
    query = sa.select(events.c.id).where(events.c.user_id == user_id, events.c.conversation == conversation)
    found: str | None = connection.scalar(query.order_by(events.c.time.desc(), events.c.seq.desc()).limit(1))
    return found


def to_event(user: User, row: Any) -> Event:
    return Event.model_construct(
        user=user.name,
        text=row.text,
        id=row.id,
        time=at_offset(row.time, row.utc_offset),
        role=row.role,
        speaker=row.speaker,
        conversation=row.conversation or None,
        importance=row.importance,
        pinned=row.pinned,
        metadata=json.loads(row.metadata or "{}"),
        replaces=list(ids_from_text(row.replaces)),
    )


def set_pinned(connection: sa.Connection, user_id: int, event_id: str, value: bool) -> bool:
    query = events.update().where(events.c.user_id == user_id, events.c.id == event_id)
    return connection.execute(query.values(pinned=value)).rowcount > 0


def set_aside(connection: sa.Connection, user_id: int, seq: int, reason: str) -> None:
    connection.execute(events.update().where(events.c.user_id == user_id, events.c.seq == seq).values(set_aside=reason))


class Erased(NamedTuple):
    seq: int
    id: str
    text: str
    tokens: int
    time: datetime
    speaker: str | None
    body: str
    """The text less what it echoes."""
    metadata: str | None


def to_erase(
    connection: sa.Connection, user_id: int, event_id: str | None, conversation: str | None
) -> Iterator[list[Erased]]:
    named = [events.c.id == event_id] if event_id else []
    return _batches(connection, user_id, 0, *within(Window(conversation=conversation)), *named)


def with_markers(connection: sa.Connection, user_id: int) -> Iterator[Erased]:
    """The events that could hold a line of a context, which starts with a speaker's name or a dash."""
    marked = events.c.text.contains(": ") | events.c.text.contains("- ")
    return chain.from_iterable(_batches(connection, user_id, 0, marked))


def last_echoes(connection: sa.Connection, user: User, lookback: int, limit: int) -> list[Erased]:
    """The newest events, among the last `lookback`, of which a part was taken for an echo."""
    recent = between(user.last_seq - lookback, user.last_seq)
    query = sa.select(events).where(events.c.user_id == user.id, recent, events.c.fresh_text.is_not(None))
    return [_erased(row) for row in connection.execute(query.order_by(events.c.seq.desc()).limit(limit))]


def _batches(
    connection: sa.Connection, user_id: int, after: int, *conditions: sa.ColumnElement[bool]
) -> Iterator[list[Erased]]:
    """Yield the matching events in batches, so that a large history is never in memory at once."""
    query = sa.select(events).where(events.c.user_id == user_id, *conditions).order_by(events.c.seq).limit(500)
    while rows := connection.execute(query.where(events.c.seq > after)).all():
        yield [_erased(row) for row in rows]
        after = rows[-1].seq


def _erased(row: Any) -> Erased:
    time, body = at_offset(row.time, row.utc_offset), row.text if row.fresh_text is None else row.fresh_text
    return Erased(row.seq, row.id, row.text, row.tokens, time, row.speaker or row.role, body, row.metadata)


def set_text(connection: sa.Connection, user_id: int, seq: int, text: str) -> None:
    """Only erasure changes an event's text."""
    connection.execute(events.update().where(events.c.user_id == user_id, events.c.seq == seq).values(text=text))


def delete(connection: sa.Connection, user_id: int, seqs: Collection[int]) -> None:
    connection.execute(events.delete().where(events.c.user_id == user_id, among(connection, events.c.seq, seqs)))
