"""Finding users whose points in the index differ from SQL, as they do after a backup is restored."""

import logging
import time

from memfold_engine.engine import Engine
from memfold_engine.runtime.logs import log
from memfold_engine.storage import outbox, passages, users, versions
from memfold_engine.storage.index import Shelf
from memfold_engine.storage.users import User

_AUDIT_REST_SECONDS = 3600


class Audit:
    """Compares one user after another with the index. A restored index has the right name but may be out of date."""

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
        """Compare a user's points with SQL. A write during the comparison can cause a harmless extra verification."""
        index = self._engine.index
        held, noted = index.numbers(Shelf(user.id, "passages")), index.numbers(Shelf(user.id, "notes"))
        with self._engine.database.read() as connection:
            wanted = passages.all_keys(connection, user.id, user.indexed_seq)
            if outbox.holds(connection, user.id):
                return not wanted <= held
            return wanted != held or noted != set(versions.current_notes(connection, user))
