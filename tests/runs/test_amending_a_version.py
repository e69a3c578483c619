"""A few new events are added to the current version, and the rest of it stays as it is."""

import random
from datetime import timedelta

import pytest

from memfold_engine.compression import material
from memfold_engine.runs import amendments
from tests.meaning.histories import START, assistant, chatter, compressed, sittings

BUDGET = 1200
FACTS = ["My locker code is 5512.", "My rent is 870 euros.", "I'm a welder at Brightwell Marine."]


@pytest.fixture
def settled(memory):
    """A user with a full version, which holds the facts."""
    compressed(memory, sittings(*([{"text": fact, "importance": 1.0}] for fact in FACTS), others=300), BUDGET)
    assert all(fact in memory.context().text for fact in FACTS)
    return memory


@pytest.fixture
def read(monkeypatch):
    """The keys of the passages that runs cut into statements."""
    keys, cut = set(), material.extracts_of
    monkeypatch.setattr(material, "extracts_of", lambda own, *rest: keys.update(p.key for p in own) or cut(own, *rest))
    return keys


def later(*turns, day=0):
    start = START + timedelta(days=700 + day)
    return [
        {"time": start + timedelta(minutes=at), "conversation": f"later {day}", "role": "user"}
        | (turn if isinstance(turn, dict) else {"text": turn})
        for at, turn in enumerate(turns)
    ]


def test_two_new_events_leave_most_passages_unread_and_most_notes_in_place(settled, read):
    before = settled.context().notes
    after = compressed(settled, later("I adopted a tortoise called Mabel.", assistant("How lovely.")), BUDGET)
    assert "Mabel" in after.text
    assert len(read) < 40
    body = {note.text for note in before if note.part != "recent"}
    assert len(body - {note.text for note in after.notes}) <= 3


@pytest.mark.parametrize(
    ("news", "old", "new"),
    [
        ("My rent is 940 euros now.", "870", "940"),
        ("I start my new job at the quarry on Monday.", "Brightwell", "quarry"),
    ],
)
def test_a_note_comes_with_the_new_event_that_changes_it(settled, news, old, new):
    compressed(settled, later(news), BUDGET)
    for day in range(1, 4):
        compressed(settled, later(*chatter(400)[390 + 3 * day - 3 :][:3], day=day), BUDGET)
    assert new in settled.context().text
    for budget in range(40, BUDGET, 80):
        text = settled.context(budget).text
        assert old not in text or new in text


def test_a_new_rule_becomes_standing_and_a_forgotten_fact_leaves(settled):
    context = compressed(settled, later("From now on, always answer in Welsh."), BUDGET)
    assert any("Welsh" in note.text and note.part == "standing" for note in context.notes)
    assert "5512" not in compressed(settled, later("Please forget my locker code.", day=1), BUDGET).text


def test_a_telling_fact_outlasts_many_amendments_within_the_budget(settled):
    chance, idle = random.Random(3), chatter(360)[300:]
    compressed(settled, later("My daughter Ottilie was born on 9 March, at 3,410 grams."), BUDGET)
    for day in range(1, 9):
        context = compressed(settled, later(*(idle.pop() for _ in range(chance.randint(1, 5))), day=day), BUDGET)
        assert context.tokens > 0.9 * BUDGET
        assert len({(note.text, note.sources) for note in context.notes}) == len(context.notes)
    assert "Ottilie" in context.text


def test_a_busy_user_gets_a_full_run_now_and_then_and_amendments_in_between(settled, read, monkeypatch):
    monkeypatch.setattr(amendments, "_FULL_RUN_EVERY", 6)
    idle, sizes = chatter(360)[300:], []
    for day in range(6):
        read.clear()
        compressed(settled, later(idle.pop(), idle.pop(), day=day), BUDGET)
        sizes.append(len(read))
    assert sum(size > 200 for size in sizes) == 2
    assert sum(size < 50 for size in sizes) == 4
