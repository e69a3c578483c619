"""Keeping a lease alive while slow work goes on."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta

from memfold_engine.runtime.logs import log
from memfold_schemas.errors import Unavailable

LONGEST_TURN_SECONDS = 3 * 3600
"""Work that hangs loses its lease after this, although its process lives."""


@contextmanager
def renewing(renew: Callable[[], bool], lease: timedelta) -> Iterator[None]:
    """Call `renew` three times in each lease until the block ends or it returns False."""
    done = threading.Event()
    deadline = time.monotonic() + LONGEST_TURN_SECONDS

    def keep() -> None:
        while not done.wait(lease.total_seconds() / 3) and time.monotonic() < deadline:
            try:
                if not renew():
                    return
            except Unavailable as error:
                log("lease_not_renewed", logging.WARNING, error)

    threading.Thread(target=keep, name="memfold-lease", daemon=True).start()
    try:
        yield
    finally:
        done.set()
