"""Queries on summaries: what the LLM wrote is kept, so that nothing is sent to it twice."""

import hashlib
from collections.abc import Collection, Sequence
from dataclasses import fields, replace
from datetime import datetime

import sqlalchemy as sa

from memfold_engine.storage.statements import among, upsert
from memfold_engine.storage.tables import runs, summaries, users
from memfold_engine.values import Summary, seq_of

_FIELDS = tuple(field.name for field in fields(Summary))


def _identity(summary: Summary) -> dict[str, object]:
    said = f"{summary.subject}: {summary.text}" if summary.subject else summary.text
    return {"key": summary.passages[0], "digest": hashlib.sha256(said.encode()).hexdigest()[:16]}


def store(connection: sa.Connection, user_id: int, written: Sequence[Summary]) -> None:
    insert = upsert(connection, summaries)
    changes = {name: insert.excluded[name] for name in _FIELDS}
    statement = insert.on_conflict_do_update(index_elements=["user_id", "key", "digest"], set_=changes)
    rows = {
        tuple(_identity(one).values()): {"user_id": user_id} | _identity(one) | {f: getattr(one, f) for f in _FIELDS}
        for one in written
    }
    if rows:
        connection.execute(statement, list(rows.values()))


def delete(connection: sa.Connection, user_id: int, gone: Sequence[Summary]) -> None:
    if gone:
        same = (summaries.c[name] == sa.bindparam(name) for name in ("key", "digest"))
        connection.execute(summaries.delete().where(summaries.c.user_id == user_id, *same), list(map(_identity, gone)))


def current(connection: sa.Connection, user_id: int, keys: Collection[int]) -> list[Summary]:
    """All of the user's items, which their budget bounds, and the summaries without a subject of these passages."""
    wanted = summaries.c.subject.is_not(None) | among(connection, summaries.c.key, keys)
    query = sa.select(*summaries.c[_FIELDS]).where(summaries.c.user_id == user_id, wanted)
    rows = connection.execute(query.order_by(summaries.c.key, summaries.c.digest))
    return [replace(Summary(*row), passages=tuple(row.passages), supersedes=tuple(row.supersedes)) for row in rows]


def largest_budget(connection: sa.Connection, user_id: int) -> int:
    return connection.scalar(sa.select(sa.func.max(summaries.c.budget)).where(summaries.c.user_id == user_id)) or 0


def set_budget(connection: sa.Connection, user_id: int, budget: int) -> None:
    connection.execute(summaries.update().where(summaries.c.user_id == user_id).values(budget=budget))


def paused_users(connection: sa.Connection, refusals: int, at: datetime) -> int:
    paused = users.c.llm_refusals >= refusals, users.c.upgrade_at > at
    return connection.scalar(sa.select(sa.func.count()).where(*paused)) or 0


def waiting_error(connection: sa.Connection, since: datetime) -> str | None:
    """The LLM's latest failure for a user whose summaries are still waiting for it."""
    failed = runs.c.failed_at > since, runs.c.llm_error.is_not(None), users.c.llm_failures > 0
    query = sa.select(runs.c.llm_error).join_from(runs, users).where(*failed)
    error: str | None = connection.scalar(query.order_by(runs.c.failed_at.desc()).limit(1))
    return error


def delete_citing(connection: sa.Connection, user_id: int, seqs: Collection[int]) -> set[int]:
    """Delete the summaries that rest on these events. Returns the keys of their other passages."""
    mine = summaries.c.user_id == user_id
    rows = connection.execute(sa.select(summaries.c.key, summaries.c.digest, summaries.c.passages).where(mine))
    doomed = [row for row in rows if any(seq_of(key) in seqs for key in row.passages)]
    for row in doomed:
        connection.execute(summaries.delete().where(mine, summaries.c.key == row.key, summaries.c.digest == row.digest))
    return {key for row in doomed for key in row.passages if seq_of(key) not in seqs}
