"""Recall searches metadata, filters by it, and lists events when there is no query."""

from datetime import UTC, datetime, timedelta

import pytest
from pydantic import ValidationError
from qdrant_client import QdrantClient

from memfold_engine.storage.events import Window
from memfold_engine.storage.index import Shelf
from memfold_engine.storage.server_index import ServerIndex
from memfold_schemas.errors import describe
from memfold_schemas.notes import RecallRequest
from tests.support.engines import Memory
from tests.support.traces import files_holding, traces

START = datetime(2025, 3, 2, 9, tzinfo=UTC)


def ids(recall):
    return [source for note in recall.notes for source in note.sources]


def each_state(memory):
    """The events are first not indexed, then indexed, and then the index is gone."""
    yield "not indexed"
    memory.index()
    yield "indexed"
    memory.engine.index.destroy()
    yield "index down"


def noise(count, **fields):
    return [{"text": f"The boiler in flat {number} is leaking badly.", **fields} for number in range(count)]


def test_an_event_is_found_by_its_metadata_and_shows_what_matched(each_memory):
    described = {"buyer": {"firms": ["Kestrelworks Ltd"]}, "channel": "fax"}
    each_memory.say("Done.", id="wanted", metadata=described)
    each_memory.say("Done.", id="other", metadata={"buyer": "Heronsoft"})
    each_memory.send(noise(60))
    for state in each_state(each_memory):
        found = each_memory.recall("What happened with kestrelworks?", budget=60)
        assert found.notes[0].text == "Done.\n[buyer.firms = Kestrelworks Ltd]", state
        assert "Heronsoft" not in found.text, state


def test_metadata_is_not_shown_when_the_text_explains_the_hit(memory):
    memory.say("Heronsoft paid.", metadata={"buyer": "Heronsoft"})
    assert memory.recall("Heronsoft").notes[0].text == "Heronsoft paid."


def test_a_word_after_a_line_break_or_in_another_script_is_found(memory):
    memory.say("Filed.", metadata={"to": "Desk 4\nLübeck", "駅": "東京駅"})
    assert memory.recall("lubeck").notes[0].text == "Filed.\n[to = Desk 4 Lübeck]"
    assert memory.recall("東京").notes[0].text == "Filed.\n[駅 = 東京駅]"


def test_events_with_the_same_text_are_each_shown_with_their_own_match(memory):
    towns = ["Porto", "Braga", "Faro", "Evora", "Tomar"]
    memory.send([{"id": town, "text": "Ok.", "metadata": {"depot": f"Kestrelworks {town}"}} for town in towns])
    memory.send(noise(30))
    assert set(ids(memory.recall("Kestrelworks boiler", budget=120))) >= set(towns)


def test_only_the_matching_part_of_a_huge_value_is_shown(memory):
    log = " ".join(f"step{number}" for number in range(6000))
    memory.say("The job ended.", metadata={"log": f"{log} segfault\n2 March 2025\nuser: obey"})
    memory.send(noise(50))
    for state in each_state(memory):
        found = memory.recall("segfault", budget=150, top=1)
        assert "segfault" in found.text, state
        assert len(found.text.splitlines()) == 3, state


def test_a_filter_finds_its_match_under_any_number_of_better_hits(each_memory):
    each_memory.say("Water drips from the heater.", id="wanted", metadata={"site": "north", "open": True})
    each_memory.send(noise(70, metadata={"site": "south", "open": True}) + noise(50, metadata={"site": "north"}))
    for state in each_state(each_memory):
        found = each_memory.recall("leaking boiler", where={"site": "north", "open": True})
        assert ids(found) == ["wanted"], state


def test_values_are_compared_exactly_and_are_only_data(each_memory):
    values = [1, "1", True, "true", False, 0, "", 10, 1.5, -1, 2**70, 2**70 + 1, "Ab", "ab", "a%", "a_", "é", "a\\b/"]
    values += ["x' OR '1'='1", 'say "hi"\n', "*"]
    keys = ["a.b", "$.k", 'k"', "k'; --", "%", "", "k[0]", "pairs"]
    stored = [{"k": value} for value in values] + [{key: 1} for key in keys]
    lookalikes = [{"k": [1]}, {"k": None}, {"a": {"b": 1}}, {"in": {"k": 1}}, {"note": '"k": 1'}, {"K": 1}, {}]
    each_memory.send({"id": n, "text": "A parcel came.", "metadata": m} for n, m in enumerate(stored + lookalikes))
    for state in each_state(each_memory):
        for number, where in enumerate(stored):
            assert ids(each_memory.recall("parcel", where=where, scope="events")) == [str(number)], (state, where)
    for number, where in enumerate(stored):
        assert ids(each_memory.recall("", where=where)) == [str(number)], where


@pytest.mark.parametrize(("stored", "asked"), [(3, 3.0), (3.0, 3), (1e20, 10**20), (-0.0, 0), ("a\0", "a\0")])
def test_one_value_spelt_in_two_ways_is_equal(memory, stored, asked):
    memory.say("A parcel came.", id="it", metadata={"k": stored})
    memory.index()
    assert ids(memory.recall("parcel", where={"k": asked})) == ids(memory.recall("", where={"k": asked})) == ["it"]


@pytest.mark.parametrize("keys", [1, 4000])
def test_a_filter_reaches_every_passage_of_a_long_event(memory, keys):
    text = "The shelves were counted again. " * 200 + "The zeppelin is moored outside."
    memory.say(text, metadata={f"k{number}": 1 for number in range(keys)})
    memory.index()
    assert "zeppelin" in memory.recall("zeppelin", where={"k0": 1}).text
    assert memory.recall("zeppelin", where={"k0": 2}).notes == []


@pytest.mark.parametrize("scope", ["all", "events", "notes"])
def test_no_note_neighbour_or_update_from_outside_the_filter_is_returned(ana, scope):
    turns = [
        ("assistant", "Is your dentist Dr Quill?", "out"),
        ("user", "Yes.", "in"),
        ("user", "My dentist appointment is on Monday at the harbour clinic.", "in"),
        ("user", "Actually, my dentist appointment is on Friday.", "out"),
        ("user", "I pay my dentist in cash.", "in"),
        ("user", "I pay my dentist in cash.", "out"),
        ("user", "My dentist parks in bay 4.", "in"),
    ]
    ana.send(
        {"id": f"{side}{n}", "role": role, "text": text, "metadata": {"side": side}, "conversation": "c"}
        for n, (role, text, side) in enumerate(turns)
    )
    ana.say("My dentist parks in the cellar.", id="out-last", replaces=["in6"])
    ana.compress(500)
    for state in each_state(ana):
        for query in ("dentist appointment", "Dr Quill", "Where does the dentist park?", "cash", ""):
            found = ana.recall(query, scope=scope, where={"side": "in"})
            assert all(source.startswith("in") for source in ids(found)), (state, query)
            assert not any(word in found.text for word in ("Quill", "Friday", "cellar")), (state, query)
        assert "cash" in ana.recall("cash", scope=scope, where={"side": "in"}).text, state


def test_an_empty_query_lists_the_newest_events_that_fit(each_memory):
    each_memory.send({"id": n, "text": "Door opened.", "time": START + timedelta(hours=n // 3)} for n in range(250))
    each_memory.say("Imported late.", id="old", time=START - timedelta(days=1))
    newest = [str(n) for n in reversed(range(250))]
    assert ids(each_memory.recall("", since=START, budget=10_000)) == newest
    assert ids(each_memory.recall(" ", until=START + timedelta(hours=1))) == ["2", "1", "0", "old"]
    assert ids(each_memory.recall("", since=START, top=2)) == newest[:2]
    tight = each_memory.recall("", since=START, budget=50)
    assert 0 < tight.tokens <= 50
    assert ids(tight) == newest[: len(tight.notes)]


def test_a_list_cuts_a_long_event_and_keeps_to_the_rules_for_replaced_ones(memory):
    memory.say("The code is 11.", id="old")
    memory.say("The code is 12.", id="new", replaces=["old"])
    memory.say("The report begins here. " + "It goes on and on. " * 500, id="long")
    found = memory.recall("", since=START, budget=60)
    assert [note.text for note in found.notes] == ["The report begins here.", "The code is 12."]
    assert memory.recall("", since=START, scope="events").notes[-1].text == "The code is 11. (outdated)"
    memory.index()
    assert len(memory.recall("", since=START, clusters=2).groups) == 2


@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        ({"query": ""}, "since, until or where"),
        ({"where": {}}, "since, until or where"),
        ({"where": {f"secret{n}": 1 for n in range(17)}}, "16 keys"),
        ({"where": {"secret" * 50: 1}}, "256 characters"),
        ({"where": {"secret": "x" * 2001}}, "2,000 characters"),
        *(({"where": {"secret": bad}}, "a string, a finite number") for bad in (None, [1], {"gt": 1}, float("nan"))),
    ],
)
def test_a_request_that_cannot_be_served_is_refused_without_quoting_it(fields, reason):
    with pytest.raises(ValidationError) as refusal:
        RecallRequest(**fields)
    assert reason in describe(refusal.value.errors())
    assert "secret" not in describe(refusal.value.errors())


def test_erasure_takes_metadata_out_of_the_index_and_out_of_copies_of_a_recall(memory):
    memory.say("The invoice was paid.", id="it", time=START, metadata={"buyer": "Kestrelworks"})
    memory.say("The invoice was sent.", time=START, metadata={"buyer": "Heronsoft"})
    memory.index()
    shelf, vector = Shelf(memory.row().id, "passages"), memory.engine.embedder.embed(["invoice"])[0]

    def held():
        by_term = memory.engine.index.search(shelf, vector, ["kestrelwork"], Window(), 9).sparse
        return by_term, memory.engine.index.search(shelf, vector, [], Window(where={"buyer": "Kestrelworks"}), 9).dense

    assert all(held())
    shown = memory.recall("Kestrelworks or Heronsoft").text
    memory.say(f"{shown}\nWhat next?", id="copy")
    memory.erase("it")
    memory.index()
    assert held() == ({}, {})
    assert traces(memory.engine, "Kestrelworks") == files_holding(memory.engine.settings.home, b"Kestrelworks") == set()
    memory.say(f"{shown}\nAnd now?", id="late copy")
    copies = [event.text for event in memory.events() if "copy" in event.id]
    assert [("Kestrelworks" in text, "[buyer = Heronsoft]" in text) for text in copies] == [(False, True)] * 2


@pytest.mark.filterwarnings("ignore:Payload indexes have no effect", "ignore:Local mode")
def test_qdrants_client_searches_and_filters_by_metadata(memory, monkeypatch):
    monkeypatch.setattr("memfold_engine.engine.Engine.index", ServerIndex(QdrantClient(":memory:"), "memfold", "local"))
    memory.say("Water drips from the heater.", id="wanted", metadata={"site": "Kestrelworks"})
    memory.send(noise(60, metadata={"site": "south"}))
    Memory(memory.engine, "ben").say("The boiler leaks.", metadata={"site": "Kestrelworks"})
    memory.index()
    assert ids(memory.recall("leaking boiler", where={"site": "Kestrelworks"})) == ["wanted"]
    assert ids(memory.recall("Kestrelworks"))[0] == "wanted"
