import pytest
import sqlalchemy as sa

from memfold_engine.reads import versions
from memfold_engine.runs import leases, turns
from memfold_engine.storage.tables import notes
from memfold_schemas.errors import NotFound
from tests.support.engines import Memory, example_chat


def stored_notes(memory):
    with memory.engine.database.read() as connection:
        return connection.scalar(sa.select(sa.func.count()).select_from(notes))


def texts(listed):
    return [note.text for note in listed]


def test_a_version_shares_its_parents_notes_and_the_diff_says_what_is_new(each_memory):
    for text in ("I keep bees.", "My train is at six."):
        each_memory.say(text)
        each_memory.compress()
    assert [(v.version, v.parent, v.note_count) for v in each_memory.versions()] == [(2, 1, 2), (1, None, 1)]
    assert stored_notes(each_memory) == 2
    forward = versions.diff(each_memory.engine, each_memory.owner, None, None)
    assert (texts(forward.added), forward.removed, forward.unchanged) == (["My train is at six."], [], 1)
    assert versions.diff(each_memory.engine, each_memory.owner, 2, 1).removed == forward.added


def test_a_run_that_changes_nothing_makes_no_version(each_memory):
    each_memory.send(example_chat(20))
    assert [each_memory.compress(300).version for _ in range(3)] == [1, 1, 1]


def test_a_rollback_is_a_new_version_that_copies_the_old(each_memory):
    each_memory.send(example_chat(20))
    each_memory.compress(600)
    before = each_memory.context()
    each_memory.compress(100)
    copy = each_memory.roll_back(1)
    assert (copy.version, copy.parent, copy.trigger) == (3, 1, "rollback")
    assert each_memory.context() == before.model_copy(update={"version": 3})


@pytest.mark.parametrize("release", [lambda memory: memory.say("One more thing."), Memory.compress])
def test_a_rollback_holds_until_an_event_or_a_request(each_memory, release):
    chat = example_chat(15)
    for batch in (chat[:2], chat[2:]):
        each_memory.send(batch)
        each_memory.compress(150)
    each_memory.roll_back(1)
    each_memory.send(chat[:1])
    assert each_memory.work() == 0
    assert chat[-1]["text"] in each_memory.context(5000).text
    release(each_memory)
    each_memory.work()
    assert each_memory.version().version == 4
    assert each_memory.row().new_events == 0


def test_a_rollback_cancels_the_run_that_is_under_way(each_memory):
    each_memory.say("I keep bees.")
    each_memory.compress()
    user_id, _ = turns.request_run(each_memory.engine, each_memory.owner, 50)
    lease = leases.acquire(each_memory.engine, user_id)
    each_memory.roll_back(1)
    with pytest.raises(leases.LeaseLost), lease.write():
        pass
    assert (each_memory.runs()[0].state, each_memory.runs()[0].error) == ("failed", "Cancelled by a rollback.")


def test_old_versions_go_with_the_notes_that_only_they_held(make_engine, database_url):
    memory = Memory(make_engine(database_url=database_url, keep_versions=2))
    memory.send(example_chat(12))
    memory.compress(300)
    first = memory.version().notes
    memory.compress(60)
    memory.roll_back(1)
    assert memory.version().notes == first
    memory.roll_back(3)
    assert [version.version for version in memory.versions()] == [4, 3]
    assert stored_notes(memory) == len(first)
    with pytest.raises(NotFound, match="no version 1"):
        memory.roll_back(1)


def test_the_diff_after_a_rollback_is_against_the_version_that_it_copies(each_memory):
    for text in ("I keep bees.", "My train is at six."):
        each_memory.say(text)
        each_memory.compress()
    each_memory.roll_back(1)
    default = versions.diff(each_memory.engine, each_memory.owner, None, None)
    assert (default.before, default.after, default.added, default.removed, default.unchanged) == (1, 3, [], [], 1)
    assert texts(versions.diff(each_memory.engine, each_memory.owner, 2, None).removed) == ["My train is at six."]


def test_a_diff_says_so_when_the_parent_is_no_longer_kept(make_engine):
    memory = Memory(make_engine(keep_versions=2))
    for text in ("I keep bees.", "My train is at six."):
        memory.say(text)
        memory.compress()
    memory.roll_back(1)
    with pytest.raises(NotFound, match="parent of version 3 is version 1, which is no longer kept"):
        versions.diff(memory.engine, memory.owner, None, None)
