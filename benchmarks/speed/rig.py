"""What the rows share: the servers, loaded users, the peers, and ways to time."""

import json
import math
import os
import statistics
import time
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from subprocess import PIPE, Popen
from tempfile import mkdtemp
from typing import NamedTuple

from threadpoolctl import threadpool_limits

from benchmarks.speed import corpus, known_vectors
from memfold_engine.engine import Engine
from memfold_engine.runtime.process import tune_interpreter
from memfold_engine.settings import load_settings
from tests.support.engines import Memory
from tests.support.servers import Postgres, Redis

ROOT = Path(__file__).parents[2]


class Row(NamedTuple):
    work: str
    ours: str
    baseline: str
    ratio: float | None


def against(work, ours, baseline, ratio):
    """A row whose baseline may be a peer that was not run, which makes the ratio NaN."""
    if math.isnan(ratio):
        return Row(work, ours, "not run", None)
    return Row(work, ours, baseline, ratio)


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
    release: Path | None
    history: Path | None
    scale: float
    vectors: dict = field(default_factory=dict)
    """By text, the vectors that were made to prepare stores."""
    _loaded: dict = field(default_factory=dict)

    def size(self, events):
        return round(events * self.scale)

    def engine(self, **settings):
        """On a database and an index of its own."""
        engine = Engine(load_settings(**self._stores() | settings))
        engine.database.migrate()
        _ = engine.model, engine.tokenizer
        return engine

    def user_with(self, events):
        """A compressed and indexed user, made once."""
        if events not in self._loaded:
            memory = self._loaded[events] = Memory(self.engine())
            load(memory, self.size(events))
            with known_vectors.remembering(memory.engine.embedder, self.vectors):
                memory.compress()
                memory.index()
        return self._loaded[events]

    def peer(self, job, material=None):
        """A function that gives the peer an input and returns its seconds; or NaN, without --peers.

        The peer stays up so that it can take turns with memfold: a shared machine's speed changes by the minute.
        """
        sources = os.pathsep.join(str(ROOT / folder) for folder in ("schemas", "engine"))
        return self._talking_to(self.peers, ["peers.py", job], material, PYTHONPATH=sources)

    def released_user_with(self, events):
        """Like `peer`, for the release with the same events as `user_with`. Its input is the new events of a run."""
        history = corpus.events(self.user_with(events).row().events)
        stores = self._stores()
        vectors = Path(stores["home"]) / "vectors.npz"
        known_vectors.save(self.vectors, vectors)
        job = {"stores": stores, "events": history, "vectors": str(vectors)}
        return self._talking_to(self.release, ["release.py"], job, PYTHONPATH="")

    def _stores(self):
        return {"home": mkdtemp(dir=self.folder), "database_url": self.postgres.new_database()}

    @contextmanager
    def _talking_to(self, python, arguments, material, **env):
        if not python:
            yield lambda _: math.nan
            return
        command = [python, Path(__file__).with_name(arguments[0]), *arguments[1:]]
        log = Path(mkdtemp(dir=self.folder)) / "peer.log"
        with (
            log.open("w") as errors,
            Popen(command, stdin=PIPE, stdout=PIPE, stderr=errors, env=os.environ | env, text=True) as peer,
        ):

            def ask(given):
                print(json.dumps(given), file=peer.stdin, flush=True)
                if reply := peer.stdout.readline():
                    return float(reply)
                raise SystemExit(f"The peer {' '.join(arguments)} failed:\n{log.read_text()}")

            ask(material)
            yield ask
