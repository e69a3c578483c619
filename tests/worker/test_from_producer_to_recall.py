"""The production set-up as real processes: Redis, Celery and Postgres, with the server's embedded index."""

import json
import os
import subprocess
import sys
from pathlib import Path

import httpx
import pytest
from prometheus_client.parser import text_string_to_metric_families

from memfold import Producer
from tests.support.engines import example_chat
from tests.support.processes import Memfold, wait_until


def samples(process):
    families = text_string_to_metric_families(httpx.get(f"{process.url}/metrics", trust_env=False).text)
    return {(s.name, *sorted(s.labels.values())): s.value for family in families for s in family.samples}


def has_stragglers(process):
    """Whether anything is left in its process group."""
    try:
        os.killpg(process.process.pid, 0)
    except ProcessLookupError:
        return False
    return True


def assert_stops_cleanly(process):
    process.process.terminate()
    assert process.process.wait(30) == 0, process.log()
    assert not has_stragglers(process)
    assert all(line.startswith("{") for line in process.log().splitlines()), process.log()
    lines = [json.loads(line) for line in process.log().splitlines()]
    assert [line for line in lines if line["level"] != "info"] == []
    assert lines[-1]["action"].endswith("_stopped")
    assert "noor" not in process.log().lower()


def test_a_worker_notices_the_threshold_and_the_server_recalls_from_the_index(postgres_url, redis_url):
    env = {"MEMFOLD_DATABASE_URL": postgres_url, "MEMFOLD_REDIS_URL": redis_url, "MEMFOLD_TARGET_TOKENS": 800}
    chat = [event | {"user": "noor"} for event in example_chat(80)]
    with Producer(redis_url) as producer:
        producer.send_many(chat)
    with (
        Memfold.worker(env, "--concurrency", 1) as worker,
        Memfold.serve(env) as server,
        httpx.Client(base_url=f"{server.url}/v1/users/noor", trust_env=False, timeout=60) as user,
    ):
        (version,) = wait_until(lambda: user.get("/versions").json()["versions"], 90, "a version")
        assert (version["trigger"], version["events"]) == ("tokens", len(chat))
        assert user.get("/context").json()["tokens"] == version["tokens"] <= 800 < version["source_tokens"]

        wait_until(lambda: samples(server)["memfold_unindexed_users",] == 0, what="the index")
        recalled = user.post("/recall", json={"query": "What is my best parkrun time?"}).json()
        assert "29:40" in recalled["text"]

        of_worker, of_server = samples(worker), samples(server)
        assert of_worker["memfold_events_total", "accepted"] == len(chat)
        assert of_worker["memfold_runs_total", "done", "tokens"] == 1
        assert of_server["memfold_runs_last_hour", "done", "tokens"] == 1
        assert of_server["memfold_index_syncs_total", "done"] >= 1
        assert of_server["memfold_recall_scans_total",] == of_server["memfold_stream_entries",] == 0
        assert {up for (name, *_), up in of_server.items() if name == "memfold_component_up"} == {1}

        run = user.post("/compress", json={"budget": 300, "wait": True}).json()
        assert (run["state"], run["version"]) == ("done", 2)
        assert_stops_cleanly(worker)
        assert_stops_cleanly(server)


@pytest.mark.parametrize(("flags", "named"), [([], "MEMFOLD_REDIS_URL"), (["--roles", "intake,cook"], "--roles")])
def test_a_worker_that_cannot_start_says_why_in_one_line(flags, named):
    ended = subprocess.run(
        [Path(sys.executable).with_name("memfold"), "worker", *flags], capture_output=True, text=True
    )
    assert ended.returncode != 0
    (line,) = ended.stderr.splitlines()
    assert named in line
