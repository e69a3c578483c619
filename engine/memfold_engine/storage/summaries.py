"""Queries on summaries: what the LLM wrote is kept, so that nothing is sent to it twice."""

import hashlib
from collections.abc import Collection, Sequence
from datetime import datetime

import sqlalchemy as sa

from memfold_engine.storage.statements import among, upsert
from memfold_engine.storage.tables import runs, summaries, users
from memfold_engine.values import Summary, seq_of


def store(connection: sa.Connection, user_id: int, written: Sequence[Summary]) -> None:
    insert = upsert(connection, summaries)
    rows = [
        {
            "user_id": user_id,
            "key": summary.passages[0],
            "digest": hashlib.sha256(summary.text.encode()).hexdigest()[:16],
            "text": summary.text,
            "speaker": summary.speaker,
            "passages": summary.passages,
            "supersedes": summary.supersedes,
            "importance": summary.importance,
            "vector": summary.vector,
        }
        for summary in written
    ]
    if rows:
        same = ["user_id", "key", "digest"]
        connection.execute(
            insert.on_conflict_do_update(index_elements=same, set_={"vector": insert.excluded.vector}), rows
        )


def of_passages(connection: sa.Connection, user_id: int, keys: Collection[int]) -> list[Summary]:
    query = sa.select(summaries).where(summaries.c.user_id == user_id, among(connection, summaries.c.key, keys))
    return [
        Summary(row.text, row.speaker, tuple(row.passages), row.importance, tuple(row.supersedes), row.vector)
        for row in connection.execute(query.order_by(summaries.c.key, summaries.c.digest))
    ]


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
