"""Making sure that a database's outbox feeds only one index."""

import socket
from contextlib import suppress

import sqlalchemy as sa

from memfold_engine.engine import Engine
from memfold_engine.storage import identities
from memfold_schemas.errors import Misconfigured, Unavailable


def _holder(engine: Engine) -> str | None:
    """Which index this process writes to. None if the database is in its home, where the index's own lock is enough."""
    settings = engine.settings
    if not settings.database_url:
        return None
    return "a Qdrant server" if settings.qdrant_url else f"{settings.home.resolve()} on {socket.gethostname()}"


def hold(engine: Engine) -> bool:
    """Take or renew the database's lease on an index. Two indexes would each get part of the outbox."""
    if holder := _holder(engine):
        with engine.database.write() as connection:
            identities.hold_index(connection, holder, engine.lease)
            check_holder(engine, connection)
    return True


def keep_holding(engine: Engine) -> None:
    try:
        hold(engine)
    except Misconfigured:
        if not engine.settings.qdrant_url:
            engine.index.destroy()  # It will fall behind from now on. Without it, recall scans SQL.
        raise


def check_holder(engine: Engine, connection: sa.Connection) -> None:
    holder = _holder(engine)
    if holder and (other := identities.index_holder(connection)) not in (None, holder):
        raise Misconfigured(
            f"This database's index is in use elsewhere ({other}). To run several servers, give them all one "
            f"MEMFOLD_QDRANT_URL. If the other has died, start again in {engine.settings.lease_seconds:g} seconds."
        )


def let_go(engine: Engine) -> None:
    if holder := _holder(engine):
        # Without the database, the lease simply runs out.
        with suppress(Unavailable), engine.database.write() as connection:
            identities.let_go_of_index(connection, holder)
