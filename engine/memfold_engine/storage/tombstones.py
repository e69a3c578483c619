"""Tombstones: hashes that identify an erased event when it is delivered again, without keeping its text."""

import hashlib
import json
from collections.abc import Collection, Iterable

import sqlalchemy as sa

from memfold_engine.storage.statements import upsert
from memfold_engine.storage.tables import tombstones
from memfold_engine.storage.users import Owner

# Both databases limit the parameters of a statement.
_STEP = 10_000


def _hash(*fields: str) -> bytes:
    return hashlib.sha256(json.dumps(fields).encode()).digest()[:16]


def mark_of(owner: Owner, event_id: str, text: str) -> bytes:
    """Hash an event's id with its text, so that an app can reuse the id for a different text."""
    return _hash(*owner, event_id, text)


def add(connection: sa.Connection, owner: Owner, marks: Iterable[bytes]) -> None:
    whose = _hash(*owner)
    if rows := [{"owner": whose, "event": mark} for mark in marks]:
        connection.execute(upsert(connection, tombstones).on_conflict_do_nothing(), rows)


def owners_with_any(connection: sa.Connection, owners: Collection[Owner]) -> set[Owner]:
    by_hash = {_hash(*owner): owner for owner in owners}
    query = sa.select(tombstones.c.owner).where(tombstones.c.owner.in_(by_hash)).distinct()
    return {by_hash[found] for found in connection.scalars(query)}


def present(connection: sa.Connection, owner: Owner, marks: Collection[bytes]) -> set[bytes]:
    wanted = list(marks)
    steps = (_named(owner, wanted[at : at + _STEP]) for at in range(0, len(wanted), _STEP))
    return {mark for named in steps for mark in connection.scalars(sa.select(tombstones.c.event).where(named))}


def lift(connection: sa.Connection, owner: Owner, marks: Collection[bytes]) -> None:
    connection.execute(tombstones.delete().where(_named(owner, marks)))


def _named(owner: Owner, marks: Collection[bytes]) -> sa.ColumnElement[bool]:
    return (tombstones.c.owner == _hash(*owner)) & tombstones.c.event.in_(marks)


def add_lines(connection: sa.Connection, owner: Owner, lines: Iterable[str]) -> None:
    """Add tombstones for lines that a context may have shown, so that they are recognised in an echo of it."""
    add(connection, owner, {_hash(*owner, line) for line in lines})


def erased_lines(connection: sa.Connection, owner: Owner, lines: Iterable[str]) -> set[str]:
    by_mark = {_hash(*owner, line): line for line in lines}
    return {by_mark[mark] for mark in present(connection, owner, by_mark)}


# An invalid stream entry has no event to hash, so its tombstone is made from the entry's id. Intake may already have
# read the entry when it is erased.
_ENTRIES = Owner("", "")


def add_entries(connection: sa.Connection, entry_ids: Iterable[str]) -> None:
    add(connection, _ENTRIES, map(_hash, entry_ids))


def erased_entries(connection: sa.Connection, entry_ids: Collection[str]) -> set[str]:
    tombstoned = present(connection, _ENTRIES, [_hash(entry_id) for entry_id in entry_ids]) if entry_ids else set()
    return {entry_id for entry_id in entry_ids if _hash(entry_id) in tombstoned}
