"""Keeping a lease alive while slow work goes on.

A run, a step of embedding, a step of the indexer and an index each hold a lease, and all renew it in this way. Each
lease is stored in the row that it protects, so one transaction can change the row and release the lease.
"""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta

from memfold_engine.runtime.logs import log
from memfold_schemas.errors import Unavailable

LONGEST_TURN_SECONDS = 3 * 3600
"""Renewal stops after this long, so work that hangs loses its lease even though its process is alive."""


@contextmanager
def renewing(renew: Callable[[], bool], lease: timedelta) -> Iterator[None]:
    """Call `renew` every third of the lease's length, until the block ends or `renew` returns False."""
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
