"""Background threads. Each one repeats a single step, and goes on after the step fails."""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from memfold_engine.engine import Engine
from memfold_engine.indexer import holder, sync
from memfold_engine.indexer.audit import Audit
from memfold_engine.runs import leases, turns
from memfold_engine.runs.leases import Lease, LeaseLost
from memfold_engine.runtime.logs import log
from memfold_engine.storage import users
from memfold_schemas.errors import Unavailable

_POLL_SECONDS = 0.25
# An app often reads right after it writes. Work that the write sets off waits this long, so as not to compete.
_GATHER_SECONDS = 0.05
_INDEX_CHECK_SECONDS = 10
_AUDIT_PAUSE_SECONDS = 0.1
_GRACE_SECONDS = 10


class Background:
    def __init__(self, engine: Engine) -> None:
        self.engine = engine
        self.stopping = threading.Event()
        self._threads: list[threading.Thread] = []
        self._holds_index = False
        self._leases: dict[int, Lease] = {}
        """The leases of the turns that are under way, by thread."""

    def repeat(self, name: str, step: Callable[[], object], pause: float, wake: threading.Event | None = None) -> None:
        """Call `step` again at once while it returns true; otherwise after `pause`, or sooner if woken."""
        thread = threading.Thread(
            target=self._loop, args=(name, step, pause, wake), name=f"memfold-{name}", daemon=True
        )
        self._threads.append(thread)
        thread.start()

    def start_runs(self, threads: int = 2) -> None:
        """Start the threads that take turns. With two, one user's long turn does not hold up the other users."""
        for _ in range(threads):
            self.repeat("runs", self._run_next, _POLL_SECONDS, self.engine.runs_waiting)

    def start_index(self) -> None:
        checked = -float("inf")

        def step() -> bool:
            nonlocal checked
            if time.monotonic() - checked > _INDEX_CHECK_SECONDS:
                sync.prepare(self.engine)
                checked = time.monotonic()
            return sync.sync_next(self.engine)

        self.repeat("index", step, _POLL_SECONDS, self.engine.index_waiting)
        self.repeat("index_hold", partial(holder.keep_holding, self.engine), self.engine.lease.total_seconds() / 3)
        self.repeat("index_audit", Audit(self.engine).step, _AUDIT_PAUSE_SECONDS)
        self._holds_index = True

    def start_query_log(self) -> None:
        self.repeat("queries", self.engine.query_log.flush, 1)

    def stop(self) -> None:
        """Wait briefly for the steps under way. Release any run that needs longer, so another process can go on."""
        self.stopping.set()
        self.engine.wake()
        deadline = time.monotonic() + _GRACE_SECONDS
        for thread in self._threads:
            thread.join(max(0, deadline - time.monotonic()))
        for lease in list(self._leases.values()):
            # If the database is down, the lease expires by itself.
            with suppress(LeaseLost, Unavailable):
                lease.hand_back()
        if self._holds_index:
            holder.let_go(self.engine)

    def _run_next(self) -> bool:
        with self.engine.database.read() as connection:
            due = users.due(connection, limit=4)
        return any(self._take_turn(user_id) for user_id in due)

    def _take_turn(self, user_id: int) -> bool:
        lease = leases.acquire(self.engine, user_id)
        if lease is None:
            return False
        self._leases[threading.get_ident()] = lease
        try:
            turns.take_leased_turn(lease)
        finally:
            del self._leases[threading.get_ident()]
        return True

    def _loop(self, name: str, step: Callable[[], object], pause: float, wake: threading.Event | None) -> None:
        failures = 0
        while not self.stopping.is_set():
            try:
                busy, failures = step(), 0
            except Exception as error:  # noqa: BLE001
                # The step ends here, and is tried again.
                failures += 1
                log(f"{name}_failed", logging.ERROR, error, failures=failures)
                self.stopping.wait(min(5, 0.25 * 2 ** min(failures, 5)))
                continue
            if not busy:
                self._rest(pause, wake)

    def _rest(self, pause: float, wake: threading.Event | None) -> None:
        if wake is None:
            self.stopping.wait(pause)
        elif wake.wait(pause):
            self.stopping.wait(_GATHER_SECONDS)
            wake.clear()
