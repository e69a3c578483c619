"""Queries across all users, for status and metrics."""

from datetime import datetime, timedelta
from typing import NamedTuple

import sqlalchemy as sa

from memfold_engine.storage.columns import now
from memfold_engine.storage.events import IS_SET_ASIDE
from memfold_engine.storage.statements import upsert
from memfold_engine.storage.tables import dead_letters, events, heartbeats, outbox, runs, users


def due_users(connection: sa.Connection) -> tuple[int, datetime | None]:
    """Return how many users are waiting for a turn, and when the longest wait began."""
    query = sa.select(sa.func.count(), sa.func.min(users.c.due_at)).where(users.c.due_at <= now())
    count, oldest = connection.execute(query).one()
    return count, oldest


def dead_letter_count(connection: sa.Connection) -> int:
    return connection.scalar(sa.select(sa.func.count()).select_from(dead_letters)) or 0


def set_aside_count(connection: sa.Connection) -> int:
    return connection.scalar(sa.select(sa.func.count()).select_from(events).where(IS_SET_ASIDE)) or 0


class Waiting(NamedTuple):
    due_users: int
    oldest_due: datetime | None
    unindexed_users: int
    oldest_unindexed: datetime | None
    dead_letters: int
    set_aside: int


def of_tenant(connection: sa.Connection, tenant: str) -> Waiting:
    count, own = sa.func.count(), users.c.tenant == tenant
    queries = (
        sa.select(count, sa.func.min(users.c.due_at)).where(own, users.c.due_at <= now()),
        sa.select(count, sa.func.min(outbox.c.created)).where(own, outbox.c.user_id == users.c.id),
        sa.select(count).where(dead_letters.c.tenant == tenant),
        sa.select(count).select_from(events.join(users)).where(own, IS_SET_ASIDE),
    )
    return Waiting._make(value for query in queries for value in connection.execute(query).one())


def finished_runs(connection: sa.Connection, within: timedelta) -> dict[tuple[str, str], int]:
    """Counts by trigger and state."""
    query = sa.select(runs.c.trigger, runs.c.state, sa.func.count()).where(runs.c.finished >= now() - within)
    return {
        (trigger, state): n for trigger, state, n in connection.execute(query.group_by(runs.c.trigger, runs.c.state))
    }


def report_in(connection: sa.Connection, role: str) -> None:
    insert = upsert(connection, heartbeats).values(role=role, seen=now())
    connection.execute(insert.on_conflict_do_update(index_elements=["role"], set_={"seen": insert.excluded.seen}))


def last_seen(connection: sa.Connection) -> dict[str, datetime]:
    return dict(connection.execute(sa.select(heartbeats.c.role, heartbeats.c.seen)).all())
