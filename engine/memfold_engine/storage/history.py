"""Queries that page through a user's events, and search their text."""

from collections.abc import Collection, Iterator
from datetime import datetime
from itertools import accumulate
from typing import NamedTuple

import sqlalchemy as sa

from memfold_engine.storage.events import BODY, IS_SET_ASIDE, Window, ids_from_text, to_event, within
from memfold_engine.storage.statements import among
from memfold_engine.storage.tables import events
from memfold_engine.storage.users import User
from memfold_engine.text.words import normalise
from memfold_schemas.events import Event, EventQuery
from memfold_schemas.limits import PAGE_CHARACTERS

Place = tuple[datetime, int]
"""An event's time and seq, which order a history."""

# A search reads this many events at a time. It reads the rest of a long one separately, which bounds its memory.
_BATCH, _START_CHARACTERS = 2000, 4000
# One request searches about this much text. Reading a row costs as much as the second number of characters.
SEARCHED_CHARACTERS, _ROW_CHARACTERS = 32_000_000, 100
_SIZE = sum(
    (sa.func.coalesce(sa.func.length(column), 0) for column in events.c["metadata", "replaces"]),
    start=sa.func.length(events.c.text) + 0,
)


class Stored(NamedTuple):
    """An event with what the engine knows of it besides."""

    event: Event
    seq: int
    replaced_by: tuple[str, ...]
    set_aside: bool
    echo: bool
    """All of its text is an echo of a context."""


def page(
    connection: sa.Connection, user: User, query: EventQuery, after: Place | None
) -> tuple[list[Stored], Place | None]:
    """Return a page, and where the next one starts. Long events and long searches make a page end early."""
    chosen, searched_to = _following(user, query, after), None
    if wanted := normalise(query.search):
        seqs, searched_to = _search(connection, user, query, after, wanted)
        chosen = _in_order(query).where(events.c.user_id == user.id, among(connection, events.c.seq, seqs))
    sizes = list(connection.scalars(chosen.add_columns(_SIZE).limit(query.limit + 1)))
    fitting = min(query.limit, sum(total <= PAGE_CHARACTERS for total in accumulate(sizes)))
    found = _load(connection, user, chosen.limit(fitting))
    return found, (found[-1].event.time, found[-1].seq) if found and len(sizes) > fitting else searched_to


def by_id(connection: sa.Connection, user: User, ids: Collection[str]) -> list[Stored]:
    chosen = sa.select().where(events.c.user_id == user.id, among(connection, events.c.id, ids))
    return sorted(_load(connection, user, chosen), key=lambda one: (one.event.time, one.seq))


def after_in_conversation(connection: sa.Connection, user: User, stored: Stored, limit: int) -> list[Stored]:
    """Events without a conversation count as one conversation."""
    chosen = _following(user, EventQuery(), (stored.event.time, stored.seq))
    return _load(
        connection, user, chosen.where(events.c.conversation == (stored.event.conversation or "")).limit(limit)
    )


def latest_short_texts(
    connection: sa.Connection, user_id: int, through: int, limit: int, characters: int
) -> dict[int, str]:
    """By seq, the starts of the last events to have arrived, newest first."""
    query = sa.select(events.c.seq, sa.func.substr(BODY, 1, characters))
    own = query.where(events.c.user_id == user_id, events.c.seq <= through)
    return dict(connection.execute(own.order_by(events.c.seq.desc()).limit(limit)).all())


def _load(connection: sa.Connection, user: User, chosen: sa.Select[()]) -> list[Stored]:
    rows = connection.execute(chosen.add_columns(events, IS_SET_ASIDE.label("skipped")))
    return [
        Stored(to_event(user, row), row.seq, ids_from_text(row.replaced_by), row.skipped, row.fresh_text == "")
        for row in rows
    ]


def _in_order(query: EventQuery) -> sa.Select[()]:
    columns = events.c["time", "seq"]
    return sa.select().order_by(*(column.desc() if query.order == "desc" else column for column in columns))


def _following(user: User, query: EventQuery, after: Place | None) -> sa.Select[()]:
    window = Window(query.since, query.until, query.conversation)
    chosen = _in_order(query).where(events.c.user_id == user.id, *within(window))
    place = sa.tuple_(events.c.time, events.c.seq)
    return chosen.where(place < after if query.order == "desc" else place > after) if after else chosen


def _search(
    connection: sa.Connection, user: User, query: EventQuery, after: Place | None, wanted: str
) -> tuple[list[int], Place | None]:
    """Return the seqs of the matches, and the last place searched if the search ran out of room.

    The text is compared here, because the two databases disagree on case outside ASCII and neither ignores accents.
    """
    seqs, room = [], SEARCHED_CHARACTERS
    for time, seq, text in _texts(connection, user, query, after):
        if wanted in normalise(text):
            seqs.append(seq)
        room -= len(text) + _ROW_CHARACTERS
        if room <= 0 or len(seqs) > query.limit:
            return seqs, (time, seq)
    return seqs, None


def _texts(
    connection: sa.Connection, user: User, query: EventQuery, after: Place | None
) -> Iterator[tuple[datetime, int, str]]:
    columns = events.c.time, events.c.seq, sa.func.substr(events.c.text, 1, _START_CHARACTERS)
    whole = sa.select(events.c.text).where(events.c.user_id == user.id)
    while rows := connection.execute(_following(user, query, after).add_columns(*columns).limit(_BATCH)).all():
        for time, seq, start in rows:
            long = len(start) == _START_CHARACTERS
            yield time, seq, (connection.scalar(whole.where(events.c.seq == seq)) or "") if long else start
        after = rows[-1].time, rows[-1].seq
