import random

from tests.support.engines import example_chat


def test_a_user_with_no_events_has_an_empty_context(each_memory):
    context = each_memory.context()
    assert (context.text, context.tokens, context.version, context.notes) == ("", 0, None, [])


def test_an_event_is_in_the_context_at_once_before_and_after_a_run(each_memory):
    each_memory.say("I moved to Lisbon.", speaker="Ana", time="2025-03-02T09:30:00+01:00")
    assert (each_memory.context().text, each_memory.context().version) == (
        "2 March 2025\nAna: I moved to Lisbon.",
        None,
    )
    each_memory.compress()
    each_memory.say("I left Porto.", role="user", time="2025-03-01T09:30:00+01:00")
    context = each_memory.context()
    assert context.text == "1 March 2025\nuser: I left Porto.\n2 March 2025\nAna: I moved to Lisbon."
    assert context.version == 1


def test_a_context_is_never_over_budget_and_counts_what_it_left_out(memory):
    chat = example_chat(50)
    memory.send(chat[:30])
    memory.compress(500)
    memory.send(chat[30:])
    available = memory.version().note_count + 20
    for budget in [0, 1, 10, 100_000, *random.Random(0).sample(range(2500), 40)]:
        context = memory.context(budget)
        assert context.tokens == memory.engine.tokenizer.count(context.text) <= budget
        assert len(context.notes) + context.omitted.notes + context.omitted.events == available
    assert len(memory.context(100_000).notes) == available


def test_a_pinned_event_that_does_not_fit_is_named(each_memory):
    each_memory.say("My medicines, in full: " + "one white tablet at noon, " * 20, id="long", pinned=True)
    each_memory.say("Call me Ana.", id="short", pinned=True)
    assert each_memory.context(30).omitted.pinned == ["long"]
    each_memory.compress(30)
    assert each_memory.context(30).omitted.pinned == ["long"]
    assert "Call me Ana." in each_memory.context(30).text
    assert each_memory.work() == 0


def test_the_default_budget_scales_with_the_users_target(memory):
    memory.compress(100)
    memory.send(example_chat(30))
    assert 100 < memory.context().tokens <= 200
