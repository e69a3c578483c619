import pytest

from tests.meaning.histories import chatter, compressed, stamped


@pytest.mark.parametrize("budget", [20, 30, 45, 200])
def test_a_pin_is_whole_or_named_though_another_shares_a_sentence_with_it(memory, budget):
    pins = ["The safe opens with 7714. Please remember this.", "My lawyer is Ines Varga. Please remember this."]
    events = stamped([*({"text": text, "pinned": True} for text in pins), *chatter(40)], "bare, at one moment")
    context = compressed(memory, events, budget)
    assert context.omitted.pinned == [str(at) for at, text in enumerate(pins) if text not in context.text]


@pytest.mark.parametrize("run", [True, False])
def test_a_pinned_answer_keeps_its_question(memory, run):
    asked = {"text": "Welcome! Do you have any allergies?", "role": "assistant"}
    memory.send(stamped([asked, {"text": "Shellfish.", "pinned": True}, *chatter(60)], "by role, in a day"))
    if run:
        memory.compress(100)
    for budget in (30, 100):
        context = memory.context(budget)
        assert "any allergies?" in context.text
        assert "Shellfish." in context.text
        assert context.omitted.pinned == []
