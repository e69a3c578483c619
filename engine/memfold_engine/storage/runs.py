"""Queries on runs."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

import sqlalchemy as sa

from memfold_engine.storage.columns import now
from memfold_engine.storage.statements import upsert
from memfold_engine.storage.tables import runs, users
from memfold_engine.storage.users import User
from memfold_schemas.events import new_id
from memfold_schemas.versions import Cost, Run, State, Trigger


@dataclass(kw_only=True)
class StoredRun:
    user_id: int
    trigger: Trigger
    id: str = field(default_factory=new_id)
    state: State = "queued"
    attempts: int = 0
    """Counted before the work starts, so that a crash counts too."""
    created: datetime = field(default_factory=now)
    finished: datetime | None = None
    failed_at: datetime | None = None
    through_seq: int | None = None
    """The seq of the last event that the run covers. It is fixed at the start, so new events cannot prolong the run."""
    done_seq: int = 0
    budget: int | None = None
    version: int | None = None
    cost: Cost = field(default_factory=Cost)
    error: str | None = None
    llm_error: str | None = None

    def public(self, user: str) -> Run:
        return Run(user=user, events_done=self.done_seq, events_total=self.through_seq or 0, **vars(self))


def _stored(row: Any) -> StoredRun:
    fields: dict[str, Any] = {column.name: row[column] for column in runs.c}
    fields["cost"] = Cost(**fields["cost"])
    return StoredRun(**fields)


def save(connection: sa.Connection, run: StoredRun) -> None:
    row = vars(run) | {"cost": run.cost.model_dump(exclude_defaults=True)}
    connection.execute(upsert(connection, runs).values(row).on_conflict_do_update(index_elements=["id"], set_=row))


def get(connection: sa.Connection, user_id: int, run_id: str) -> StoredRun | None:
    row = connection.execute(sa.select(runs).where(runs.c.user_id == user_id, runs.c.id == run_id)).mappings().first()
    return _stored(row) if row else None


def newest_first(connection: sa.Connection, user_id: int) -> list[StoredRun]:
    query = sa.select(runs).where(runs.c.user_id == user_id).order_by(runs.c.created.desc())
    return [_stored(row) for row in connection.execute(query).mappings()]


def unfinished(connection: sa.Connection, user_id: int) -> list[StoredRun]:
    """Oldest first. At most two: one that has started, and one that waits behind it."""
    query = sa.select(runs).where(runs.c.user_id == user_id, runs.c.state.in_(["queued", "running"]))
    return [_stored(row) for row in connection.execute(query.order_by(runs.c.created)).mappings()]


def enqueue(connection: sa.Connection, user: User, trigger: Trigger) -> StoredRun:
    """Queue a run for the locked user. If a run is queued and has not started yet, return that one instead."""
    waiting = (run for run in unfinished(connection, user.id) if run.through_seq is None)
    run = next(waiting, None) or StoredRun(user_id=user.id, trigger=trigger)
    save(connection, run)
    user.has_open_run = True
    if user.lease_token is None:
        user.not_before = None
    return run


def prune(connection: sa.Connection, user_id: int, keep: int) -> None:
    mine = runs.c.user_id == user_id
    oldest_kept = sa.select(runs.c.created).where(mine).order_by(runs.c.created.desc()).offset(keep - 1).limit(1)
    connection.execute(runs.delete().where(mine, runs.c.created < oldest_kept.scalar_subquery()))


def failures(connection: sa.Connection, tenant: str, limit: int) -> list[Run]:
    query = sa.select(runs, users.c.name).join(users).where(runs.c.failed_at.is_not(None), users.c.tenant == tenant)
    rows = connection.execute(query.order_by(runs.c.failed_at.desc()).limit(limit)).mappings()
    return [_stored(row).public(row["name"]) for row in rows]
