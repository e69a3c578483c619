"""A run of memfold 0.1.0, timed in that release's own environment. It takes input as `peers.py` does."""

import json
import sys
import time

import known_vectors
import sklearn.cluster  # noqa: F401 - only libraries that are loaded can be limited.
from memfold_engine.process import tune_interpreter
from memfold_engine.throwaway import run_now
from memfold_engine.wiring import Engine
from threadpoolctl import threadpool_limits

from memfold_engine import ingest
from memfold_engine.settings import load_settings
from memfold_engine.storage.users import Owner
from memfold_schemas.events import PostedEvent


def seconds_of_a_run(engine, events):
    owner = Owner("default", "ana")
    for start in range(0, len(events), 5000):
        ingest.add_events(engine, owner, [PostedEvent(**event) for event in events[start : start + 5000]], False)
    started = time.perf_counter()
    run_now(engine, owner, None)
    return time.perf_counter() - started


def main():
    threadpool_limits(1)
    tune_interpreter()
    replies, sys.stdout = sys.stdout, sys.stderr
    job = json.loads(input())
    engine = Engine(load_settings(**job["stores"]))
    engine.database.migrate()
    with known_vectors.remembering(engine.embedder, known_vectors.read(job["vectors"])):
        seconds_of_a_run(engine, job["events"])
    print(0, file=replies, flush=True)
    for events in map(json.loads, sys.stdin):
        print(seconds_of_a_run(engine, events), file=replies, flush=True)


if __name__ == "__main__":
    main()
