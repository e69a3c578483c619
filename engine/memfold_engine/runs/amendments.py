"""Deciding whether a run only amends the current version, and reading what an amendment needs."""

from typing import NamedTuple

import sqlalchemy as sa

from memfold_engine.compression.amending import amend, keys_to_read
from memfold_engine.compression.folding import Folded
from memfold_engine.compression.leads import LEAD_TURNS
from memfold_engine.compression.topics import Topics, join_nearest
from memfold_engine.runs.analysing import Analysed
from memfold_engine.runs.gathering import gather
from memfold_engine.runs.leases import Lease
from memfold_engine.storage import events, notes, passages, replacements, versions
from memfold_engine.storage.passages import Pool
from memfold_engine.values import Entry, seq_of

# A version with fewer notes is quick to choose again, and new events beyond this share of its tokens change too much.
_FEWEST_NOTES, _MOST_NEW = 40, 0.25
# An amendment only adds to the pool. So the run that reaches a multiple of this seq chooses the memory and pool again.
_FULL_RUN_EVERY = 1000


class Amended(NamedTuple):
    folded: Folded
    pool: Pool
    stored: dict[int, Entry]
    """The notes of the version that was amended, by number."""


def amended(lease: Lease, pool: Pool, labels: dict[int, str], analysed: Analysed) -> Amended | None:
    """The next version's notes and pool, if the events just analysed can simply be added to the current version."""
    engine, user, budget, end = lease.engine, lease.user, lease.run.budget or 0, lease.run.through_seq or 0
    if engine.llm or budget != pool.budget or end // _FULL_RUN_EVERY != pool.through_seq // _FULL_RUN_EVERY:
        return None
    new = analysed.passages
    if not new or (analysed.after, analysed.through) != (pool.through_seq, end) or any(p.replaced_by for p in new):
        return None
    with engine.database.read() as connection:
        stored = _notes_to_amend(connection, lease, pool, end)
        noted = list(stored.values())
        analyses = passages.analyses(connection, user.id, [entry.key for entry in noted]) if noted else {}
    if not noted or any(entry.key not in analyses for entry in noted):
        return None
    keys = keys_to_read(noted, new, analyses | analysed.by_key)
    goes_on = any(passage.previous and passage.previous <= pool.through_seq for passage in new)
    keys |= {key for key in pool.topics if seq_of(key) > pool.through_seq - LEAD_TURNS and goes_on}
    material = gather(engine, user.id, Pool(pool.through_seq, budget, False, dict.fromkeys(keys)), end, last=False)
    topics = Topics({key: topic for key, topic in pool.topics.items() if topic}, labels)
    join_nearest(topics, new, [(entry.note.topic_id, entry.vector) for entry in noted])
    folded = amend(noted, material, pool.through_seq + 1, topics, budget, engine.tokenizer.count)
    added = {passage.key: topics.of_passage.get(passage.key) for passage in new}
    return Amended(folded, Pool(end, budget, pool.complete, pool.topics | added), stored) if folded else None


def _notes_to_amend(connection: sa.Connection, lease: Lease, pool: Pool, end: int) -> dict[int, Entry]:
    """The current version's notes, or none if more has happened to them than the arrival of a few events."""
    user = lease.user
    version = versions.get(connection, user.id, user.version)
    if not version or (version.through_seq, version.summary.budget) != (pool.through_seq, pool.budget):
        return {}
    few = events.tokens_between(connection, user.id, pool.through_seq, end) <= _MOST_NEW * pool.budget
    full = len(version.notes) >= _FEWEST_NOTES and version.summary.source_tokens > pool.budget
    stored = notes.load(connection, user.id, version.notes, vectors=True) if few and full else {}
    noted = stored.values()
    pins = {seq_of(entry.key) for entry in noted if entry.note.pinned}
    replaced = replacements.of_user(connection, user.id)
    # A note has no vector after an erasure has cut it, or after a change of embedding model.
    sound = all(
        e.vector.size and e.note.kind != "summary" and replaced.keys().isdisjoint(e.note.sources) for e in noted
    )
    return stored if sound and pins == events.pinned(connection, user.id).keys() else {}
