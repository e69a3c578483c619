import pytest
from qdrant_client import QdrantClient

from memfold_engine.indexer import rebuild
from memfold_engine.storage.index import Shelf
from memfold_engine.storage.server_index import ServerIndex
from tests.support.engines import Memory, example_chat

ALLERGY = "I am allergic to walnuts and carry an injector."
BY_MEANING = "Which food is dangerous for me?"


def best(recall):
    return recall.notes[0].text


def test_an_event_is_recalled_before_any_run_or_indexing(each_memory):
    each_memory.send([{"text": ALLERGY}, {"text": "My train leaves at six."}])
    assert best(each_memory.recall(BY_MEANING)) == ALLERGY


def test_the_index_finds_by_meaning_what_is_too_old_for_a_scan(each_memory):
    each_memory.say(ALLERGY)
    each_memory.send([{"text": f"Train {number} was late."} for number in range(80)])
    assert ALLERGY in each_memory.recall("walnuts").text
    each_memory.index()
    assert best(each_memory.recall(BY_MEANING)) == ALLERGY


def test_an_event_after_the_last_indexing_is_recalled_with_the_indexed(memory):
    memory.say(ALLERGY)
    memory.index()
    memory.say("Walnuts grow in my aunt's garden.")
    assert len(memory.recall("walnuts").notes) == 2


def test_the_index_holds_the_current_version_and_no_other(each_memory):
    each_memory.send(example_chat(30))
    for budget in (400, 150):
        each_memory.compress(budget)
        each_memory.index()
        version = each_memory.version()
        assert len(each_memory.engine.index.numbers(Shelf(each_memory.row().id, "notes"))) == version.note_count
        recalled = each_memory.recall("half marathon", scope="notes").notes
        assert recalled
        assert {note.text for note in recalled} <= {note.text for note in version.notes}


@pytest.mark.parametrize("indexed", [False, True])
def test_a_recall_keeps_to_its_user_window_and_conversation(each_memory, indexed):
    each_memory.say("I ran in the park.", id="old", time="2024-01-01T10:00:00Z", conversation="a")
    each_memory.say("I ran by the river.", id="new", time="2025-01-01T10:00:00Z", conversation="b")
    Memory(each_memory.engine, tenant="other").say("I ran up a hill.", id="foreign")
    if indexed:
        each_memory.index()

    def sources(**window):
        return {source for note in each_memory.recall("Where did I run?", **window).notes for source in note.sources}

    assert sources() == {"old", "new"}
    assert sources(since="2024-06-01T00:00:00Z") == sources(conversation="b") == {"new"}
    assert sources(until="2025-01-01T10:00:00Z") == {"old"}


def test_a_lost_index_is_rebuilt_from_sql(each_memory):
    each_memory.send(example_chat(10))
    each_memory.compress(100)
    each_memory.index()
    index = each_memory.engine.index
    shelves = [Shelf(each_memory.row().id, kind) for kind in ("passages", "notes")]
    held = [index.numbers(shelf) for shelf in shelves]
    assert all(held)
    index.destroy()
    each_memory.index()
    assert [index.numbers(shelf) for shelf in shelves] == held
    rebuild.reindex(each_memory.engine, lambda done, total: None)
    assert [index.numbers(shelf) for shelf in shelves] == held


def test_a_recall_for_nobody_is_empty(memory):
    assert memory.recall("anything").notes == []


@pytest.mark.filterwarnings("ignore:Payload indexes have no effect", "ignore:Local mode")
def test_the_pipeline_works_through_the_client_adapter(memory, monkeypatch):
    index = ServerIndex(QdrantClient(":memory:"), "memfold", "local")
    monkeypatch.setattr("memfold_engine.engine.Engine.index", index)
    memory.say(ALLERGY, id="allergy")
    memory.send([{"text": f"Train {number} was late."} for number in range(60)])
    memory.compress()
    memory.index()
    assert best(memory.recall(BY_MEANING, scope="events")) == best(memory.recall(BY_MEANING, scope="notes")) == ALLERGY
    memory.erase("allergy")
    assert len(index.numbers(Shelf(memory.row().id, "passages"))) == 60
