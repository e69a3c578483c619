"""Reading from SQL the material that one turn of a run chooses from."""

from collections.abc import Iterable

import sqlalchemy as sa

from memfold_engine.compression.learned.weights import knows_model
from memfold_engine.compression.material import Material
from memfold_engine.engine import Engine
from memfold_engine.runs import summarising
from memfold_engine.storage import events, passages, queries, summaries
from memfold_engine.storage.columns import now
from memfold_engine.storage.passages import Pool
from memfold_engine.values import PAUSE, Passage

_TURNS_BEFORE, _LAST_PASSAGES = 2, 3


def gather(engine: Engine, user_id: int, pool: Pool, end: int, last: bool) -> Material:
    """Read the pool and the events up to seq `end`. A run's `last` turn also reads what waits for the LLM."""
    with engine.database.read() as connection:
        recent = events.latest(connection, user_id, end, engine.settings.keep_recent)
        pinned = [seq for seq in events.pinned(connection, user_id) if seq <= end]
        keys = {key for span in passages.keys_of_events(connection, user_id, [*recent, *pinned]) for key in span}
        awaiting = summarising.awaiting(engine, connection, user_id, end) if last else []
        found = passages.between(connection, user_id, pool.through_seq, end)
        found += passages.by_key(connection, user_id, {*keys, *pool.topics, *awaiting} - {p.key for p in found})
        found += _turns_before(connection, user_id, found, pool)
        written = summaries.current(connection, user_id, [passage.key for passage in found])
        cited = {key for summary in written for key in summary.passages}
        found += passages.by_key(connection, user_id, cited - {passage.key for passage in found})
        return Material(
            passages=sorted(found, key=lambda passage: passage.order),
            preceding=preceding(connection, user_id, found),
            summaries=written,
            recent=recent,
            live=any(passage.seq in recent and now() - passage.time <= PAUSE for passage in found),
            queries=queries.latest(connection, user_id),
            complete=pool.complete,
            awaiting=set(awaiting),
            summarised=passages.summarised_among(connection, user_id, [p.key for p in found]) if written else set(),
            known_model=knows_model(engine.model.probe),
        )


def _turns_before(connection: sa.Connection, user_id: int, found: list[Passage], pool: Pool) -> list[Passage]:
    """The turns just before the new events that the pool has let go. A new event may answer or correct them."""
    known = {passage.key for passage in found}
    new, added = [passage for passage in found if passage.seq > pool.through_seq], []
    for _ in range(_TURNS_BEFORE):
        seqs = {passage.previous for passage in new if passage.previous and passage.previous <= pool.through_seq}
        keys = {key for span in passages.keys_of_events(connection, user_id, seqs) for key in span[-_LAST_PASSAGES:]}
        new = passages.by_key(connection, user_id, keys)
        added += [passage for passage in new if passage.key not in known]
        known |= keys
    return added


def preceding(connection: sa.Connection, user_id: int, found: Iterable[Passage]) -> dict[int, Passage]:
    """Return, by seq, the last passage of each event that comes just before one of these passages.

    It may hold the question that the later passage answers.
    """
    found = list(found)
    endings = {passage.seq: passage for passage in found if passage.part == passage.parts - 1}
    missing = {passage.previous for passage in found if passage.previous} - endings.keys()
    keys = [span[-1] for span in passages.keys_of_events(connection, user_id, missing)]
    return endings | {passage.seq: passage for passage in passages.by_key(connection, user_id, keys)}
