"""Records exchanges in the background, so that a slow store delays a reply's end only for a while."""

import asyncio
import logging
from collections.abc import Awaitable, Callable

import anyio

from memfold_engine.runtime import metrics
from memfold_engine.runtime.logs import log
from memfold_schemas.errors import Unavailable
from memfold_server.proxy.lanes import in_thread

_THREADS, _MOST_WAITING = 4, 1000


class Recorder:
    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._limiter = anyio.CapacityLimiter(_THREADS)
        self._waiting: set[asyncio.Task[None]] = set()

    def start(self, write: Callable[[], str], wait: bool) -> Awaitable[object]:
        """Start a write, which returns its outcome. The result ends with the write, or when the time is up."""
        task = asyncio.create_task(self._write(write))
        self._waiting.add(task)
        task.add_done_callback(self._waiting.discard)
        return asyncio.create_task(asyncio.wait([task], timeout=self._seconds if wait else 0))

    async def finish(self) -> None:
        if self._waiting:
            await asyncio.wait(self._waiting, timeout=self._seconds)

    async def _write(self, write: Callable[[], str]) -> None:
        try:
            if len(self._waiting) > _MOST_WAITING:
                raise Unavailable(f"Over {_MOST_WAITING:,} exchanges are waiting for the database.")
            outcome = await in_thread(write, self._limiter)
        except Exception as error:  # noqa: BLE001
            # The recording ends here.
            log("chat_not_recorded", logging.ERROR, error)
            outcome = "failed"
        metrics.CHAT_RECORDS.labels(outcome).inc()
