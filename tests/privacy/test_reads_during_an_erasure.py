"""The embedded set-up rewrites its files for an erasure, and other users read on meanwhile."""

from concurrent.futures import ThreadPoolExecutor

import pytest
import sqlalchemy as sa

from memfold_engine.runtime import metrics
from memfold_engine.storage import edge_rewrite
from memfold_engine.storage.index import Shelf
from tests.support.engines import Memory, example_chat
from tests.support.faults import indexed


@pytest.fixture
def ben(memory):
    ben = Memory(memory.engine, "ben")
    ben.send(example_chat(12))
    ben.say("My bicycle is green.")
    memory.say("I take Quetiapine for my insomnia.")
    memory.index()
    return ben


def in_another_thread(read):
    pool = ThreadPoolExecutor(1)
    try:
        return pool.submit(read).result(30)
    finally:
        pool.shutdown(wait=False)


def copies(engine):
    return {path.name for path in (engine.settings.home / "index").iterdir()} - {"name", "shard"}


def test_another_user_gets_the_same_answers_from_the_index_while_both_stores_are_rewritten(memory, ben, monkeypatch):
    def read():
        return ben.context().text, ben.recall("What colour is my bike?", dry_run=True).text

    def rewrite(*arguments):
        real(*arguments)
        meanwhile.append(in_another_thread(read))

    def after_a_statement(_connection, _cursor, statement, *_):
        if statement == "VACUUM":
            meanwhile.append(in_another_thread(read))

    real, meanwhile, before = edge_rewrite.rewrite, [], read()
    scans = metrics.RECALL_SCANS.collect()[0].samples[0].value
    monkeypatch.setattr(edge_rewrite, "rewrite", rewrite)
    with memory.engine.database.read() as connection:
        sa.event.listen(connection.engine, "after_cursor_execute", after_a_statement)

    memory.erase()

    assert [*meanwhile, read()] == [before] * 3
    assert metrics.RECALL_SCANS.collect()[0].samples[0].value == scans
    assert copies(memory.engine) == set()


def test_each_later_erasure_removes_the_files_of_its_points_too(memory, ben):
    def segments():
        return set(memory.engine.settings.home.glob("index/shard/segments/*"))

    memory.erase()
    rewritten = segments()
    newest = ben.say("My canoe is red.")
    ben.index()
    ben.erase(event=newest)
    ben.erase(event=ben.events()[0].id)
    assert segments().isdisjoint(rewritten)
    assert indexed(ben) == 12

    rewritten, shelf = segments(), Shelf(ben.row().id, "passages")
    ben.erase()
    assert memory.engine.index.numbers(shelf) == set()
    assert all(not any(segment.glob("vector_index-terms/*")) for segment in segments() & rewritten)


def test_the_indexer_finishes_a_rewrite_that_failed(memory, ben, monkeypatch):
    home = memory.engine.settings.home
    segments = set(home.glob("index/shard/segments/*"))
    with monkeypatch.context() as patch:
        patch.setattr(edge_rewrite, "__file__", str(home / "missing.py"))
        memory.erase()
    assert "green" in ben.recall("bicycle").text

    ben.index()

    assert not any(segment.exists() for segment in segments)


def test_a_copy_that_a_crash_left_behind_goes_at_the_next_start(memory, ben, make_engine):
    folder = memory.engine.settings.home / "index"
    memory.engine.close()
    edge_rewrite.rewrite(folder / "shard", folder / "spare-1", "terms")
    assert copies(memory.engine)

    again = Memory(make_engine(), "ben")

    assert indexed(again) == 13
    assert copies(again.engine) == set()
