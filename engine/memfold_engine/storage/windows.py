"""Queries on the events in a recall's window."""

from collections.abc import Collection, Iterator

import sqlalchemy as sa

from memfold_engine.storage.events import BODY, FACTS_AND_METADATA, Window, has_id_in, to_passage, within
from memfold_engine.storage.tables import events
from memfold_engine.text.metadata import has_values
from memfold_engine.values import Passage, passage_key

_AT_ONCE = 100


def newest_first(connection: sa.Connection, user_id: int, window: Window) -> Iterator[Passage]:
    """Yield each event as one passage. They are read in batches, so a caller that stops early reads few."""
    query = sa.select(events.c.seq, BODY, *FACTS_AND_METADATA).where(events.c.user_id == user_id, *within(window))
    batch = query = query.order_by(events.c.time.desc(), events.c.seq.desc()).limit(_AT_ONCE)
    while rows := connection.execute(batch).all():
        found = (to_passage(passage_key(row[0]), row[1], row[2:]) for row in rows if row[1])
        yield from filter(window.admits, found)
        batch = query.where(sa.tuple_(events.c.time, events.c.seq) < (rows[-1].time, rows[-1].seq))


def lacking_values(connection: sa.Connection, user_id: int, ids: Collection[str], window: Window) -> set[str]:
    """Of these events, those whose metadata does not meet the window's `where`."""
    chosen = events.c.user_id == user_id, has_id_in(connection, ids), *within(Window(where=window.where))
    rows = connection.execute(sa.select(events.c.id, events.c.metadata).where(*chosen))
    return set(ids) - {event for event, metadata in rows if has_values(metadata, window.where or {})}
