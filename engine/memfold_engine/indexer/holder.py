"""Making sure that a database's outbox feeds only one index. Two indexes would each get part of the changes."""

from contextlib import suppress

import sqlalchemy as sa

from memfold_engine.engine import Engine
from memfold_engine.storage import identities
from memfold_schemas.errors import Misconfigured, Unavailable


def hold(engine: Engine) -> None:
    """Take or renew the database's lease for this process's index, or raise if another index holds it."""
    if engine.index_holder:
        with engine.database.write() as connection:
            extend(engine, connection)
            check_holder(engine, connection)


def extend(engine: Engine, connection: sa.Connection) -> bool:
    """Return False if another index holds the lease."""
    return not engine.index_holder or identities.hold_index(connection, engine.index_holder, engine.lease)


def keep_holding(engine: Engine) -> None:
    try:
        hold(engine)
    except Misconfigured:
        engine.index.abandon()
        raise


def other_holder(engine: Engine, connection: sa.Connection) -> str | None:
    """Return the name of the index that held the lease last, unless it is this process's own."""
    last = identities.index_holder(connection) if engine.index_holder else None
    return None if last == engine.index_holder else last


def check_holder(engine: Engine, connection: sa.Connection) -> None:
    if other := other_holder(engine, connection):
        raise Misconfigured(
            f"This database's index is in use elsewhere ({other}). To run several servers, give them all one "
            f"MEMFOLD_QDRANT_URL. If the other has died, start again in {engine.settings.lease_seconds:g} seconds."
        )


def let_go(engine: Engine) -> None:
    if holder := engine.index_holder:
        # If the database is down, the lease expires by itself.
        with suppress(Unavailable), engine.database.write() as connection:
            identities.let_go_of_index(connection, holder)
