import shutil
from contextlib import contextmanager

import pytest

from memfold_engine.background import Background
from memfold_engine.indexer import holder, rebuild, sync
from memfold_engine.runs import turns
from memfold_schemas.errors import Misconfigured, Unavailable
from tests.support.engines import Memory
from tests.support.faults import TEXTS, ask, component, indexed, noted, run_out_leases, say_all, take_turns
from tests.support.processes import wait_until


@pytest.fixture
def engine(engine_with):
    return engine_with()


@pytest.fixture
def memory(memory):
    say_all(memory)
    memory.compress()
    memory.index()
    return memory


@contextmanager
def indexer(engine):
    threads = Background(engine)
    threads.start_index()
    try:
        yield
    finally:
        threads.stop()


def wait_for_passages(memory, count):
    def holds_them():
        try:
            return indexed(memory) == count
        except (AssertionError, Unavailable):
            return False

    with indexer(memory.engine):
        wait_until(holds_them, what="the index to equal SQL")


def test_while_the_index_fails_the_version_is_served_whole_and_then_it_catches_up(memory, monkeypatch):
    def down(*_):
        raise Unavailable("The index is down.")

    memory.say("My bicycle is green.")
    with monkeypatch.context() as patch:
        patch.setattr(memory.engine.index, "upsert", down)
        memory.compress()
        sync.sync_next(memory.engine)
        assert component(memory.engine, "index").state == "failing"
        assert [note.text for note in memory.context().notes] == [*TEXTS, "My bicycle is green."]
        assert all("green" in memory.recall("bicycle", scope=scope).text for scope in ("notes", "events"))
    wait_for_passages(memory, 4)
    assert component(memory.engine, "index").state == "ok"


def test_while_the_embedder_fails_the_old_version_is_served_whole(memory, embedder):
    embedder.status = lambda _: 503
    memory.say("My bicycle is green.")
    turns.take_turn(memory.engine, ask(memory))
    sync.sync_next(memory.engine)
    assert (memory.context().version, noted(memory)) == (1, TEXTS)
    assert "green" in memory.context().text and "green" in memory.recall("bicycle").text
    embedder.status = lambda _: 200
    assert take_turns(memory).version == 2
    wait_for_passages(memory, 4)


def test_a_commit_that_fails_halfway_leaves_the_old_version(memory, monkeypatch):
    memory.say("My bicycle is green.")
    with monkeypatch.context() as patch:
        patch.setattr("memfold_engine.storage.outbox.add", lambda *_: 1 / 0)
        turns.take_turn(memory.engine, ask(memory))
    assert (len(memory.versions()), noted(memory), memory.runs()[0].version) == (1, TEXTS, None)
    assert take_turns(memory).version == 2


@pytest.mark.parametrize("harm", ["lost", "stale", "garbled", "emptied"])
def test_a_harmed_index_repairs_itself(memory, engine_with, tmp_path, harm):
    folder = memory.engine.settings.home / "index"
    if harm == "stale":
        memory.engine.close()
        shutil.copytree(folder, tmp_path / "copy")
    memory.say("My bicycle is green.")
    memory.index()
    memory.engine.close()
    if harm in ("lost", "stale"):
        shutil.rmtree(folder)
    if harm == "stale":
        (tmp_path / "copy").rename(folder)
    if harm in ("garbled", "emptied"):
        for file in filter(lambda path: path.is_file(), (folder / "shard").rglob("*")):
            file.write_bytes(b"garbage" if harm == "garbled" else b"")
    wait_for_passages(Memory(engine_with()), 4)


def test_a_second_server_with_an_index_of_its_own_is_refused_until_the_first_stops(memory, engine_with, tmp_path):
    second = Memory(engine_with(home=tmp_path / "second"))
    second.say("My bicycle is green.")
    for start in (sync.prepare, lambda engine: rebuild.reindex(engine, print)):
        with pytest.raises(Misconfigured, match="MEMFOLD_QDRANT_URL"):
            start(second.engine)
    assert not sync.sync_next(second.engine)
    wait_for_passages(memory, 4)
    second.index()
    assert indexed(second) == 4


def test_a_server_that_lost_the_index_while_paused_recalls_from_sql(memory, engine_with, tmp_path):
    second = Memory(engine_with(home=tmp_path / "second"))
    run_out_leases(memory.engine)
    second.say("My bicycle is green.")
    second.index()
    with pytest.raises(Misconfigured):
        holder.keep_holding(memory.engine)
    assert "green" in memory.recall("bicycle", scope="events").text
    assert component(memory.engine, "index").state == "failing"
