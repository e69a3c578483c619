import json

import pytest
import redis

from memfold_engine.storage.stream import GROUP
from memfold_schemas.events import STREAM
from memfold_worker import tasks
from memfold_worker.intake import Intake
from tests.support.engines import Memory
from tests.support.faults import ask
from tests.support.processes import Memfold, wait_until
from tests.support.servers import Redis


@pytest.fixture
def engine(engine_with):
    return engine_with()


def fill(client):
    """Leave Redis well over its limit, as lowering the limit or a large last write does."""
    padded = {"user": "ana", "text": "Hello", "metadata": {"padding": "x" * 4000}}
    empty = client.info("memory")["used_memory"]
    with client.pipeline(transaction=False) as pipeline:
        for _ in range(600):
            pipeline.xadd(STREAM, {"event": json.dumps(padded)})
        pipeline.execute()
    client.config_set("maxmemory", empty + 1_500_000)
    with pytest.raises(redis.OutOfMemoryError):
        client.xadd(STREAM, {"event": "{}"})


@pytest.fixture
def own_redis():
    with Redis() as server, redis.Redis.from_url(server.url) as client:
        yield server.url, client


@pytest.mark.parametrize("group_exists", [True, False])
def test_a_full_redis_is_drained(engine_with, own_redis, group_exists):
    url, client = own_redis
    engine = engine_with(redis_url=url)
    if group_exists:
        engine.stream.join()
    fill(client)
    intake = Intake(engine, engine.stream)
    wait_until(lambda: intake.step() and not client.xlen(STREAM))
    client.xadd(STREAM, {"event": json.dumps({"user": "ana", "text": "Room again"})})
    wait_until(lambda: intake.step() and not client.xlen(STREAM))
    assert (Memory(engine).row().events, client.xpending(STREAM, GROUP)["pending"]) == (601, 0)


def test_a_worker_that_starts_on_a_full_redis_drains_it_and_runs(memory, own_redis, postgres_url, embedder):
    url, client = own_redis
    fill(client)
    env = {"MEMFOLD_DATABASE_URL": postgres_url, "MEMFOLD_REDIS_URL": url, "MEMFOLD_EMBEDDING_URL": embedder.url}
    with Memfold.worker(env, "--concurrency", 1):
        assert wait_until(memory.versions, 120, "a version")[0].events == 600


def test_without_a_worker_for_runs_messages_do_not_pile_up(engine_with, redis_url, monkeypatch):
    engine = engine_with(redis_url=redis_url)
    monkeypatch.setattr(tasks, "_engine", lambda _: engine)
    monkeypatch.setattr(tasks, "_MOST_QUEUED", 3)
    with tasks.make_app(engine.settings) as app:
        beat = tasks.Beat(app)
        for _ in range(5):
            beat.apply_entry(beat.schedule["sweep"])
        assert engine.stream.queued(tasks.QUEUE) == 1
        for number in range(5):
            tasks.dispatch(app, engine, [ask(Memory(engine, f"user-{number}"))])
        assert engine.stream.queued(tasks.QUEUE) == 3
