import json
import subprocess
import sys
from pathlib import Path

import pytest
import redis

from tests.support.processes import Memfold, wait_until
from tests.support.servers import Redis

EXAMPLE = Path(__file__).parents[2] / "examples" / "producer.py"


@pytest.fixture
def stream(postgres_url, monkeypatch):
    """A Redis of the test's own, with a server and a worker on it."""
    with Redis() as stream:
        env = {"MEMFOLD_DATABASE_URL": postgres_url, "MEMFOLD_REDIS_URL": stream.url}
        with Memfold.serve(env) as server, Memfold.worker(env):
            monkeypatch.setenv("MEMFOLD_URL", server.url)
            monkeypatch.setenv("MEMFOLD_REDIS_URL", stream.url)
            yield stream


def test_the_example_script_reads_back_what_it_sent(stream):
    assert "Lisbon" in subprocess.check_output([sys.executable, EXAMPLE], text=True)


def test_an_operator_clears_dead_letters_and_sees_redis_fail(memfold, stream):
    def letters():
        return [letter["id"] for letter in json.loads(memfold("dead-letters", "list", "--json").out)["dead_letters"]]

    with redis.Redis.from_url(stream.url) as client:
        client.xadd("memfold:events", {"event": '{"user": "ana", "txt": "Hello"}'})
        client.xadd("memfold:events", {"event": "not JSON"})
    wait_until(lambda: len(letters()) == 2)
    first, second = letters()
    assert "txt" in memfold("dead-letters", "list").out
    assert memfold("dead-letters", "replay", first).code == 1
    assert "Stored 1;" in memfold("dead-letters", "replay", first, "--event", '{"user": "ana", "text": "Hello"}').err
    assert memfold("dead-letters", "discard", second, "--yes").code == 0
    assert letters() == []

    stream.kill()
    status = memfold("status")
    stream.start()
    assert status.code == 1
    assert "redis" in status.err.lower()
