"""Reading from SQL the material that one turn of a run chooses from."""

from collections.abc import Iterable

import sqlalchemy as sa

from memfold_engine.compression.material import Material
from memfold_engine.engine import Engine
from memfold_engine.runs import summarising
from memfold_engine.storage import events, passages, queries, summaries
from memfold_engine.storage.passages import Pool
from memfold_engine.values import Passage


def gather(engine: Engine, user_id: int, pool: Pool, end: int, last: bool) -> Material:
    """Read the pool and the events up to seq `end`. A run's `last` turn also reads what waits for the LLM."""
    with engine.database.read() as connection:
        recent = events.latest(connection, user_id, end, engine.settings.keep_recent)
        pinned = [seq for seq in events.pinned(connection, user_id) if seq <= end]
        keys = {key for span in passages.keys_of_events(connection, user_id, [*recent, *pinned]) for key in span}
        awaiting = summarising.awaiting(engine, connection, user_id, end) if last else []
        found = passages.between(connection, user_id, pool.through_seq, end)
        found += passages.by_key(connection, user_id, {*keys, *pool.topics, *awaiting} - {p.key for p in found})
        written = summaries.of_passages(connection, user_id, [passage.key for passage in found])
        cited = {key for summary in written for key in summary.passages}
        found += passages.by_key(connection, user_id, cited - {passage.key for passage in found})
        return Material(
            passages=sorted(found, key=lambda passage: passage.order),
            preceding=_preceding(connection, user_id, found),
            summaries=written,
            recent=recent,
            queries=queries.latest(connection, user_id),
            complete=pool.complete,
            awaiting=set(awaiting),
        )


def _preceding(connection: sa.Connection, user_id: int, found: Iterable[Passage]) -> dict[int, Passage]:
    """Return, by seq, the last passage of each event that comes just before one of these passages.

    It may hold the question that the later passage answers.
    """
    found = list(found)
    endings = {passage.seq: passage for passage in found if passage.part == passage.parts - 1}
    missing = {passage.previous for passage in found if passage.previous} - endings.keys()
    keys = [span[-1] for span in passages.keys_of_events(connection, user_id, missing)]
    return endings | {passage.seq: passage for passage in passages.by_key(connection, user_id, keys)}
