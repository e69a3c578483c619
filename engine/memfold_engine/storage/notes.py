"""Queries on notes and topics. A note's row is shared by every version that holds it."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

import sqlalchemy as sa

from memfold_engine.storage.columns import at_offset, offset_of
from memfold_engine.storage.statements import among, upsert
from memfold_engine.storage.tables import notes, topics
from memfold_engine.values import NO_VECTOR, Entry, Stretch, Vector, seq_of
from memfold_schemas.notes import Note

_NOTE_FIELDS = {"text", "time", "speaker", "sources", "kind", "period", "pinned", "part", "replaced_by", "item"}
_COLUMNS = [column for column in notes.c if column.name != "vector"]
_SELECT = sa.select(*_COLUMNS, topics.c.label).outerjoin_from(
    notes, topics, (topics.c.user_id == notes.c.user_id) & (topics.c.number == notes.c.topic)
)


def load(
    connection: sa.Connection, user_id: int, numbers: Collection[int] | None, vectors: bool = False
) -> dict[int, Entry]:
    """The notes that still exist, in the order of `numbers`; with None, those of every version."""
    query = (_SELECT.add_columns(notes.c.vector) if vectors else _SELECT).where(notes.c.user_id == user_id)
    if numbers is not None:
        query = query.where(among(connection, notes.c.number, numbers))
    found = {row.number: _entry(row, row.vector if vectors else NO_VECTOR) for row in connection.execute(query)}
    return found if numbers is None else {number: found[number] for number in numbers if number in found}


def with_their_needs(
    connection: sa.Connection, user_id: int, numbers: Collection[int], wanted: Collection[int]
) -> list[int]:
    """Of the notes with these `numbers`, those that are `wanted` and those that they need, however indirectly."""
    chosen = notes.c.user_id == user_id, among(connection, notes.c.number, numbers)
    rows = connection.execute(sa.select(notes.c.number, notes.c.key, notes.c.needs).where(*chosen)).all()
    found = {row.number: row for row in rows if row.number in set(wanted)}
    while True:
        needed = {seq_of(key) for row in found.values() for key in row.needs or ()}
        if not (more := {row.number: row for row in rows if seq_of(row.key) in needed and row.number not in found}):
            return sorted(found)
        found |= more


def whole(connection: sa.Connection, user_id: int) -> set[int]:
    """Return the numbers of the notes that have a vector. A note loses its vector when an erasure cuts it."""
    query = sa.select(notes.c.number).where(notes.c.user_id == user_id, notes.c.vector.is_not(None))
    return set(connection.scalars(query))


def _entry(row: Any, vector: Vector) -> Entry:
    note = Note(
        text=row.text,
        time=at_offset(row.time, row.utc_offset),
        speaker=row.speaker,
        sources=row.sources,
        kind=row.kind,
        topic=row.label,
        topic_id=row.topic,
        period=row.period,
        pinned=row.pinned,
        part=row.part,
        item=row.item,
        replaced_by=row.replaced_by,
    )
    parts = tuple(Stretch(length, tuple(ids)) for length, ids in row.parts)
    return Entry(note, row.key, parts, row.conversation, vector, row.tokens, needs=tuple(row.needs))


def _row(entry: Entry) -> dict[str, Any]:
    note = entry.note
    return note.model_dump(include=_NOTE_FIELDS) | {
        "utc_offset": offset_of(note.time),
        "topic": note.topic_id,
        "tokens": entry.tokens,
        "key": entry.key,
        "parts": entry.parts,
        "needs": entry.needs,
        "conversation": entry.conversation,
        "vector": entry.vector,
    }


def insert(connection: sa.Connection, user_id: int, entries: Mapping[int, Entry]) -> None:
    if entries:
        rows = [{"user_id": user_id, "number": number} | _row(entry) for number, entry in entries.items()]
        connection.execute(notes.insert(), rows)


def rewrite(connection: sa.Connection, user_id: int, number: int, entry: Entry) -> None:
    """Only erasure changes a note."""
    connection.execute(notes.update().where(notes.c.user_id == user_id, notes.c.number == number).values(_row(entry)))


def set_replaced_by(connection: sa.Connection, user_id: int, changed: Mapping[int, Sequence[str]]) -> None:
    if changed:
        statement = notes.update().where(notes.c.user_id == user_id, notes.c.number == sa.bindparam("note"))
        connection.execute(statement, [{"note": number, "replaced_by": ids} for number, ids in changed.items()])


def set_vectors(connection: sa.Connection, user_id: int, vectors: Mapping[int, Vector]) -> None:
    if vectors:
        statement = notes.update().where(notes.c.user_id == user_id, notes.c.number == sa.bindparam("note"))
        connection.execute(statement, [{"note": number, "vector": vector} for number, vector in vectors.items()])


def delete(connection: sa.Connection, user_id: int, numbers: Collection[int]) -> None:
    connection.execute(notes.delete().where(notes.c.user_id == user_id, among(connection, notes.c.number, numbers)))


def set_last_version(connection: sa.Connection, user_id: int, numbers: Collection[int], version: int | None) -> None:
    if numbers:
        chosen = notes.update().where(notes.c.user_id == user_id, among(connection, notes.c.number, numbers))
        connection.execute(chosen.values(last_version=version))


def prune(connection: sa.Connection, user_id: int, through_version: int) -> None:
    connection.execute(notes.delete().where(notes.c.user_id == user_id, notes.c.last_version <= through_version))


def labels(connection: sa.Connection, user_id: int) -> dict[int, str]:
    return dict(connection.execute(sa.select(topics.c.number, topics.c.label).where(topics.c.user_id == user_id)).all())


def prune_topics(connection: sa.Connection, user_id: int, pooled: Collection[int]) -> None:
    """Delete the topics that no note and no pooled passage is in. The highest stays, as new numbers follow it."""
    noted = connection.scalars(sa.select(notes.c.topic).where(notes.c.user_id == user_id).distinct())
    if unused := set(sorted(labels(connection, user_id))[:-1]).difference(noted, pooled):
        connection.execute(
            topics.delete().where(topics.c.user_id == user_id, among(connection, topics.c.number, unused))
        )


def set_labels(connection: sa.Connection, user_id: int, changed: Mapping[int, str]) -> None:
    if changed:
        new = upsert(connection, topics)
        statement = new.on_conflict_do_update(index_elements=["user_id", "number"], set_={"label": new.excluded.label})
        connection.execute(statement, [{"user_id": user_id, "number": n, "label": text} for n, text in changed.items()])
