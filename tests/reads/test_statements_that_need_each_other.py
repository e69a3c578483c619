"""A small read shows a statement together with what makes it true, and nothing that the user asked to forget."""

import pytest

from tests.support.chats import errands, reply, sitting

SCENES = {
    "correction": (
        sitting(9, "The plumber is coming on Monday at 10.", "Sorry, I meant Wednesday."),
        "When is the plumber coming?",
        ["plumber", "Wednesday"],
    ),
    "update": (
        [*sitting(9, "My rent is 840 euros a month."), *sitting(30, "My rent has gone up to 910 euros.")],
        "Is it 840 euros a month?",
        ["910"],
    ),
    "subject": (
        sitting(9, "I got a quote for a new boiler.", "It would be 4,200 euros, fitted."),
        "What was 4,200 euros?",
        ["4,200", "boiler"],
    ),
    "proposal": (
        sitting(
            9,
            "Which database should I use for the bakery orders?",
            reply("I recommend SQLite, since it needs no server."),
            "Great, let's go with that.",
        ),
        "Which database did we choose for the bakery orders?",
        ["SQLite", "go with that"],
    ),
}
SECRET, FORGET = "My salary is 71,500 euros.", "Please forget what I just said about my salary."


def remember(memory, scene, indexed):
    memory.send(sorted([*errands(0, 0), *scene, *errands(12, 1)], key=lambda event: event["time"]))
    if indexed:
        memory.compress(120)
        memory.index()


@pytest.mark.parametrize("indexed", [False, True])
@pytest.mark.parametrize(("scene", "asked", "wanted"), SCENES.values(), ids=SCENES)
def test_a_hit_comes_with_what_it_needs(ana, scene, asked, wanted, indexed):
    remember(ana, scene, indexed)
    for text in (ana.recall(asked, budget=70).text, ana.prompt(asked, budget=200, recent=0).removesuffix(asked)):
        assert [word for word in wanted if word not in text] == [], text


@pytest.mark.parametrize("indexed", [False, True])
def test_what_the_user_asked_to_forget_is_not_recalled_or_put_in_messages(ana, indexed):
    remember(ana, sitting(9, SECRET, reply("Noted."), FORGET), indexed)
    for budget in (40, 200, 2000):
        assert "71,500" not in ana.recall("What is my salary?", budget=budget).text
        assert "71,500" not in ana.prompt("What is my salary?", budget=budget + 60, recent=0)
    assert "71,500" in ana.recall("What is my salary?", scope="events").text


@pytest.mark.parametrize("scope", ["all", "events", "notes"])
def test_a_recall_has_no_more_notes_than_top(ana, scope):
    remember(ana, [event for scene, _, _ in SCENES.values() for event in scene], indexed=True)
    ana.compress(400)
    ana.index()
    for _, asked, _ in SCENES.values():
        for top in (1, 2, 3):
            assert len(ana.recall(asked, top=top, scope=scope).notes) <= top
    assert len(ana.recall("When is the plumber coming?", top=1, scope=scope).notes) == 1


@pytest.mark.parametrize("followed", [False, True], ids=["last", "followed by other events"])
class TestEventsSinceTheVersion:
    BUDGETS = range(60, 200, 10)

    def contexts(self, memory, noted, new, followed):
        memory.send([*errands(0, 0), *sitting(9, noted)])
        memory.compress()
        memory.send([*sitting(9, noted, new)[1:], *(errands(12, 1) if followed else [])])
        return [memory.context(budget).text for budget in self.BUDGETS]

    def test_a_note_is_not_shown_without_its_correction(self, ana, followed):
        shown = self.contexts(ana, "The plumber is coming on Monday at 10.", "Sorry, I meant Wednesday.", followed)
        assert [text for text in shown if "Monday" in text and "Wednesday" not in text] == []
        assert "Wednesday" in shown[-1]

    def test_a_new_rule_is_kept(self, ana, followed):
        rule = "From now on, always answer in British English."
        assert [text for text in self.contexts(ana, SECRET, rule, followed) if rule not in text] == []

    def test_a_note_that_the_user_asked_to_forget_is_left_out(self, ana, followed):
        assert "71,500" not in "".join(self.contexts(ana, SECRET, FORGET, followed)) + ana.context().text
        assert ana.context().omitted.model_dump() == {"notes": 0, "events": 0, "pinned": []}


def test_the_notes_are_what_the_text_renders_with_standing_first_and_recent_last(memory):
    rule, pin = "Never use emoji in your replies.", {"text": "My blood group is O negative.", "pinned": True}
    memory.send([*errands(0, 0), *sitting(9, rule), *errands(12, 1)])
    memory.compress(200)
    memory.send([*sitting(30, pin), *sitting(31, "The ferry to Roscoff leaves at 22:00.")])
    available = memory.version().note_count + 2
    for budget in range(0, 400, 13):
        context = memory.context(budget)
        lines = [row for row in context.text.splitlines() if not row.endswith(" 2025")]
        assert lines == [f"user: {note.text}" for note in context.notes]
        parts = [note.part for note in context.notes]
        assert parts == sorted(parts, key=["standing", "body", "recent"].index)
        assert len(parts) + context.omitted.notes + context.omitted.events == available
    assert [note.text for note in context.notes if note.part == "standing"] == [rule, pin["text"]]
    assert set(parts) == {"standing", "body", "recent"}
