"""Connections and transactions, on Postgres or SQLite."""

import json
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import partial
from pathlib import Path
from typing import Any

import sqlalchemy as sa
from pydantic_core import from_json

from memfold_engine.settings import address
from memfold_engine.storage import disk
from memfold_schemas.errors import Misconfigured, Unavailable

_MIGRATION_LOCK = 0x6D656D666F6C64
_NO_PRIVILEGE, _READ_ONLY = "42501", "25006"
_SQLITE_PRAGMAS = ("journal_mode=WAL", "synchronous=FULL", "foreign_keys=ON", "secure_delete=ON", "temp_store=MEMORY")


class Database:
    def __init__(self, url: str, connections: int = 40) -> None:
        self.address = address(url)
        parsed = sa.make_url(url)
        self.is_sqlite = parsed.get_backend_name() == "sqlite"
        create = partial(
            sa.create_engine,
            hide_parameters=True,
            json_serializer=partial(json.dumps, separators=(",", ":")),
            json_deserializer=from_json,
        )
        if self.is_sqlite:
            if parsed.host or parsed.database in (None, "", ":memory:"):
                raise Misconfigured("MEMFOLD_DATABASE_URL: must name a file, as in sqlite:////var/lib/memfold.db")
            self._file = Path(str(parsed.database))
            self._writer = self._reader = create(
                parsed, isolation_level="AUTOCOMMIT", connect_args={"timeout": 60}, **_pool(20)
            )
            sa.event.listen(self._writer, "connect", _configure_sqlite)
        else:
            # No prepared statements and no session state, so that pgbouncer's transaction pooling is safe.
            options = {"connect_timeout": 5, "prepare_threshold": None}
            create = partial(create, parsed.set(drivername="postgresql+psycopg"), connect_args=options)
            # Two pools, so that writes that wait for a lock cannot take the connections of reads.
            self._writer = create(pool_pre_ping=True, **_pool(connections // 2))
            self._reader = create(pool_pre_ping=True, isolation_level="AUTOCOMMIT", **_pool(connections // 2))
        # SQLite's writers poll for its lock, so one busy thread could starve the others. They queue on this lock first.
        self._turn: AbstractContextManager[Any] = threading.Lock() if self.is_sqlite else nullcontext()
        self._kept = threading.local()

    @contextmanager
    def read(self) -> Iterator[sa.Connection]:
        kept = getattr(self._kept, "connection", None)
        with self._named_failures(), nullcontext(kept) if kept else self._reader.connect() as connection:
            yield connection

    @contextmanager
    def read_keeping(self) -> Iterator[sa.Connection]:
        """Like `read`, and this thread's reads in the block use the same connection. Taking one costs a round trip."""
        with self.read() as connection:
            self._kept.connection = connection
            try:
                yield connection
            finally:
                self._kept.connection = None

    @contextmanager
    def write(self) -> Iterator[sa.Connection]:
        with self._named_failures(), self._turn, self._writer.begin() as connection:
            if self.is_sqlite:
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            else:
                # A process paused in mid-transaction would otherwise hold its users' rows for ever.
                connection.exec_driver_sql("SET LOCAL idle_in_transaction_session_timeout = '60s'")
            yield connection

    def require_room(self) -> None:
        """Raise if SQLite's disk is too full for new events. Postgres's disk cannot be checked from here."""
        if self.is_sqlite:
            disk.require_room(self._file.parent, "the database")

    @contextmanager
    def _named_failures(self) -> Iterator[None]:
        try:
            yield
        except (sa.exc.DBAPIError, sa.exc.TimeoutError) as error:
            if isinstance(error, sa.exc.DBAPIError) and not _is_unusable(error):
                raise
            if self.is_sqlite and self._file.parent.is_dir():
                self.require_room()  # SQLite reports a full disk under several names.
            cause = str(getattr(error, "orig", "no free connection")).partition("\n")[0]
            raise Unavailable(
                f"Cannot use the database at {self.address} ({cause}). Start it, or correct MEMFOLD_DATABASE_URL."
            ) from error

    def migrate(self) -> None:
        """Bring the schema up to date. Of several processes that start at once, one works and the others wait."""
        from alembic import command
        from alembic.config import Config
        from alembic.util import CommandError

        config = Config()
        config.set_main_option("script_location", "memfold_migrations:")
        with self._file_lock(), self.write() as connection:
            if not self.is_sqlite:
                connection.execute(sa.select(sa.func.pg_advisory_xact_lock(_MIGRATION_LOCK)))
            config.attributes["connection"] = connection
            try:
                command.upgrade(config, "head")
            except CommandError as error:
                raise Misconfigured(f"The database at {self.address} is from a newer memfold. Upgrade.") from error

    def _file_lock(self) -> AbstractContextManager[Any]:
        """Return a lock for migrating. SQLite fails without waiting while it switches a new file to WAL mode."""
        from filelock import FileLock

        try:
            return FileLock(f"{self._file}.lock").acquire() if self.is_sqlite else nullcontext()
        except OSError as error:
            raise Misconfigured(
                f"Cannot write in {self._file.parent} ({error.strerror}). Correct MEMFOLD_HOME or MEMFOLD_DATABASE_URL."
            ) from error

    def scrub(self) -> None:
        """Leave no deleted bytes in SQLite's files. `secure_delete` misses the copies left where a row has moved."""
        if self.is_sqlite:
            with self._turn, self.read() as connection:
                # The copy that VACUUM makes would otherwise be held in memory.
                for statement in ("PRAGMA temp_store=FILE", "VACUUM", "PRAGMA temp_store=MEMORY"):
                    connection.exec_driver_sql(statement)
                if connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").one()[0]:
                    raise Unavailable("Erased, but a long read keeps old bytes in SQLite's log. Erase again.")

    def close(self) -> None:
        self._writer.dispose()
        self._reader.dispose()


def _pool(most: int) -> dict[str, int]:
    kept = min(5, most)
    return {"pool_size": kept, "max_overflow": most - kept}


def _is_unusable(error: sa.exc.DBAPIError) -> bool:
    """Return True if the database or the connection to it has failed, and not just one statement."""
    connecting = error.statement is None and isinstance(error, sa.exc.ProgrammingError)
    unreadable = type(error) is sa.exc.DatabaseError
    refused = getattr(error.orig, "sqlstate", None) in (_NO_PRIVILEGE, _READ_ONLY)
    down = error.connection_invalidated or isinstance(error, sa.exc.OperationalError)
    return connecting or unreadable or refused or down


def _configure_sqlite(connection: Any, _: object) -> None:
    for pragma in _SQLITE_PRAGMAS:
        connection.execute(f"PRAGMA {pragma}")
