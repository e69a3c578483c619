"""Queries on passages, and on the pool: those passages that a run chooses among."""

import json
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from operator import attrgetter
from typing import Any

import sqlalchemy as sa

from memfold_engine.storage.events import BODY, FACTS, FACTS_AND_METADATA, IS_SET_ASIDE, to_passage
from memfold_engine.storage.statements import Row, among, insert_many, is_sqlite, numbers_in, upsert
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
_USER = sa.bindparam("user_id", type_=sa.BigInteger)
_OWN = sa.select(*passages.c["key", "seq", "text", "parts", "vector", "analysis"]).where(passages.c.user_id == _USER)
_IN_RANGE = _OWN.where(passages.c.key.between(sa.bindparam("first"), sa.bindparam("last")))


@cache
def _select(sqlite: bool, by_key: bool, metadata: bool) -> sa.Select[*tuple[Any, ...]]:
    """Build the query that joins each passage to its event. It is cached, as building it is slower than running it.

    A planner can underestimate a large user and read all of their rows. To force a lookup by key, the query uses an
    outer join on SQLite, and a lateral join with a limit on Postgres.
    """
    keys = numbers_in(sqlite, "keys")
    piece: sa.FromClause
    if by_key and not sqlite:
        piece = _OWN.where(passages.c.key == keys.c.value).limit(1).lateral()
        source: sa.FromClause = keys.join(piece, sa.true())
    else:
        source = piece = (_OWN.where(passages.c.key.in_(sa.select(keys))) if by_key else _IN_RANGE).subquery()
    facts = FACTS_AND_METADATA if metadata else FACTS
    told = sa.func.coalesce(piece.c.text, BODY).label("told"), _PREVIOUS.label("previous"), *facts
    same = (events.c.user_id == _USER) & (events.c.seq == piece.c.seq) & ~IS_SET_ASIDE
    query = sa.select(*piece.c["key", "parts", "vector", "analysis"])
    if sqlite:
        return query.add_columns(*told).select_from(source.outerjoin(events, same))
    event = sa.select(*told).where(same).correlate(piece).limit(1).lateral()
    return query.add_columns(event).select_from(source.join(event, sa.true()))


def _load(connection: sa.Connection, metadata: bool, **wanted: object) -> list[Passage]:
    found = []
    rows = connection.execute(_select(is_sqlite(connection), "keys" in wanted, metadata), wanted).all()
    for key, parts, vector, analysis, text, previous, *facts in rows:
        if facts[0] is not None:
            passage = to_passage(key, text, facts)
            passage.parts, passage.vector, passage.previous = parts, vector, previous
            passage.analysis = analysis or ""
            found.append(passage)
    return sorted(found, key=attrgetter("key"))


def _through(seq: int) -> sa.ColumnElement[bool]:
    return passages.c.key < passage_key(seq + 1)


def by_key(connection: sa.Connection, user_id: int, keys: Collection[int], metadata: bool = False) -> list[Passage]:
    return _load(connection, metadata, user_id=user_id, keys=json.dumps(list(set(keys)))) if keys else []


def between(connection: sa.Connection, user_id: int, after: int, through: int, metadata: bool = False) -> list[Passage]:
    return _load(connection, metadata, user_id=user_id, first=passage_key(after + 1), last=passage_key(through + 1) - 1)


def keys_of_events(connection: sa.Connection, user_id: int, seqs: Iterable[int]) -> list[range]:
    """For each event that has passages, their keys."""
    firsts = among(connection, passages.c.key, [passage_key(seq) for seq in seqs])
    rows = connection.execute(sa.select(passages.c.key, passages.c.parts).where(passages.c.user_id == user_id, firsts))
    return [range(key, key + parts) for key, parts in rows]


def all_keys(connection: sa.Connection, user_id: int, through: int) -> set[int]:
    return set(connection.scalars(sa.select(passages.c.key).where(passages.c.user_id == user_id, _through(through))))


def store(connection: sa.Connection, user_id: int, embedded: Sequence[Passage]) -> None:
    """Store passages. The caller has locked the user's row, and gives the passages in order of key.

    A passage that is embedded again, for a new model, keeps its place in the LLM's queue.
    """
    if not embedded:
        return
    own, span = passages.c.user_id == user_id, passages.c.key.between(embedded[0].key, embedded[-1].key)
    stored = set(connection.scalars(sa.select(passages.c.key).where(own, span)))
    if again := [{"passage": p.key, "vector": p.vector} for p in embedded if p.key in stored]:
        connection.execute(passages.update().where(own, passages.c.key == sa.bindparam("passage")), again)
    if new := [_row(user_id, passage) for passage in embedded if passage.key not in stored]:
        insert_many(connection, passages, new)


def _row(user_id: int, passage: Passage) -> Row:
    return {
        "user_id": user_id,
        "key": passage.key,
        "seq": passage.seq,
        "parts": passage.parts,
        "text": passage.text if passage.parts > 1 else None,
        "vector": passage.vector,
        "awaits_llm": True,
        "summarised": False,
    }


def analyses(connection: sa.Connection, user_id: int, keys: Collection[int]) -> dict[int, str]:
    """The analyses that these passages have, by key."""
    chosen = passages.c.user_id == user_id, among(connection, passages.c.key, keys), passages.c.analysis.is_not(None)
    return dict(connection.execute(sa.select(passages.c.key, passages.c.analysis).where(*chosen)).all())


def set_analyses(connection: sa.Connection, user_id: int, by_key: Mapping[int, str]) -> None:
    if by_key:
        chosen = passages.update().where(passages.c.user_id == user_id, passages.c.key == sa.bindparam("passage"))
        connection.execute(chosen, [{"passage": key, "analysis": text} for key, text in by_key.items()])


def awaiting_llm(connection: sa.Connection, user_id: int, through: int, limit: int) -> list[int]:
    query = sa.select(passages.c.key).where(
        passages.c.user_id == user_id, sa.text("awaits_llm = true"), _through(through)
    )
    return list(connection.scalars(query.order_by(passages.c.key).limit(limit)))


def _update(connection: sa.Connection, user_id: int, keys: Collection[int], **values: bool) -> None:
    chosen = passages.update().where(passages.c.user_id == user_id, among(connection, passages.c.key, keys))
    connection.execute(chosen.values(values))


def set_awaiting(connection: sa.Connection, user_id: int, keys: Collection[int]) -> None:
    _update(connection, user_id, keys, awaits_llm=True, summarised=False)


def await_all(connection: sa.Connection, user_id: int) -> None:
    connection.execute(passages.update().where(passages.c.user_id == user_id).values(awaits_llm=True))


def set_read(connection: sa.Connection, user_id: int, keys: Collection[int], summarised: set[int]) -> None:
    """Record that the LLM has read these passages, and which of them its items stand for."""
    _update(connection, user_id, summarised, awaits_llm=False, summarised=True)
    _update(connection, user_id, set(keys) - summarised, awaits_llm=False, summarised=False)


def summarised_among(connection: sa.Connection, user_id: int, keys: Collection[int]) -> set[int]:
    chosen = passages.c.user_id == user_id, among(connection, passages.c.key, keys), passages.c.summarised
    return set(connection.scalars(sa.select(passages.c.key).where(*chosen)))


def delete_of_events(connection: sa.Connection, user_id: int, seqs: Collection[int]) -> set[int | None]:
    """Delete these events' passages, and return the topics that the passages were in."""
    keys = [key for span in keys_of_events(connection, user_id, seqs) for key in span]
    connection.execute(passages.delete().where(passages.c.user_id == user_id, among(connection, passages.c.key, keys)))
    pool = load_pool(connection, user_id)
    topics = {pool.topics.pop(key) for key in list(pool.topics) if key >> PART_BITS in seqs}
    save_pool(connection, user_id, pool)
    return topics


def return_to_pool(connection: sa.Connection, user_id: int, seqs: Iterable[int]) -> None:
    """Put these events' passages back in the pool, so that the next run considers them again."""
    pool = load_pool(connection, user_id)
    spans = keys_of_events(connection, user_id, [seq for seq in seqs if seq <= pool.through_seq])
    pool.topics = {key: None for span in spans for key in span} | pool.topics
    save_pool(connection, user_id, pool)


@dataclass
class Pool:
    """The best passages of a history, enough to fill a few budgets.

    A run reads only these and the new events, so its cost does not grow with the history.
    """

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
