"""A circuit breaker: once a server has failed one caller, the others do not wait for it."""

import threading
import time
from collections.abc import Callable
from typing import TypeVar

from memfold_schemas.errors import Unavailable

T = TypeVar("T")


class Breaker:
    def __init__(self, pause_after: Callable[[Unavailable], float]) -> None:
        self._pause_after = pause_after
        self._failure: str | None = None
        self._next_trial = 0.0
        self._trying = threading.Lock()

    def call(self, request: Callable[[], T]) -> T:
        """Make the request, or raise at once while the server is failing.

        After a pause, the request is also tried in a background thread, to learn whether the server is back.
        """
        if (failure := self._failure) is None:
            try:
                return request()
            except Unavailable as error:
                self._open(error)
                raise
        if time.monotonic() >= self._next_trial and self._trying.acquire(blocking=False):
            threading.Thread(target=self._try, args=(request,), name="memfold-trial", daemon=True).start()
        raise Unavailable(failure)

    def _try(self, request: Callable[[], object]) -> None:
        try:
            request()
            self._failure = None
        except Unavailable as error:
            self._open(error)
        finally:
            self._trying.release()

    def _open(self, error: Unavailable) -> None:
        self._next_trial = time.monotonic() + self._pause_after(error)
        self._failure = str(error)
