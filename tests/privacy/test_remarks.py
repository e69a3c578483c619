"""The remarks that a context adds to a note neither outlast an erasure nor hide an echo."""

import json

import pytest

from tests.support.chats import errands, sitting
from tests.support.engines import Memory
from tests.support.traces import traces

REMARKS = ["(outdated)", "(said 3 times)", "(6+ times, 3 to 9 March)", "(4 times, December 2024 to March 2025)"]
FORMS = {"plain": str, "json": lambda text: json.dumps({"known": text}), "one line": lambda t: " ".join(t.split())}


@pytest.fixture
def ana(make_engine):
    return Memory(make_engine(keep_recent=0))


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
@pytest.mark.parametrize("stop", ["", "."])
def test_an_erased_line_leaves_an_echo_together_with_its_remark(ana, form, stop):
    secret, other = f"I take Quetiapine at night{stop}", "I keep four beehives."
    ana.send(sitting(0, {"id": "secret", "text": secret}, other))
    echoes = [form(f"3 March 2025\nuser: {secret} {remark}\nuser: {other} {remark}") for remark in REMARKS]
    ana.send([{"text": echo} for echo in echoes])
    ana.erase(event="secret")
    ana.send([{"text": echo} for echo in echoes])
    assert traces(ana.engine, "Quetiapine") == set()
    rests = [form(f"3 March 2025\nuser: {other} {remark}") for remark in REMARKS]
    assert sorted(event.text for event in ana.events()) == sorted([other, *rests, *rests])


def test_an_echo_of_a_context_with_remarks_and_a_standing_part_adds_nothing(ana):
    swims = [{"text": "Swam 40 lengths at the lido", "time": f"2025-0{month}-01T08:00:00Z"} for month in range(1, 7)]
    old, new = {"id": "old", "text": "my locker is 417"}, {"text": "my locker is 952", "replaces": ["old"]}
    ana.send([*swims, *errands(0, 0), *sitting(9, old, new), *sitting(20, "Never use emoji in your replies.")])
    ana.compress(220)
    shown, recalled = ana.context(), ana.recall("locker", scope="events")
    assert "(6 times" in shown.text
    assert shown.notes[0].part == "standing"
    assert "(outdated)" in recalled.text
    ana.send([{"text": shown.text}, {"text": recalled.text}])
    assert ana.context().text == shown.text


def test_a_count_of_repeats_goes_when_one_of_them_is_erased(ana):
    swims = [{"id": f"swim-{n}", "text": "Swam 40 lengths.", "time": f"2025-0{n}-01T08:00:00Z"} for n in range(1, 7)]
    ana.send([*swims, *errands(0, 0)])
    ana.compress(200)
    assert "(6 times, January to June)" in ana.context().text
    ana.erase(event="swim-3")
    assert "6 times" not in ana.context().text
    ana.work()
    assert "(5" in ana.context().text


def test_a_note_is_no_longer_outdated_once_what_changed_it_is_erased(ana):
    old = "I live in Porto, in a flat above the Bolhão market."
    change = {"id": "change", "text": "I no longer live in Porto, I moved to Lisbon."}
    ana.send([*sitting(0, {"text": old, "importance": 1}), *errands(1, 0), *sitting(10, change), *errands(12, 1)])
    ana.compress(300)
    assert f"{old} (outdated)" in ana.context().text
    ana.erase(event="change")
    assert old in ana.context().text
    assert "outdated" not in ana.context().text
