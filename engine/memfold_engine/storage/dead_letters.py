"""Dead letters: stream entries that could not become events, kept with the reason."""

from collections.abc import Collection, Sequence
from typing import Any

import sqlalchemy as sa

from memfold_engine.storage import tombstones
from memfold_engine.storage.columns import now
from memfold_engine.storage.statements import is_sqlite, upsert
from memfold_engine.storage.tables import dead_letters
from memfold_schemas.status import DeadLetter

NO_TENANT = ""
"""Stands for the tenant of an entry that names none validly. It is not a valid name, so no key has it."""

_LOCK = 0x6D66646C


def lock(connection: sa.Connection) -> None:
    """Lock the dead letters until the transaction ends.

    Without the lock, intake could add a dead letter while an erasure of it commits, and neither would see the other.
    """
    if not is_sqlite(connection):
        connection.execute(sa.select(sa.func.pg_advisory_xact_lock(_LOCK)))


def add(connection: sa.Connection, letters: Sequence[dict[str, Any]]) -> None:
    if letters:
        lock(connection)
    erased = tombstones.erased_entries(connection, [letter["id"] for letter in letters])
    if rows := [letter | {"created": now()} for letter in letters if letter["id"] not in erased]:
        connection.execute(upsert(connection, dead_letters).on_conflict_do_nothing(), rows)


def page(connection: sa.Connection, tenants: Collection[str], after: str, limit: int) -> list[DeadLetter]:
    query = sa.select(dead_letters).where(dead_letters.c.tenant.in_(tenants), dead_letters.c.id > after)
    return [DeadLetter(**row) for row in connection.execute(query.order_by(dead_letters.c.id).limit(limit)).mappings()]


def get(connection: sa.Connection, tenants: Collection[str], entry_id: str) -> DeadLetter | None:
    row = connection.execute(sa.select(dead_letters).where(_named(tenants, entry_id))).mappings().first()
    return DeadLetter(**row) if row else None


def delete(connection: sa.Connection, tenants: Collection[str], entry_id: str) -> bool:
    return connection.execute(dead_letters.delete().where(_named(tenants, entry_id))).rowcount > 0


def _named(tenants: Collection[str], entry_id: str) -> sa.ColumnElement[bool]:
    return dead_letters.c.tenant.in_(tenants) & (dead_letters.c.id == entry_id)


def of_user_or_nobody(connection: sa.Connection, tenant: str, user: str) -> list[DeadLetter]:
    """Return a user's dead letters, and those that name no user, since they may hold this user's words too."""
    whose = (dead_letters.c.user == user) | dead_letters.c.user.is_(None)
    query = sa.select(dead_letters).where(dead_letters.c.tenant == tenant, whose)
    return [DeadLetter(**row) for row in connection.execute(query).mappings()]
