"""Threads in which a chat uses memfold's stores, so that a store that hangs holds up neither chats nor other routes."""

import asyncio
import time
from collections.abc import Callable
from typing import TypeVar

import anyio

from memfold_schemas.errors import Unavailable

T = TypeVar("T")

_THREADS = 4
_PAUSE_SECONDS = 30


class Lane:
    """Makes a few blocking calls at a time, and stops waiting for one that takes too long.

    The time that a call spends in the queue does not count, so a burst of chats is slower but loses no memory.
    """

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._turns = asyncio.Semaphore(_THREADS)
        self._overdue: set[asyncio.Task[object]] = set()
        self._next_trial = 0.0

    async def call(self, work: Callable[[], T]) -> T:
        async with self._turns:
            if len(self._overdue) >= _THREADS and time.monotonic() < self._next_trial:
                raise Unavailable("A store has not answered earlier chats yet.")
            task = asyncio.create_task(in_thread(work, anyio.CapacityLimiter(1)))
            task.add_done_callback(self._forget)
            await asyncio.wait([task], timeout=self._seconds)
            if task.done():
                return task.result()
            self._overdue.add(task)
            self._next_trial = time.monotonic() + _PAUSE_SECONDS
            raise Unavailable("A store did not answer within MEMFOLD_CHAT_MEMORY_SECONDS.")

    def _forget(self, task: asyncio.Task[object]) -> None:
        self._overdue.discard(task)
        if not task.cancelled():
            task.exception()  # Otherwise asyncio logs the error of a call that nobody waits for any more.


async def in_thread(work: Callable[[], T], limiter: anyio.CapacityLimiter) -> T:
    """Call a function without using one of the threads that the other routes share."""
    return await anyio.to_thread.run_sync(work, abandon_on_cancel=True, limiter=limiter)
