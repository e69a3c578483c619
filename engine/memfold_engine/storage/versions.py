"""Queries on versions."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from operator import attrgetter
from typing import Any

import sqlalchemy as sa

from memfold_engine.storage import notes, outbox
from memfold_engine.storage.coverage import Coverage
from memfold_engine.storage.tables import versions
from memfold_engine.storage.users import User
from memfold_engine.values import Entry
from memfold_schemas.errors import NotFound
from memfold_schemas.notes import Note
from memfold_schemas.versions import Version

# A topic's label is stored with the topic, so a note stays the same note when the label changes.
_NOTE_FIELDS = attrgetter(*Note.model_fields.keys() - {"topic"})


@dataclass
class StoredVersion:
    summary: Version
    through_seq: int
    notes: list[int]
    """Note numbers, most important first."""


def _stored(row: Any) -> StoredVersion:
    return StoredVersion(Version(version=row.number, **row._asdict()), row.through_seq, row.notes)


def get(connection: sa.Connection, user_id: int, number: int | None) -> StoredVersion | None:
    row = connection.execute(
        sa.select(versions).where(versions.c.user_id == user_id, versions.c.number == number)
    ).first()
    return _stored(row) if row else None


def require(connection: sa.Connection, user: User | None, number: int | None) -> tuple[User, StoredVersion]:
    """Return the user with that version, by default their current one. Raise `NotFound` if either is missing."""
    version = user and get(connection, user.id, number or user.version)
    if not (user and version):
        raise NotFound(f"This user has no version {number}." if number else "This user has no version yet.")
    return user, version


def newest_first(connection: sa.Connection, user_id: int) -> list[StoredVersion]:
    query = sa.select(versions).where(versions.c.user_id == user_id).order_by(versions.c.number.desc())
    return [_stored(row) for row in connection.execute(query)]


def current_notes(connection: sa.Connection, user: User | Coverage) -> list[int]:
    version = get(connection, user.id, user.version)
    return version.notes if version else []


def share_notes(
    connection: sa.Connection, user: User, stored: Mapping[int, Entry], entries: Sequence[Entry]
) -> list[int]:
    """Return a note number for each entry. A note that is already `stored` keeps its row; others get new rows."""
    known = {_identity(entry): number for number, entry in stored.items()}
    numbers, new = [], {}
    for entry in entries:
        number = known.pop(_identity(entry), None)
        if number is None:
            number = user.last_note = user.last_note + 1
            new[number] = entry
        numbers.append(number)
    notes.insert(connection, user.id, new)
    return numbers


def _identity(entry: Entry) -> tuple[object, ...]:
    return _NOTE_FIELDS(entry.note), entry.key, entry.parts, entry.needs


def make_current(
    connection: sa.Connection, user: User, current: StoredVersion | None, version: StoredVersion, keep: int
) -> None:
    """Add `version` in place of `current` for the locked user, and prune all but the last `keep` versions.

    The caller sets `user.folded_seq` and counts the events after it.
    """
    number = version.summary.version
    before, after = set(current.notes if current else []), set(version.notes)
    notes.set_last_version(connection, user.id, before - after, user.version)
    notes.set_last_version(connection, user.id, after - before, None)
    row = version.summary.model_dump(exclude={"version"}) | {"through_seq": version.through_seq, "notes": version.notes}
    connection.execute(versions.insert().values(user_id=user.id, number=number, **row))
    connection.execute(versions.delete().where(versions.c.user_id == user.id, versions.c.number <= number - keep))
    notes.prune(connection, user.id, number - keep)
    user.version, user.version_tokens = number, version.summary.tokens
    user.revision += 1
    outbox.add(connection, [user.id])


def rewrite(connection: sa.Connection, user_id: int, version: StoredVersion) -> None:
    """Save a changed version. Only an erasure changes one."""
    row = version.summary.model_dump(include={"tokens", "note_count", "events", "source_tokens"})
    chosen = versions.update().where(versions.c.user_id == user_id, versions.c.number == version.summary.version)
    connection.execute(chosen.values(notes=version.notes, **row))
