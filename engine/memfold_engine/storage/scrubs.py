"""Pending scrubs. A scrub rewrites SQLite's files so that they hold no deleted bytes.

A deletion adds a row here in its own transaction, so the scrub still happens after a crash.
"""

from collections.abc import Collection

import sqlalchemy as sa

from memfold_engine.storage.statements import among
from memfold_engine.storage.tables import owed_scrubs
from memfold_schemas.events import new_id


def owe(connection: sa.Connection) -> None:
    connection.execute(owed_scrubs.insert().values(id=new_id()))


def owed(connection: sa.Connection) -> list[str]:
    return list(connection.scalars(sa.select(owed_scrubs.c.id)))


def settle(connection: sa.Connection, ids: Collection[str]) -> None:
    connection.execute(owed_scrubs.delete().where(among(connection, owed_scrubs.c.id, ids)))
