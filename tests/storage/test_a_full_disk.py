"""A real disk cannot be filled without a mount, so these tests change the free space that the system reports.

The embedded index writes through memory maps, where a full disk is SIGBUS. So its files must not change at all.
"""

import os

import pytest

from memfold import Producer
from memfold_engine.indexer import sync
from memfold_schemas.errors import Unavailable
from memfold_worker.intake import Intake
from tests.support.apps import client_of
from tests.support.engines import Memory
from tests.support.faults import component, indexed, run_out_leases, say_all
from tests.support.processes import wait_until

PLENTY = 10**12


@pytest.fixture
def leave_free(monkeypatch):
    def leave(size):
        monkeypatch.setattr(os, "statvfs", lambda _: os.statvfs_result((1, 1, PLENTY, size, size, 9, 9, 9, 0, 255)))

    return leave


@pytest.fixture
def memory(memory):
    say_all(memory)
    memory.index()
    return memory


def index_files(engine):
    return {path: hash(path.read_bytes()) for path in (engine.settings.home / "index").rglob("*") if path.is_file()}


def test_writes_are_refused_with_the_reason_and_reads_go_on_until_there_is_room(memory, leave_free):
    events = {"events": [{"text": "My bicycle is green."}]}
    with client_of(memory.engine) as http:
        leave_free(1000)
        for refused in (http.post("/v1/users/ana/events", json=events), http.get("/ready")):
            assert (refused.status_code, "disk" in refused.json()["detail"]) == (503, True)
            assert str(memory.engine.settings.home) not in refused.text
        failing = {c["name"]: c["detail"] for c in http.get("/v1/status").json()["components"] if c["state"] != "ok"}
        assert "disk" in failing["database"] and "disk" in failing["index"]
        assert "Porto" in http.get("/v1/users/ana/context").text
        assert "Porto" in http.post("/v1/users/ana/recall", json={"query": "sister"}).text
        leave_free(PLENTY)
        assert http.post("/v1/users/ana/events", json=events).is_success and http.get("/ready").is_success


def test_the_index_writes_nothing_and_catches_up_when_there_is_room(memory, leave_free):
    memory.say("My bicycle is green.")
    before = index_files(memory.engine)
    leave_free(1000)
    sync.sync_next(memory.engine)
    assert index_files(memory.engine) == before
    assert "green" in memory.recall("bicycle").text
    leave_free(PLENTY)
    run_out_leases(memory.engine)
    memory.index()
    assert (indexed(memory), component(memory.engine, "index").state) == (4, "ok")


def test_a_restart_maps_no_file_and_the_index_is_rebuilt_when_there_is_room(memory, make_engine, leave_free):
    memory.engine.close()
    leave_free(0)
    again = Memory(make_engine())
    with pytest.raises(Unavailable, match="disk"):
        sync.prepare(again.engine)
    assert index_files(again.engine) == {}
    assert "Porto" in again.recall("sister").text
    leave_free(PLENTY)
    again.index()
    assert indexed(again) == 3


@pytest.mark.parametrize("free", [1000, 30_000_000])
def test_an_erasure_without_room_for_a_copy_of_the_index_removes_it(memory, leave_free, free):
    leave_free(free)
    memory.erase(event=memory.events()[0].id)
    assert index_files(memory.engine) == {}
    leave_free(PLENTY)
    memory.index()
    assert indexed(memory) == 2


def test_entries_wait_in_the_stream(make_engine, redis_url, leave_free):
    engine = make_engine(redis_url=redis_url)
    intake = Intake(engine, engine.stream)
    with Producer(redis_url) as producer:
        producer.send_many([{"user": "ana", "text": "My bicycle is green."}])
    leave_free(1000)
    with pytest.raises(Unavailable, match="disk"):
        wait_until(lambda: intake.step() and not engine.stream.length())
    leave_free(PLENTY)
    wait_until(lambda: intake.step() and not engine.stream.length())
    assert len(Memory(engine).events()) == 1
