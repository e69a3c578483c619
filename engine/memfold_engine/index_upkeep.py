"""Keeping the index true when something outside has changed it: the audit, and the rebuild."""

import logging
import time
from collections.abc import Callable

import sqlalchemy as sa

from memfold_engine import indexing, leases
from memfold_engine.logs import log
from memfold_engine.renewal import renewing
from memfold_engine.storage import identities, outbox, passages, runs, strikes, users, versions
from memfold_engine.storage.index import Shelf
from memfold_engine.storage.passages import Pool
from memfold_engine.storage.users import User
from memfold_engine.suspects import FIRST_CAREFUL_ATTEMPT
from memfold_engine.wiring import Engine
from memfold_schemas.errors import Unavailable

_AUDIT_REST_SECONDS = 3600


class Audit:
    """Compares one user after another with the index, which may be an old copy under the right name."""

    def __init__(self, engine: Engine) -> None:
        self._engine, self._after, self._resume = engine, -1, 0.0

    def step(self) -> None:
        if time.monotonic() < self._resume or self._engine.index.identity() is None:
            return
        # The index is read first, so that a user who is added meanwhile is not taken for an erased one.
        indexed = self._engine.index.user_after(self._after)
        with self._engine.database.read() as connection:
            user = users.next_after(connection, self._after)
        if indexed is not None and (user is None or indexed < user.id):
            self._repair(indexed)  # The index holds points of a user whom SQL no longer has.
            self._after = indexed
        elif user is None:
            self._after, self._resume = -1, time.monotonic() + _AUDIT_REST_SECONDS
        else:
            if self._differs(user):
                self._repair(user.id)
            self._after = user.id

    def _repair(self, user_id: int) -> None:
        log("index_stale", logging.WARNING, user_id=user_id)
        with self._engine.database.write() as connection:
            outbox.add(connection, [user_id], verify=True)

    def _differs(self, user: User) -> bool:
        """A change in mid-comparison can make this true for a sound index, which costs only a verification."""
        index = self._engine.index
        held, noted = index.numbers(Shelf(user.id, "passages")), index.numbers(Shelf(user.id, "notes"))
        with self._engine.database.read() as connection:
            wanted = passages.all_keys(connection, user.id, user.indexed_seq)
            if outbox.holds(connection, user.id):
                return not wanted <= held
            return wanted != held or noted != set(versions.current_notes(connection, user))


def reindex(engine: Engine, on_progress: Callable[[int, int], None]) -> None:
    """Rebuild the index from SQL, embedding again for a new model, and try the events that were set aside again."""
    model, index = engine.probe_model(), engine.index
    indexing.hold(engine)
    try:
        with renewing(lambda: indexing.hold(engine), engine.lease):
            index.destroy()
            with engine.database.write() as connection:
                stored = identities.model(connection)
                if stored and not stored.matches(model):
                    identities.replace_model(connection, model)
                    users.forget_vectors(connection)
                _take_back_set_aside(engine, connection)
                outbox.clear(connection)
            indexing.prepare(engine)
            _catch_up(engine, on_progress)
    finally:
        indexing.let_go(engine)


def _take_back_set_aside(engine: Engine, connection: sa.Connection) -> None:
    for user_id, seq in sorted(strikes.first_set_aside(connection).items()):
        if user := users.get(connection, user_id, lock=True):
            strikes.pardon(connection, user_id)
            user.embedded_seq, user.indexed_seq = min(user.embedded_seq, seq - 1), min(user.indexed_seq, seq - 1)
            # The pool has passed them by, so the next run reads the history from its start.
            passages.save_pool(connection, user_id, Pool(topics=passages.load_pool(connection, user_id).topics))
            leases.revoke(connection, user)
            if user.version and not user.held:
                runs.enqueue(connection, user, "request")
            users.save(connection, engine.thresholds, user)


def _catch_up(engine: Engine, on_progress: Callable[[int, int], None]) -> None:
    total = left = _behind(engine).users
    counted = time.monotonic()
    while left:
        worked = indexing.sync_next(engine)
        if not worked or time.monotonic() - counted > 1:
            behind, counted = _behind(engine), time.monotonic()
            left = behind.users
            on_progress(total - left, total)
            if behind.error and behind.failures > FIRST_CAREFUL_ATTEMPT:
                raise Unavailable(f"{left} users are not indexed yet, and the server will keep trying: {behind.error}")
            time.sleep(0 if worked else 0.05)


def _behind(engine: Engine) -> outbox.Backlog:
    with engine.database.read() as connection:
        return outbox.backlog(connection)
