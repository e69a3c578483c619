from datetime import UTC, datetime, timedelta

import pytest

from tests.meaning.histories import about, chatter, compressed, scattered, stamped


@pytest.mark.parametrize(
    ("style", "count", "rounds"),
    [("named, over months", 2000, 1), ("bare, at one moment", 600, 4), ("by role, in a day", 300, 1)],
)
def test_lasting_facts_outlive_a_flood_of_football(memory, style, count, rounds):
    facts = {
        "I am allergic to penicillin.": "penicillin",
        "I have only one kidney.": "kidney",
        "The spare key is under the mat.": "key",
        "My son is deaf.": "deaf",
    }
    context = compressed(memory, stamped([*facts, *about("football", count)], style), 300, rounds)
    assert [word for word in facts.values() if word not in context.text] == []


def test_negations_endings_and_conditions_survive(memory, style):
    facts = {
        "Well, I am not allergic to shellfish.": "not allergic to shellfish",
        "I stopped taking warfarin.": "stopped taking warfarin",
        "If I get the job I will move to Graz.": "If I get the job I will move to Graz",
    }
    context = compressed(memory, stamped(scattered(list(facts), chatter(60)), style), 400)
    assert [kept for kept in facts.values() if kept not in context.text] == []


@pytest.mark.parametrize("budget", [150, 400])
def test_last_week_stays_under_its_own_day(memory, budget):
    said = {"text": "I adopted a greyhound last week.", "time": datetime(2023, 5, 24, 12, tzinfo=UTC)}
    near = [{"text": text, "time": datetime(2023, 5, 1 + at, tzinfo=UTC)} for at, text in enumerate(chatter(20))]
    context = compressed(memory, stamped([*near, said, *chatter(100)]), budget)
    assert "24 May 2023\nAna: I adopted a greyhound last week." in context.text


@pytest.mark.parametrize("people", [("Ben", "Ana"), ("assistant", "user"), (None, None)])
@pytest.mark.parametrize("indexed", [True, False])
def test_a_short_answer_keeps_its_question(memory, people, indexed):
    pairs = [("Where did you grow up?", "Porto."), ("Do you smoke?", "No."), ("When is your exam?", "It's on 4 May.")]
    texts = chatter(80)
    for at, pair in zip((10, 30, 79), pairs, strict=True):
        texts[at:at] = [{"text": text, "speaker": speaker} for text, speaker in zip(pair, people, strict=True)]
    context = compressed(memory, stamped(texts[:85], "bare, at one moment"), 400)
    if indexed:
        memory.index()
    for question, answer in pairs:
        for reply in (context, memory.recall(question, top=1)):
            speakers = [note.speaker for note in reply.notes if question in note.text and answer in note.text]
            assert speakers == [people[1]], reply.text
    assert "grow up" in memory.recall("Porto", top=1).text


@pytest.mark.parametrize("field", [{"importance": 1.0}, {"pinned": True}])
def test_the_app_can_raise_an_event(memory, field):
    texts = chatter(150)
    plain = compressed(memory, stamped(texts), 200)
    left_out = next(at for at in range(40, 150) if all(str(at) not in note.sources for note in plain.notes))
    memory.erase()
    texts[left_out] = {"text": texts[left_out], **field}
    events = [event | {"id": f"again-{event['id']}"} for event in stamped(texts)]
    assert any(f"again-{left_out}" in note.sources for note in compressed(memory, events, 200).notes)


def test_recent_queries_draw_the_budget_to_their_subject(memory):
    def on_gardens(context):
        return sum(int(source) % 5 == 3 for note in context.notes for source in note.sources)

    before = on_gardens(compressed(memory, stamped(chatter(150), "by role, in a day"), 400))
    memory.recall("Which flowers did I plant in the garden?")
    memory.engine.query_log.flush()
    assert on_gardens(compressed(memory, [], 401)) > before


def test_of_equal_facts_the_newer_are_kept(memory):
    events = stamped([f"Locker {at} holds parcel {at + 500}." for at in range(100, 200)], "by role, in a day")
    kept = [int(source) for note in compressed(memory, events, 300).notes for source in note.sources]
    assert sum(at >= 50 for at in kept) > 0.75 * len(kept)


def test_small_talk_and_boilerplate_go_first_and_advice_stays_in_reach(memory):
    padding = "Great question! I'm happy to help. {} Let me know if you have any other questions!"
    turns = []
    for at, text in enumerate(chatter(40)):
        advice = "Descale the kettle with 30 g of citric acid." if at == 7 else "That sounds wonderful."
        turns += [{"text": f"Hi there! {text} Thanks!"}, {"text": padding.format(advice), "role": "assistant"}]
    context = compressed(memory, stamped(turns, "by role, in a day"), 300)
    older = " ".join(note.text for note in context.notes if note.kind != "verbatim")
    assert [filler for filler in ("happy to help", "Let me know", "Thanks", "Hi there") if filler in older] == []
    memory.index()
    assert "30 g of citric acid" in memory.recall("How should I descale the kettle?", budget=60).text


@pytest.mark.parametrize("budget", [1, 10, 25])
def test_a_tiny_budget_holds_and_starts_no_more_runs(memory, style, budget):
    compressed(memory, stamped(chatter(30), style), budget)
    assert memory.work() == 0
    assert memory.recall("football", budget=budget).tokens <= budget


def test_pinned_events_over_budget_are_named(memory):
    context = compressed(memory, stamped([{"text": text, "pinned": True} for text in chatter(30)]), 100)
    whole = {note.sources[0] for note in context.notes if note.kind == "verbatim"}
    assert whole
    assert set(context.omitted.pinned) == {str(at) for at in range(30)} - whole
    assert memory.work() == 0


@pytest.mark.parametrize(
    "wrap",
    [
        lambda text: text,
        lambda text: f"What you know of the user:\n{text}\nAnswer briefly.",
        lambda text: "\r\n".join(f"> {row}" for row in text.splitlines()),
    ],
    ids=["as it is", "in a prompt", "quoted"],
)
def test_the_context_sent_back_does_not_fill_the_memory(memory, wrap):
    first = compressed(memory, stamped(chatter(30)), 300)
    for at in range(20):
        memory.say(wrap(memory.context(300).text), role="system", id=f"echo-{at}")
        if at % 5 == 4:
            context = compressed(memory, [], 300)
    echoed = [note.text for note in context.notes if note.speaker == "system"]
    assert sum(map(len, echoed)) < 120, echoed
    assert len(context.notes) >= 0.7 * len(first.notes)


@pytest.mark.parametrize(("ago", "kept"), [(timedelta(minutes=5), True), (timedelta(days=3), False)])
def test_a_long_last_reply_stays_whole_only_while_its_sitting_may_go_on(memory, ago, kept):
    reply = " ".join(f"Step {step} is to let the dough rest, and then to fold it once more." for step in range(1, 9))
    turns = [{"text": "How do I fold dough?", "role": "user"}, {"text": reply, "role": "assistant"}]
    last = [turn | {"time": datetime.now(UTC) - ago, "conversation": "bread"} for turn in turns]
    context = compressed(memory, [*stamped(chatter(200)), *last], 1000)
    assert (reply in context.text) == kept
