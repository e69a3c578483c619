from concurrent.futures import ThreadPoolExecutor

import pytest

from memfold import Producer
from memfold_engine.background import Background
from memfold_engine.indexer import sync
from memfold_engine.runs import turns
from memfold_engine.storage import events
from memfold_worker.intake import Intake
from tests.support.engines import Memory
from tests.support.faults import TEXTS, ask, indexed, noted, say_all
from tests.support.processes import wait_until


@pytest.fixture
def engine(engine_with):
    return engine_with()


def trains(count):
    return [{"id": f"t{number}", "text": f"Train {number} was late."} for number in range(count)]


@pytest.fixture
def working():
    """Starts an engine's run threads."""
    started = []

    def start(engine):
        started.append(Background(engine))
        started[-1].start_runs()
        return Memory(engine)

    yield start
    for threads in started:
        threads.stop()


def test_a_bulk_import_and_then_silence_still_reaches_the_target(engine_with, working, monkeypatch):
    monkeypatch.setattr(turns, "_TURN_EVENTS", 60)
    memory = working(engine_with(target_tokens=200))
    memory.send(trains(200))
    wait_until(memory.versions, 90)
    assert memory.version().events == 200
    assert memory.context().tokens <= 200


def test_three_events_and_then_silence_are_recalled_at_once_and_folded_in_later(engine_with, working):
    memory = Memory(engine_with(trigger_idle_seconds=0.3))
    say_all(memory)
    assert "peanuts" in memory.recall("allergic").text
    working(memory.engine)
    wait_until(memory.versions)
    assert noted(memory) == TEXTS


def test_another_users_run_and_indexing_wait_for_one_step_of_an_import(memory, monkeypatch):
    monkeypatch.setattr(turns, "_TURN_EVENTS", 50)
    other = Memory(memory.engine, "ben")
    memory.send(trains(3000))
    other.say("Hello")
    ask(other)
    sync.prepare(memory.engine)
    threads = Background(memory.engine)
    for _ in range(2):
        threads._run_next()
    for _ in range(2):
        sync.sync_next(memory.engine)
    assert (noted(other), indexed(other)) == (["Hello"], 1)
    assert (memory.runs()[0].events_done, memory.row().version) == (50, None)
    assert memory.row().indexed_seq < 3000


def test_one_id_from_both_ways_in_at_once_is_one_event(engine_with, redis_url):
    memory = Memory(engine_with(redis_url=redis_url))
    with Producer(redis_url) as producer:
        producer.send_many(event | {"user": "ana"} for event in trains(50) * 2)
    intake = Intake(memory.engine, memory.engine.stream)
    with ThreadPoolExecutor() as pool:
        sent = [pool.submit(memory.send, trains(50)[::step]) for step in (1, -1)]
        wait_until(lambda: intake.step() and not memory.engine.stream.length())
    assert [future.result().conflicts for future in sent] == [[], []]
    with memory.engine.database.read() as connection:
        assert events.existing(connection, memory.row().id, 0, 1000) == list(range(1, 51))


def test_odd_bytes_go_through_a_run_and_the_index(memory):
    odd = ["A NUL \0 here", "Half an emoji \ud83d here", "Stop <|endoftext|> go on"]
    memory.send({"text": text, "metadata": {"score": float("nan"), "a\0": "\udc00"}} for text in odd)
    assert memory.compress().error is None
    memory.index()
    assert noted(memory) == ["A NUL \ufffd here", "Half an emoji \ufffd here", odd[2]]
    assert indexed(memory) == 3


def test_old_runs_and_versions_are_pruned_and_events_are_not(engine_with):
    memory = Memory(engine_with(keep_versions=2))
    for number in range(4):
        memory.say(f"Train {number} was late.")
        memory.compress()
    assert [run.version for run in memory.runs()] == [version.version for version in memory.versions()] == [4, 3]
    assert len(memory.events()) == 4
