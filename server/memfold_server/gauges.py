"""Gauges, read from SQL at each scrape, so that they are right whichever process did the work."""

from collections.abc import Iterator
from datetime import timedelta
from itertools import product
from typing import get_args

from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from memfold_engine import status
from memfold_engine.storage import overview
from memfold_engine.wiring import Engine
from memfold_schemas.errors import Unavailable
from memfold_schemas.versions import Trigger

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

    def collect(self) -> Iterator[GaugeMetricFamily]:
        up = GaugeMetricFamily("memfold_component_up", "1 if a component that is set up works.", labels=["component"])
        for component in status.components(self._engine):
            if component.state != "off":
                up.add_metric([component.name], component.state == "ok")
        yield up
        try:
            yield from self._from_sql()
        except Unavailable:
            return  # memfold_component_up says so.

    def _from_sql(self) -> Iterator[GaugeMetricFamily]:
        for name, value in status.backlog(self._engine):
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
