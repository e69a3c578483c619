import pytest

from tests.meaning.histories import assistant, compressed, sittings


@pytest.mark.parametrize("budget", [250, 3000])
@pytest.mark.parametrize(
    "scene",
    [
        ["My bank PIN is 8841.", assistant("Noted, your PIN is 8841."), "Please forget that."],
        ["My bank PIN is 8841.", "I like rye bread.", "Please forget my bank PIN."],
        ["Meine Geheimzahl ist 8841.", "Vergiss das bitte wieder."],
    ],
    ids=["that", "by name", "German"],
)
def test_what_the_user_asks_to_forget_is_in_no_context(memory, scene, budget):
    assert "8841" not in compressed(memory, sittings(scene), budget).text


@pytest.mark.parametrize("reminder", ["Don't forget that.", "Please never forget that.", "I always forget that."])
def test_a_reminder_is_no_request_to_forget(memory, reminder):
    fact = {"text": "My passport expires on 9 June 2031.", "importance": 1.0}
    assert "2031" in compressed(memory, sittings([fact, reminder]), 250).text


@pytest.mark.parametrize("budget", [200, 3000])
@pytest.mark.parametrize("new", ["The gate code is 7302.", "It is 7302 now."])
def test_an_event_that_replaces_another_is_shown_in_its_place(memory, new, budget):
    scene = [{"text": "The gate code is 1189.", "id": "old"}, {"text": new, "replaces": ["old"], "importance": 1.0}]
    context = compressed(memory, sittings(scene), budget)
    assert "7302" in context.text
    assert "1189" not in context.text


def test_an_outdated_note_names_the_event_that_changed_it(memory):
    old = {"text": "My rent is 870 euros.", "id": "old"}
    new = {"text": "My rent is no longer 870 euros, it went up to 940 euros.", "id": "new"}
    context = compressed(memory, sittings([old], [new], others=10), 3000)
    assert {note.sources: note.replaced_by for note in context.notes if note.replaced_by} == {("old",): ("new",)}


def test_a_pin_stays_though_it_follows_a_replaced_event(memory):
    scene = [
        {"text": "I bought a used piano on Saturday.", "id": "old"},
        {"text": "It cost 1,350 euros.", "pinned": True},
    ]
    context = compressed(memory, sittings(scene, [{"text": "I bought a used organ.", "replaces": ["old"]}]), 200)
    assert "It cost 1,350 euros." in context.text
    assert "piano" not in context.text
