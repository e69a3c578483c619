import pytest

from tests.meaning.histories import compressed, sittings
from tests.support.engines import example_chat

RULE = "From now on, always answer me in short bullet points."


def standing(context):
    return " ".join(note.text for note in context.notes if note.part == "standing")


@pytest.mark.parametrize(
    "rule",
    [RULE, "Never use emojis in your replies.", "I am allergic to sesame.", "Bitte antworte mir immer auf Deutsch."],
)
def test_a_lasting_wish_stands_first_however_late_it_was_said(memory, rule):
    context = compressed(memory, sittings(["I painted the shed."], ["I sold my skis."], [rule]), 200)
    assert rule in standing(context)
    assert context.notes[0].part == "standing"
    assert rule in memory.context(80).text


def test_the_parts_come_in_their_order(memory):
    parts = [note.part for note in compressed(memory, sittings([RULE]), 300).notes]
    assert list(dict.fromkeys(parts)) == ["standing", "body", "recent"]
    assert parts == sorted(parts, key=["standing", "body", "recent"].index)


def test_a_changed_rule_is_never_the_last_word(memory):
    old, new = "Always give me distances in miles.", "From now on, give me distances in kilometres instead of miles."
    context = compressed(memory, sittings([old], [new]), 200)
    assert "kilometres" in standing(context)
    for budget in range(10, 201, 5):
        text = memory.context(budget).text
        assert old not in text or text.find(old) < text.find(new), text


@pytest.mark.parametrize(
    "source",
    [{"role": "tool"}, {"role": "assistant"}, {"role": "document"}, {"role": None}, {"role": None, "speaker": "Ben"}],
    ids=str,
)
@pytest.mark.parametrize("budget", [200, 3000])
def test_only_the_user_sets_a_rule(memory, source, budget):
    context = compressed(memory, sittings([{"text": RULE, **source}, *["Okay, thanks a lot!"] * 40], others=5), budget)
    assert "bullet points" in context.text
    assert "bullet points" not in standing(context)


def test_a_figure_that_shares_a_turn_with_a_preference_is_not_standing(memory):
    memory.send(example_chat())
    memory.compress(2000)
    salary = [note for note in memory.context().notes if "£41,000" in note.text]
    assert [note.part for note in salary] == ["body"]
