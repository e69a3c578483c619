"""The outbox lists the users whose changes are not indexed yet. A row is written in the change's own transaction."""

import json
from collections.abc import Collection
from datetime import datetime, timedelta
from typing import NamedTuple

import sqlalchemy as sa

from memfold_engine.storage.columns import Moment, now
from memfold_engine.storage.statements import is_sqlite, numbers_in, upsert
from memfold_engine.storage.tables import outbox, users
from memfold_schemas.events import new_id


class LeasedRow(NamedTuple):
    user_id: int
    token: str
    revision: int
    verify: int
    failures: int


def _insert(connection: sa.Connection, user_id: sa.ColumnElement[int], verify: bool) -> sa.Insert:
    moment = sa.literal(now(), Moment)
    row = {"revision": sa.literal(1), "verify": sa.literal(int(verify)), "failures": sa.literal(0)}
    # Rows are inserted in order of user id, so that two writers cannot deadlock. SQLite needs a WHERE before ON
    # CONFLICT.
    rows = sa.select(user_id, *row.values(), moment, moment).where(user_id >= 0).order_by(user_id)
    insert = upsert(connection, outbox).from_select(["user_id", *row, "created", "due_at"], rows)
    changes = {"revision": outbox.c.revision + 1, "verify": outbox.c.verify + int(verify)}
    return insert.on_conflict_do_update(index_elements=["user_id"], set_=changes)


def add(connection: sa.Connection, user_ids: Collection[int], verify: bool = False) -> None:
    listed = numbers_in(is_sqlite(connection), "ids").c.value
    connection.execute(_insert(connection, listed, verify), {"ids": json.dumps(list(user_ids))})


def add_everyone(connection: sa.Connection) -> None:
    connection.execute(_insert(connection, users.c.id, verify=True))


def has_due(connection: sa.Connection) -> bool:
    return connection.scalar(sa.select(outbox.c.user_id).where(outbox.c.due_at <= now()).limit(1)) is not None


def lease_next(connection: sa.Connection, lease: timedelta) -> LeasedRow | None:
    """Lease the row that has waited longest."""
    is_due = outbox.c.due_at <= now()
    query = sa.select(outbox).where(is_due).order_by(outbox.c.due_at).limit(1).with_for_update(skip_locked=True)
    row = connection.execute(query).first()
    if row is None:
        return None
    leased = LeasedRow(row.user_id, new_id(), row.revision, row.verify, row.failures + 1)
    # Counted as a failure until it succeeds, so that a crash counts too.
    changes = {"lease_token": leased.token, "due_at": now() + lease, "failures": leased.failures}
    connection.execute(outbox.update().where(outbox.c.user_id == row.user_id).values(changes))
    return leased


def _held(leased: LeasedRow) -> sa.ColumnElement[bool]:
    return (outbox.c.user_id == leased.user_id) & (outbox.c.lease_token == leased.token)


def renew(connection: sa.Connection, leased: LeasedRow, lease: timedelta) -> bool:
    return connection.execute(outbox.update().where(_held(leased)).values(due_at=now() + lease)).rowcount > 0


def finish(connection: sa.Connection, leased: LeasedRow, more: bool, pause: timedelta = timedelta()) -> None:
    unchanged = outbox.c.revision == leased.revision
    if not more and connection.execute(outbox.delete().where(_held(leased), unchanged)).rowcount:
        return
    changes = {"lease_token": None, "due_at": now() + pause, "failures": 0, "error": None}
    verified = {"verify": outbox.c.verify - leased.verify} | ({} if more else {"created": now()})
    if not connection.execute(outbox.update().where(_held(leased)).values(changes | verified)).rowcount:
        # The lease expired, so this step may have overwritten a later indexer's points. The user is verified again.
        add(connection, [leased.user_id], verify=True)


def fail(connection: sa.Connection, leased: LeasedRow, error: str, delay: timedelta) -> None:
    changes = {"lease_token": None, "due_at": now() + delay, "error": error}
    if not connection.execute(outbox.update().where(_held(leased)).values(changes)).rowcount:
        add(connection, [leased.user_id], verify=True)


def holds(connection: sa.Connection, user_id: int) -> bool:
    return connection.scalar(sa.select(outbox.c.user_id).where(outbox.c.user_id == user_id)) is not None


def clear(connection: sa.Connection) -> None:
    connection.execute(outbox.delete())


class Backlog(NamedTuple):
    users: int
    oldest: datetime | None
    error: str | None
    failures: int
    """The highest number of consecutive failures for any one user."""


def backlog(connection: sa.Connection) -> Backlog:
    totals = sa.select(sa.func.count(), sa.func.min(outbox.c.created), sa.func.max(outbox.c.error))
    failures = sa.func.coalesce(sa.func.max(outbox.c.failures), 0)
    return Backlog(*connection.execute(totals.add_columns(failures)).one())
