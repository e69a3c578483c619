"""What the rows share: the servers, loaded users, the peers, and ways to time."""

import json
import os
import statistics
import subprocess
import time
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import mkdtemp
from typing import NamedTuple

from threadpoolctl import threadpool_limits

from benchmarks.speed import corpus
from memfold_engine.process import tune_interpreter
from memfold_engine.settings import load_settings
from memfold_engine.wiring import Engine
from tests.support.engines import Memory
from tests.support.servers import Postgres, Redis

ROOT = Path(__file__).parents[2]


class Row(NamedTuple):
    work: str
    ours: str
    baseline: str
    ratio: float | None
    target: str
    met: bool | None


def at_least(work, ours, baseline, ratio, least):
    return Row(work, ours, baseline, ratio, f"≥ {least}", None if ratio is None else ratio >= least)


def at_most(work, ours, baseline, ratio, most):
    return Row(work, ours, baseline, ratio, f"≤ {most}", ratio <= most)


def seconds(action, *arguments):
    started = time.perf_counter()
    action(*arguments)
    return time.perf_counter() - started


def percentiles(samples):
    """p50 and p95, in milliseconds."""
    cuts = statistics.quantiles(samples, n=20)
    return 1000 * cuts[9], 1000 * cuts[18]


def in_turn(rounds, *actions):
    """For each action, its times. They alternate, so that a noisy moment falls on all alike."""
    return list(zip(*([seconds(action, n) for action in actions] for n in range(rounds)), strict=True))


def as_the_command_does():
    """Set this process up as `memfold` would. Not through the environment, which would hold the peers back too."""
    import sklearn.cluster  # noqa: F401 - only libraries that are loaded can be limited.

    threadpool_limits(1)
    tune_interpreter()


def load(memory, count, start=0):
    for at in range(start, start + count, 5000):
        memory.send(corpus.events(min(5000, start + count - at), memory.owner.name, at))


@dataclass
class Rig:
    postgres: Postgres
    redis: Redis
    folder: Path
    peers: Path | None
    history: Path | None
    scale: float
    _loaded: dict = field(default_factory=dict)

    def size(self, events):
        return round(events * self.scale)

    def engine(self, **settings):
        """On a database and an index of its own."""
        stores = {"home": mkdtemp(dir=self.folder), "database_url": self.postgres.new_database()}
        engine = Engine(load_settings(**stores | settings))
        engine.database.migrate()
        _ = engine.model, engine.tokenizer
        return engine

    def user_with(self, events):
        """A compressed and indexed user, made once."""
        if events not in self._loaded:
            memory = self._loaded[events] = Memory(self.engine())
            load(memory, self.size(events))
            memory.compress()
            memory.index()
        return self._loaded[events]

    def ask_peer(self, job, **material):
        """The peer's measurements, or None without --peers."""
        if not self.peers:
            return None
        sources = os.pathsep.join(str(ROOT / folder) for folder in ("schemas", "engine"))
        command = [self.peers, Path(__file__).with_name("peers.py"), job]
        done = subprocess.run(
            command, input=json.dumps(material).encode(), env=os.environ | {"PYTHONPATH": sources}, capture_output=True
        )
        if done.returncode:
            raise SystemExit(f"The peer's {job} failed:\n{done.stderr.decode()}")
        return json.loads(done.stdout.splitlines()[-1])
