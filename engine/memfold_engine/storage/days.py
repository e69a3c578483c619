"""Queries on the days that a user's events fall on. Each day adds a heading to a context.

An event's day is its local date, by its own UTC offset.
"""

from collections.abc import Collection
from datetime import date, datetime, timedelta

import sqlalchemy as sa

from memfold_engine.storage.columns import at_offset, offset_of
from memfold_engine.storage.events import Window, between, within
from memfold_engine.storage.tables import events

_DAY = timedelta(days=1)


def _times(user_id: int) -> sa.Select[datetime, int, int]:
    columns = events.c.time, events.c.utc_offset, events.c.seq
    return sa.select(*columns).where(events.c.user_id == user_id, events.c.tokens > 0)


def _around(first: datetime, last: datetime) -> list[sa.ColumnElement[bool]]:
    """Select a span of time that is wide enough to hold these dates at any UTC offset."""
    return within(Window(first - 3 * _DAY, last + 3 * _DAY))


def begun(connection: sa.Connection, user_id: int, after: int, through: int) -> list[datetime]:
    """Return one time from each day whose first event has a seq above `after`, up to `through`."""
    rows = connection.execute(_times(user_id).where(between(after, through)))
    times = {time.date(): time for time in (at_offset(row.time, row.utc_offset) for row in rows)}
    return [time for time in times.values() if not (after and _has_event(connection, user_id, time, after))]


def _has_event(connection: sa.Connection, user_id: int, time: datetime, through: int) -> bool:
    # `+ 0` keeps the planner on the index by time.
    earlier = _times(user_id).where(events.c.seq + 0 <= through)
    midnight = time.replace(hour=0, minute=0, second=0, microsecond=0)
    same_clock = events.c.utc_offset == offset_of(time)
    if connection.execute(earlier.where(same_clock, *within(Window(midnight, midnight + _DAY))).limit(1)).first():
        return True
    others = connection.execute(earlier.where(~same_clock, *_around(time, time))).all()
    return any(at_offset(row.time, row.utc_offset).date() == time.date() for row in others)


def first_and_last(connection: sa.Connection, user_id: int) -> list[datetime]:
    """Return the times of the user's earliest and latest events, or nothing if there are no events."""
    ends = (_times(user_id).order_by(order).limit(1) for order in (events.c.time.asc(), events.c.time.desc()))
    return [at_offset(row.time, row.utc_offset) for end in ends for row in connection.execute(end)]


def first_seqs(connection: sa.Connection, user_id: int, times: Collection[datetime]) -> dict[date, int]:
    """Return the seq of each day's first event, for the days of these times. Some other days may be included."""
    query = _times(user_id).where(*_around(min(times), max(times))).order_by(events.c.seq.desc())
    return {at_offset(row.time, row.utc_offset).date(): row.seq for row in connection.execute(query)}
