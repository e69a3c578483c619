import json

import pytest
import redis

from memfold_engine.ingest import stream_entries
from memfold_engine.runs import turns
from memfold_engine.text.claims import claim_of
from memfold_schemas.events import STREAM
from tests.support.chats import errands
from tests.support.engines import Memory, example_chat
from tests.support.llm import ScriptedLlm, fact, facts, lines_of
from tests.support.processes import free_port
from tests.support.traces import rows, stray_points, traces

WHEN = {"time": "2025-03-02T09:30:00Z", "speaker": "Ana", "role": "user"}
SECRET = {"id": "secret", "text": "I take Quetiapine for my insomnia.", "conversation": "clinic", **WHEN}
OTHER = {"id": "other", "text": "I keep four beehives in Sintra.", "conversation": "garden", **WHEN}


def queue(memory, *payloads):
    """Add entries to the stream, and return all that it holds, as intake would have them in hand."""
    with redis.Redis.from_url(memory.engine.settings.redis_url) as client:
        for payload in payloads:
            client.xadd(STREAM, {"event": payload if isinstance(payload, str) else json.dumps(payload)})
    return stream_entries.parse_entries(memory.engine, list(memory.engine.stream.everything()))


def test_an_erased_user_is_left_in_no_table_index_or_queue_and_others_are_unchanged(ana):
    engine, ben = ana.engine, Memory(ana.engine, "ben")
    ana.send([*example_chat(147), SECRET])
    ben.send([OTHER])
    for memory in (ana, ben):
        memory.compress(300)
    ana.index()
    ana.recall("insomnia")
    engine.query_log.flush()
    broken = ({"user": "ana", "text": "Quetiapine", "time": "soon"}, '{"user": "ana", "text": "Quetiapine')
    stream_entries.deliver(engine, queue(ana, *broken, {"user_id": "ana", "text": "Quetiapine"}, {"user": "ben"}))
    queue(ana, {"user": "ana", "text": "More Quetiapine."})
    user_id, before = ana.row().id, (ben.context(), ben.recall("beehives"))

    ana.erase()

    assert traces(engine, "Quetiapine", '"ana"') == set()
    assert traces(engine, str(user_id)) == {"outbox.user_id"}
    assert stray_points(engine, user_id) == set()
    assert len(rows(engine)["dead_letters"]) == engine.stream.length() == 1
    assert (ben.context(), ben.recall("beehives")) == before
    assert ana.send([SECRET]).erased == 1
    ana.index()
    assert ana.row() is None
    assert traces(engine, str(user_id)) == set()


@pytest.mark.parametrize("target", [{"event": "secret"}, {"conversation": "clinic"}])
def test_what_is_erased_under_a_run_survives_neither_it_nor_rollback_nor_redelivery(ana, monkeypatch, target):
    ana.send([SECRET, OTHER])
    ana.compress()
    ana.index()
    ana.recall("Quetiapine")
    ana.engine.query_log.flush()
    ana.say("I cycle to work.")
    fold = turns.fold

    def erase_then_fold(*arguments):
        monkeypatch.setattr(turns, "fold", fold)
        ana.erase(**target)
        assert stray_points(ana.engine, ana.row().id) == set()
        return fold(*arguments)

    monkeypatch.setattr(turns, "fold", erase_then_fold)
    ana.compress()
    ana.work()
    ana.roll_back(1)
    assert ana.send([SECRET]).erased == 1
    stream_entries.deliver(ana.engine, held := queue(ana, SECRET | {"user": "ana"}))
    ana.engine.stream.settle([parsed.entry.id for parsed in held])

    assert traces(ana.engine, "Quetiapine", "insomnia") == set()
    assert rows(ana.engine)["queries"] == []
    assert "beehives" in ana.version(1).notes[0].text
    assert "Quetiapine" not in ana.context().text + ana.recall("Quetiapine").text


def test_entries_that_intake_holds_during_an_erasure_are_dropped_even_without_an_id(ana):
    held = queue(ana, {"user": "ana", "text": "Quetiapine"}, {"user": "ana", "text": "Quetiapine", "time": "soon"})
    ana.erase()
    stream_entries.deliver(ana.engine, held)
    stream_entries.set_aside(ana.engine, held[0], "It crashed.")
    assert traces(ana.engine, "Quetiapine") == set()


def test_a_stored_entry_without_an_id_is_known_when_it_is_redelivered(ana):
    stream_entries.deliver(ana.engine, held := queue(ana, {"user": "ana", "text": "Quetiapine"}))
    ana.engine.stream.settle([held[0].entry.id])
    ana.erase(event=ana.events()[0].id)
    stream_entries.deliver(ana.engine, held)
    assert traces(ana.engine, "Quetiapine") == set()


def test_erasing_an_event_reaches_the_dead_letter_that_conflicted_with_it(ana):
    ana.send([SECRET])
    stream_entries.deliver(ana.engine, queue(ana, {"user": "ana", "id": "secret", "text": "Quetiapine, twice a day."}))
    assert "dead_letters.payload" in traces(ana.engine, "Quetiapine")
    ana.erase(event="secret")
    assert traces(ana.engine, "Quetiapine") == set()


def test_the_other_digests_survive_in_an_old_version(ana):
    ana.send([*errands(0, 0), *errands(12, 1), {"text": "Hello.", "time": "2027-01-01T00:00:00Z"}])
    ana.compress(200)
    digests = [note for note in ana.version().notes if note.kind == "digest"]
    erased = digests[0].sources[0]
    others = {note.text for note in digests if erased not in note.sources}
    ana.erase(event=erased)
    left = ana.version(1).notes
    assert [note for note in left if erased in note.sources] == []
    assert set() < others <= {note.text for note in left}


def test_an_erased_question_leaves_the_note_of_its_answer(ana):
    asked = {"id": "asked", "text": "Do you still take Quetiapine?", "role": "assistant", "conversation": "clinic"}
    ana.send([*example_chat(40), asked, {"text": "Yes.", "role": "user", "conversation": "clinic", "importance": 1}])
    ana.compress(300)
    assert "notes.text" in traces(ana.engine, "Quetiapine")
    ana.erase(event="asked")
    ana.work()
    assert traces(ana.engine, "Quetiapine") == set()


def test_a_fact_told_twice_is_noted_again_from_the_telling_that_remains(ana):
    told = [SECRET | {"id": name, "importance": 1} for name in ("first", "second")]
    ana.send([*example_chat(40), *told])
    ana.compress(300)
    ana.erase(event="second")
    ana.work()
    assert [note.sources for note in ana.version().notes if "Quetiapine" in note.text] == [("first",)]


def test_erasure_reaches_what_the_llm_wrote(database_url, make_engine):
    def script(request):
        found = {text: number for number, _, text in lines_of(request)}
        if SECRET["text"] not in found:
            return facts()
        # The second cites a line that does not say it, where no erasure would look.
        sources = found[SECRET["text"]], min(number for number in found.values() if number != found[SECRET["text"]])
        return facts(
            *(
                fact(f"takes Quetiapine for insomnia, {how}", source)
                for source, how in zip(sources, ("nightly", "at night"), strict=True)
            )
        )

    with ScriptedLlm(script) as llm:
        ana = Memory(make_engine(database_url=database_url, llm_url=llm.url, keep_recent=0))
        nights = [{**SECRET, "id": f"n{hour}", "text": f"My insomnia woke me at {hour} am."} for hour in range(1, 6)]
        ana.send([*example_chat(30), *nights, SECRET])
        ana.compress(300)
        assert "summaries.text" in traces(ana.engine, "Quetiapine")
        ana.erase(event="secret")
        llm.requests.clear()
        ana.work()
    assert traces(ana.engine, "Quetiapine") == set()
    assert "Quetiapine" not in str(llm.requests)


def test_a_topic_loses_the_label_that_an_erased_event_gave_it(ana):
    doses = [{**SECRET, "id": f"d{mg}", "text": f"My Quetiapine dose is {mg} mg."} for mg in range(25, 325, 25)]
    ana.send([*example_chat(60), *doses])
    ana.compress(400)
    assert "topics.label" in traces(ana.engine, "Quetiapine")
    ana.erase(conversation="clinic")
    assert traces(ana.engine, "Quetiapine") == set()


@pytest.mark.parametrize("target", [{"event": "secret"}, {}], ids=["event", "user"])
def test_an_echo_of_the_context_loses_the_erased_words_whenever_it_arrives(ana, target):
    ana.send([SECRET, OTHER])
    ana.compress()
    shown = ana.context().text
    before = [{"id": "bare", "text": shown}, {"id": "framed", "text": f"{shown}\nWhat shall I cook?"}]
    ana.send(before)
    ana.erase(**target)
    assert ana.send(before).erased == 2
    late = [{"id": "late", "text": f"{shown}\nAnd for dessert?"}]
    assert (ana.send(late).accepted, ana.send(late).duplicates) == (1, 1)
    assert traces(ana.engine, "Quetiapine") == set()
    assert ("What shall I cook?" in ana.context().text) == bool(target)
    assert ana.row().events == len(ana.events())
    ana.erase(event="late")
    assert ana.send(late).erased == 1


@pytest.mark.parametrize("setting", ["embedding_url", "qdrant_url"])
def test_erasing_needs_neither_the_embedder_nor_the_index(make_engine, setting):
    ana = Memory(make_engine())
    ana.send([SECRET, OTHER])
    ana.compress()
    ana.index()
    ana.engine.close()
    ana.engine = make_engine(**{setting: f"http://127.0.0.1:{free_port()}/v1"})
    ana.erase(event="secret")
    assert traces(ana.engine, "Quetiapine") == set()
    ana.engine.close()
    ana.engine = make_engine()
    if setting == "qdrant_url":
        ana.index()
    assert stray_points(ana.engine, ana.row().id) == set()


def test_erasure_empties_the_caches_that_hold_text(memory):
    memory.send([SECRET, OTHER])
    shown = memory.context(), claim_of(SECRET["text"])
    Memory(memory.engine, "ben").erase()
    assert memory.context() is not shown[0]
    assert claim_of(SECRET["text"]) is not shown[1]
