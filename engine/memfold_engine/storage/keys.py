"""API keys. Only a hash is stored: a key is 256 random bits, so a fast hash is enough."""

import hashlib
import secrets
from datetime import datetime
from typing import NamedTuple

import sqlalchemy as sa

from memfold_engine.storage.columns import now
from memfold_engine.storage.tables import api_keys


class Key(NamedTuple):
    id: str
    tenant: str
    user: str | None
    """None for a key to the whole tenant."""
    label: str | None
    created: datetime
    revoked: datetime | None


_SELECT = sa.select(*(api_keys.c[name] for name in Key._fields))
_BY_HASH = _SELECT.where(api_keys.c.hash == sa.bindparam("hash"), api_keys.c.revoked.is_(None))
_ANY = sa.select(api_keys.c.id).limit(1)


def _hash(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()


def create(connection: sa.Connection, tenant: str, user: str | None, label: str | None) -> tuple[Key, str]:
    """The key, and its secret, which cannot be read again."""
    key, secret = Key(secrets.token_hex(4), tenant, user, label, now(), None), f"mf_{secrets.token_urlsafe(32)}"
    connection.execute(api_keys.insert().values(hash=_hash(secret), **key._asdict()))
    return key, secret


def find(connection: sa.Connection, secret: str) -> Key | None:
    row = connection.execute(_BY_HASH, {"hash": _hash(secret)}).first()
    return Key(*row) if row else None


def any_made(connection: sa.Connection) -> bool:
    """Return True if a key was ever made. Revoked keys count, so revoking the last one does not open the server."""
    return connection.scalar(_ANY) is not None


def everyone(connection: sa.Connection) -> list[Key]:
    return [Key(*row) for row in connection.execute(_SELECT.order_by(api_keys.c.created))]


def revoke(connection: sa.Connection, key_id: str) -> bool:
    query = api_keys.update().where(api_keys.c.id == key_id)
    return (
        connection.execute(
            query.values(revoked=sa.func.coalesce(api_keys.c.revoked, sa.literal(now(), api_keys.c.revoked.type)))
        ).rowcount
        > 0
    )
