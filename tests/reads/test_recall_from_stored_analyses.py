"""A run stores each passage's sentences, and a recall that reads them answers as if it had cut them itself."""

import hashlib
import json
from datetime import UTC, datetime

import pytest
import sqlalchemy as sa
from hypothesis import given, settings
from hypothesis import strategies as st

from memfold_engine.compression import analysis, extracts
from memfold_engine.runs import analysing, turns
from memfold_engine.storage import tables
from memfold_engine.values import Passage
from tests.support.engines import example_chat
from tests.support.traces import traces

QUERIES = ["What is Noor's job?", "half marathon time", "kitchen worktops", "Who is allergic to something?"]
TEXTS = [
    "Hi Ben, I honestly do not eat shellfish. My two cats, Pim and Odile, cost 1,200 euros!",
    "**Packing**\n1. boots\n2. a map of\tSkye\n\n| day | km |\n| 1 | 14 |",
    "Ich wohne seit März nicht mehr in Bremen, sondern mit meiner Schwester in Leipzig. Und du?",
    "我下周三去上海出差。别忘了带护照！",
    "Thanks!",
    "ok 👍 ça marche",
]


def passage(text, speaker="Ana", role=None):
    return Passage(1 << 16, "e1", text, datetime(2025, 1, 1, tzinfo=UTC), speaker, role)


def described(sentence):
    claim = sentence.claim
    place = sentence.position, sentence.alone, sentence.form, sentence.language
    return sentence.text, sentence.said, *place, claim.terms, claim.names, claim.numbers, claim.negated


def stored(memory):
    with memory.engine.database.read() as connection:
        return list(connection.scalars(sa.select(tables.passages.c.analysis).order_by(tables.passages.c.key)))


def answers(memory):
    return [memory.recall(query, budget=300, dry_run=True).text for query in QUERIES]


@pytest.fixture
def cut(monkeypatch):
    """The events whose passages were cut because they had no analysis, or to make one."""
    seen = set()

    def counting(own, *rest, **named):
        seen.update(one.event for one in own)
        return extracts.extracts_of(own, *rest, **named)

    monkeypatch.setattr(analysis, "extracts_of", counting)
    return seen


@settings(max_examples=60)
@given(
    st.lists(st.sampled_from(TEXTS) | st.text(st.characters(codec="utf-8"), max_size=30), min_size=1, max_size=3),
    st.sampled_from([("Ana", None), (None, None), ("tool", "tool")]),
)
def test_stored_sentences_are_those_that_cutting_gives(texts, who):
    one = passage(" ".join(texts), *who)
    [fresh] = analysis.sentences_of({one: ["ben"]}, known_model=False).values()
    terms = analysis.terms_of(one)
    [one.analysis] = analysis.analyse({one: ["ben"]}, known_model=False).values()
    [read] = analysis.sentences_of({one: []}, known_model=False).values()
    assert list(map(described, read)) == list(map(described, fresh))
    assert [s.signals for s in read] == [pytest.approx(s.signals, abs=1e-4) for s in fresh]
    assert analysis.terms_of(one) >= terms


def test_a_change_to_the_cutting_comes_with_a_new_format():
    """If this fails, stored analyses have become stale. Raise `_FORMAT` in analysis.py, and renew both values here."""
    cuts = analysis.sentences_of({passage(t): ["ben"] for t in [*TEXTS, *(e["text"] for e in example_chat(60))]}, False)
    wording = [(s.text, s.form, sorted(s.claim.terms), sorted(s.claim.names)) for own in cuts.values() for s in own]
    assert (analysis._FORMAT, hashlib.sha256(json.dumps(wording).encode()).hexdigest()[:8]) == (1, "4ec8197d")


def test_after_a_run_a_recall_cuts_only_what_came_since_and_answers_the_same(each_memory, cut):
    each_memory.send(example_chat(120))
    each_memory.index()
    before = answers(each_memory)
    each_memory.compress()
    cut.clear()
    assert answers(each_memory) == before
    assert not cut
    news = each_memory.say("The kitchen worktops arrive on Friday.")
    assert "Friday" in answers(each_memory)[2]
    assert cut == {news}


def test_analyses_of_another_edition_are_ignored_and_replaced_a_slice_in_each_run(memory, monkeypatch):
    memory.send(example_chat(50))
    memory.compress()
    memory.index()
    before, current = answers(memory), stored(memory)
    with memory.engine.database.write() as connection:
        connection.execute(tables.passages.update().values(analysis="00000000\nunreadable"))
        connection.execute(tables.users.update().values(analysed_by="00000000"))
    assert answers(memory) == before
    monkeypatch.setattr(turns, "_TURN_EVENTS", 30)
    memory.compress()
    assert 30 <= sum(text.startswith(analysis.edition()) for text in stored(memory)) < len(current)
    memory.compress()
    assert [text.split("\n")[:2] for text in stored(memory)] == [text.split("\n")[:2] for text in current]


def test_a_run_that_cannot_analyse_makes_its_version_on_the_second_attempt(memory, monkeypatch):
    monkeypatch.setattr(analysing, "analyse", lambda *_: 1 / 0)
    memory.say("I keep bees.")
    assert memory.compress().state == "done"
    assert stored(memory) == [None]
    assert "bees" in memory.recall("bees").text


def test_an_erased_question_leaves_nothing_in_its_answers_analysis(each_memory):
    each_memory.say("Do you still take Zolpidem?", id="asked", role="assistant")
    each_memory.say("Yes.", role="user")
    each_memory.compress()
    assert "passages.analysis" in traces(each_memory.engine, "zolpidem")
    each_memory.erase(event="asked")
    assert not traces(each_memory.engine, "zolpidem")
