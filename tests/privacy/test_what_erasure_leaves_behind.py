"""An index that missed an erasure, and a SQLite file that may still hold deleted bytes."""

import pytest
import sqlalchemy as sa

from memfold_engine.indexer import holder
from memfold_engine.indexer.audit import Audit
from memfold_schemas.errors import Unavailable
from tests.support.engines import Memory
from tests.support.traces import files_holding, stray_points


def test_the_audit_removes_the_points_of_a_user_who_was_erased_through_another_server(
    make_engine, postgres_url, tmp_path
):
    def server(name):
        return make_engine(database_url=postgres_url, home=tmp_path / name)

    def stop(engine):
        holder.let_go(engine)
        engine.close()

    first, names = server("first"), ("ana", "ben", "cleo")
    for name in names:
        Memory(first, name).say("I take Quetiapine for my insomnia.")
        Memory(first, name).compress()
    Memory(first).index()
    gone = [Memory(first, name).row().id for name in ("ana", "cleo")]
    stop(first)
    second = server("second")
    for name in ("ana", "cleo"):
        Memory(second, name).erase()
    Memory(second).index()
    stop(second)

    first = server("first")
    Memory(first).index()
    audit = Audit(first)
    for _ in names:
        audit.step()
    Memory(first).index()

    assert [stray_points(first, user_id) for user_id in gone] == [set(), set()]
    assert "Quetiapine" in Memory(first, "ben").recall("insomnia").text


@pytest.fixture
def rewrites():
    """Each time that SQLite is asked to rewrite its file."""
    seen = []

    def note(_connection, _cursor, statement, *_):
        if statement == "VACUUM":
            seen.append(statement)

    sa.event.listen(sa.Engine, "before_cursor_execute", note)
    yield seen
    sa.event.remove(sa.Engine, "before_cursor_execute", note)


def test_erasing_what_is_not_there_does_not_rewrite_sqlite(memory, rewrites):
    memory.say("I keep bees.", id="bees")
    memory.erase(event="wasps")
    memory.erase(conversation="hornets")
    Memory(memory.engine, "nobody").erase()
    assert len(rewrites) == 0
    for _ in range(2):
        memory.erase(event="bees")
    assert len(rewrites) == 1


def test_any_later_erasure_finishes_one_that_stopped_before_the_rewrite(make_engine, monkeypatch, rewrites):
    def stopped():
        raise Unavailable("The disk is full.")

    ana = Memory(make_engine())
    ana.say("I take Quetiapine.")
    with monkeypatch.context() as patch, pytest.raises(Unavailable):
        patch.setattr(ana.engine.database, "scrub", stopped)
        ana.erase()
    assert files_holding(ana.engine.settings.home, b"Quetiapine")
    for _ in range(2):
        Memory(ana.engine, "nobody").erase()
    assert len(rewrites) == 1
    assert files_holding(ana.engine.settings.home, b"Quetiapine") == set()
