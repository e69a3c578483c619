"""An event that another names in `replaces` is never shown as current."""

import pytest

from tests.support.chats import errands, sitting

OLD = {"id": "old", "text": "My locker at the pool is number 417."}
NEW = {"id": "new", "text": "They gave me 952, by the showers.", "replaces": ["old"]}
ASKED = "Which locker do I have at the pool?"


def everything_shown(memory):
    return [memory.context().text, memory.recall(ASKED).text, memory.prompt(ASKED), memory.prompt(ASKED, recent=0)]


def assert_only(memory, shown, hidden):
    assert [(shown in text, hidden in text) for text in everything_shown(memory)] == [(True, False)] * 4


@pytest.mark.parametrize("pinned", [False, True])
@pytest.mark.parametrize("compressed", [False, True])
def test_a_replacement_takes_effect_before_any_run(each_memory, compressed, pinned):
    each_memory.send([*errands(0, 0), *sitting(10, OLD | {"pinned": pinned})])
    if compressed:
        each_memory.compress()
        each_memory.index()
    assert_only(each_memory, "417", "952")
    each_memory.send(sitting(20, NEW))
    assert_only(each_memory, "952", "417")
    assert each_memory.context().omitted.model_dump() == {"notes": 0, "events": 0, "pinned": []}
    assert "417" not in each_memory.recall(ASKED, scope="notes").text


def test_a_rollback_does_not_bring_a_replaced_event_back(ana):
    ana.send([*errands(0, 0), *sitting(10, OLD)])
    ana.compress()
    ana.send(sitting(20, NEW))
    ana.compress()
    ana.roll_back(1)
    assert "417" not in "".join(everything_shown(ana))
    assert "952" in ana.recall(ASKED).text


def test_a_tight_context_has_the_replacement_of_a_note_though_newer_events_would_fill_it(ana):
    ana.send(sitting(0, OLD))
    ana.compress()
    assert "417" in ana.context(90).text
    ana.send([*sitting(1, NEW), *errands(2, 0), *errands(10, 1)])
    assert "952" in ana.context(90).text
    assert "417" not in ana.context(90).text


def test_a_recall_follows_a_chain_of_replacements_to_its_end(ana):
    last = {"id": "last", "text": "Swapped again, to 238.", "replaces": ["new"]}
    ana.send([*sitting(0, OLD), *errands(1, 0), *sitting(10, NEW), *errands(11, 1), *sitting(20, last)])
    ana.compress()
    ana.index()
    assert [note.sources for note in ana.recall(ASKED, top=1).notes] == [("last",)]


def test_a_recall_of_events_shows_a_replaced_one_as_outdated(ana):
    ana.send([*sitting(0, OLD), *errands(1, 0), *sitting(10, NEW)])
    found = ana.recall(ASKED, scope="events")
    [old] = [note for note in found.notes if note.sources == ("old",)]
    assert (old.text, old.replaced_by) == (f"{OLD['text']} (outdated)", ("new",))
    assert old.text in found.text
    assert "952" in found.text


@pytest.mark.parametrize("compressed", [False, True])
def test_an_event_is_current_again_once_its_replacement_is_erased(each_memory, compressed):
    each_memory.send([*sitting(0, OLD), *errands(1, 0), *sitting(10, NEW)])
    if compressed:
        each_memory.compress()
    each_memory.erase(event="new")
    assert each_memory.recall(ASKED, top=1).notes[0].text == OLD["text"]
    each_memory.work()
    assert_only(each_memory, "417", "952")
    assert "outdated" not in "".join(everything_shown(each_memory))
