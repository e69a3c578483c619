"""Queries on events that are suspected of crashing a step, or have been set aside for it."""

import sqlalchemy as sa

from memfold_engine.storage.events import IS_SET_ASIDE
from memfold_engine.storage.tables import events


def add(connection: sa.Connection, user_id: int, seq: int) -> int:
    """Add a strike to an event, and return how many it now has."""
    query = events.update().where(events.c.user_id == user_id, events.c.seq == seq)
    counted = query.values(strikes=sa.func.coalesce(events.c.strikes, 0) + 1)
    return connection.scalar(counted.returning(events.c.strikes)) or 0


def clear(connection: sa.Connection, user_id: int, seq: int) -> None:
    connection.execute(events.update().where(events.c.user_id == user_id, events.c.seq == seq).values(strikes=None))


def first_set_aside(connection: sa.Connection) -> dict[int, int]:
    """By user, the seq of their first event that is set aside."""
    query = sa.select(events.c.user_id, sa.func.min(events.c.seq)).where(IS_SET_ASIDE).group_by(events.c.user_id)
    return dict(connection.execute(query).all())


def clear_set_aside(connection: sa.Connection, user_id: int) -> None:
    connection.execute(
        events.update().where(events.c.user_id == user_id, IS_SET_ASIDE).values(set_aside=None, strikes=None)
    )
