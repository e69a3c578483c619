"""Reads the gauges from SQL at each scrape, so that they are right whichever process did the work."""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from datetime import timedelta
from functools import partial
from itertools import product
from typing import Any, get_args

from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from memfold_engine.engine import Engine
from memfold_engine.reads import status
from memfold_engine.storage import overview
from memfold_schemas.errors import Unavailable
from memfold_schemas.versions import Trigger

# Half of Prometheus's default scrape timeout.
_PATIENCE_SECONDS = 5
_BACKLOG = {
    "due_users": "Users waiting for a worker.",
    "oldest_due_seconds": "How long the first of them has waited.",
    "unindexed_users": "Users for whom the index is behind SQL.",
    "oldest_unindexed_seconds": "How long it has been behind for the first of them.",
    "stream_entries": "Stream entries that are not in SQL yet.",
    "dead_letters": "Stream entries that could not become events.",
    "events_set_aside": "Events that runs pass over, because they crash them.",
}


class Gauges(Collector):
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._readings: dict[str, Future[Any]] = {}
        self._lock = threading.Lock()

    def collect(self) -> Iterator[GaugeMetricFamily]:
        """Take all readings in parallel. A component that answers late counts as down, and a late gauge is left out."""
        checks = {name: self._start(name, partial(status.component, self._engine, name)) for name in status.CHECKS}
        entries = self._start("stream_entries", partial(status.stream_entries, self._engine))
        from_sql = self._start("sql", lambda: list(self._from_sql()))
        done, _ = wait([*checks.values(), entries, from_sql], _PATIENCE_SECONDS)
        up = GaugeMetricFamily("memfold_component_up", "1 if a component that is set up works.", labels=["component"])
        for name, check in checks.items():
            state = check.result().state if check in done else "failing"
            if state != "off":
                up.add_metric([name], state == "ok")
        yield up
        if entries in done and entries.result() is not None:
            yield GaugeMetricFamily("memfold_stream_entries", _BACKLOG["stream_entries"], entries.result())
        # If the database is down, its gauges are left out and memfold_component_up reports the failure.
        if from_sql in done and not isinstance(from_sql.exception(), Unavailable):
            yield from from_sql.result()

    def _start(self, name: str, read: Callable[[], object]) -> Future[Any]:
        """Start a reading, unless the same reading from an earlier scrape is still running."""
        with self._lock:
            if name not in self._readings or self._readings[name].done():
                self._readings[name] = _in_thread(read)
            return self._readings[name]

    def _from_sql(self) -> Iterator[GaugeMetricFamily]:
        for name, value in status.backlog_in_sql(self._engine):
            if value is not None:
                yield GaugeMetricFamily(f"memfold_{name}", _BACKLOG[name], value)
        runs = GaugeMetricFamily(
            "memfold_runs_last_hour", "Runs that ended in the last hour.", labels=["trigger", "state"]
        )
        with self._engine.database.read() as connection:
            counts = overview.finished_runs(connection, timedelta(hours=1))
        for labels in product(get_args(Trigger), ("done", "failed")):
            runs.add_metric(labels, counts.get(labels, 0))
        yield runs


def _in_thread(read: Callable[[], object]) -> Future[Any]:
    """Call the function in a daemon thread. An executor's thread would keep the process from exiting if it hung."""
    reading: Future[Any] = Future()

    def run() -> None:
        try:
            reading.set_result(read())
        except Exception as error:  # noqa: BLE001
            # The thread ends here, and the scrape gets the error.
            reading.set_exception(error)

    threading.Thread(target=run, name="memfold-gauge", daemon=True).start()
    return reading
