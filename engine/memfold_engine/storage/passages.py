"""Queries on passages, and on the pool: those passages that a run chooses among."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field

import sqlalchemy as sa

from memfold_engine.storage.events import BODY, FACTS, IS_SET_ASIDE, to_passage
from memfold_engine.storage.statements import among, upsert
from memfold_engine.storage.tables import events, passages, pools
from memfold_engine.values import PART_BITS, Passage, passage_key

_earlier = events.alias("earlier")
_PLACE = ("conversation", "time", "seq")
# Ordered by the conversation too, so that only one index can serve it, whatever the planner guesses of the user's size.
_PREVIOUS = (
    sa.select(sa.case((_earlier.c.conversation == events.c.conversation, _earlier.c.seq)))
    .where(_earlier.c.user_id == events.c.user_id, sa.tuple_(*_earlier.c[_PLACE]) < sa.tuple_(*events.c[_PLACE]))
    .order_by(*(column.desc() for column in _earlier.c[_PLACE]))
    .limit(1)
    .scalar_subquery()
)
_SELECT = sa.select(*passages.c["key", "seq", "text", "parts", "vector"])


def _load(connection: sa.Connection, user_id: int, condition: sa.ColumnElement[bool]) -> list[Passage]:
    """Two queries. As one join, Postgres took a large new user for a small one and compared every pair of rows."""
    rows = connection.execute(_SELECT.where(passages.c.user_id == user_id, condition).order_by(passages.c.key)).all()
    long = {row.seq for row in rows if row.parts > 1}
    body = sa.case((~among(connection, events.c.seq, long), BODY)) if long else BODY
    wanted = among(connection, events.c.seq, {row.seq for row in rows})
    query = sa.select(events.c.seq, body, _PREVIOUS, *FACTS).where(events.c.user_id == user_id, wanted, ~IS_SET_ASIDE)
    of_seq = {event[0]: event for event in connection.execute(query)} if rows else {}
    found = []
    for key, seq, text, parts, vector in rows:
        if event := of_seq.get(seq):
            passage = to_passage(key, text or event[1], event[3:])
            passage.parts, passage.vector, passage.previous = parts, vector, event[2]
            found.append(passage)
    return found


def _of_events(after: int, through: int) -> sa.ColumnElement[bool]:
    return passages.c.key.between(passage_key(after + 1), passage_key(through + 1) - 1)


def by_key(connection: sa.Connection, user_id: int, keys: Collection[int]) -> list[Passage]:
    return _load(connection, user_id, among(connection, passages.c.key, keys)) if keys else []


def between(connection: sa.Connection, user_id: int, after: int, through: int) -> list[Passage]:
    return _load(connection, user_id, _of_events(after, through))


def keys_of_events(connection: sa.Connection, user_id: int, seqs: Iterable[int]) -> list[range]:
    """For each event that has passages, their keys."""
    firsts = among(connection, passages.c.key, [passage_key(seq) for seq in seqs])
    rows = connection.execute(sa.select(passages.c.key, passages.c.parts).where(passages.c.user_id == user_id, firsts))
    return [range(key, key + parts) for key, parts in rows]


def all_keys(connection: sa.Connection, user_id: int, through: int) -> set[int]:
    return set(
        connection.scalars(sa.select(passages.c.key).where(passages.c.user_id == user_id, _of_events(0, through)))
    )


def store(connection: sa.Connection, user_id: int, embedded: Sequence[Passage]) -> None:
    """A passage that is embedded again, for a new model, keeps its place in the LLM's queue."""
    insert = upsert(connection, passages)
    statement = insert.on_conflict_do_update(index_elements=["user_id", "key"], set_={"vector": insert.excluded.vector})
    rows = [
        {
            "user_id": user_id,
            "key": passage.key,
            "seq": passage.seq,
            "parts": passage.parts,
            "text": passage.text if passage.parts > 1 else None,
            "vector": passage.vector,
            "awaits_llm": True,
        }
        for passage in embedded
    ]
    if rows:
        connection.execute(statement, rows)


def awaiting_llm(connection: sa.Connection, user_id: int, through: int, limit: int) -> list[int]:
    query = sa.select(passages.c.key).where(
        passages.c.user_id == user_id, sa.text("awaits_llm = true"), _of_events(0, through)
    )
    return list(connection.scalars(query.order_by(passages.c.key).limit(limit)))


def set_awaiting(connection: sa.Connection, user_id: int, keys: Collection[int], awaits: bool) -> None:
    chosen = passages.update().where(passages.c.user_id == user_id, among(connection, passages.c.key, keys))
    connection.execute(chosen.values(awaits_llm=awaits))


def delete_of_events(connection: sa.Connection, user_id: int, seqs: Collection[int]) -> set[int | None]:
    """Returns the topics that they were in."""
    keys = [key for span in keys_of_events(connection, user_id, seqs) for key in span]
    connection.execute(passages.delete().where(passages.c.user_id == user_id, among(connection, passages.c.key, keys)))
    pool = load_pool(connection, user_id)
    topics = {pool.topics.pop(key) for key in list(pool.topics) if key >> PART_BITS in seqs}
    save_pool(connection, user_id, pool)
    return topics


@dataclass
class Pool:
    """The best few budgets' worth of a history. A run reads only these and the new events, so its cost is flat."""

    through_seq: int = 0
    budget: int = 0
    complete: bool = True
    """No passage has been left out yet."""
    topics: dict[int, int | None] = field(default_factory=dict)
    """Each passage's topic, by key."""


def load_pool(connection: sa.Connection, user_id: int) -> Pool:
    row = connection.execute(sa.select(pools).where(pools.c.user_id == user_id)).first()
    return Pool(row.through_seq, row.budget, row.complete, dict(row.passages)) if row else Pool()


def save_pool(connection: sa.Connection, user_id: int, pool: Pool) -> None:
    values = {"through_seq": pool.through_seq, "budget": pool.budget, "complete": pool.complete}
    row = values | {"passages": list(pool.topics.items())}
    insert = upsert(connection, pools).values(user_id=user_id, **row)
    connection.execute(insert.on_conflict_do_update(index_elements=["user_id"], set_=row))
