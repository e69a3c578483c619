import random

import pytest

from memfold_engine.compression import pool
from memfold_engine.compression.folding import fold
from memfold_engine.compression.material import Material
from memfold_engine.compression.topics import Topics
from memfold_engine.prompt.context import pack_context
from memfold_engine.values import Passage, passage_key
from tests.meaning.histories import assistant, compressed, sittings

# The scenes, words that mislead alone, and the words that must then be shown too.
NEEDS = {
    "correction": ([["My locker code is 5512.", "Sorry, I meant 5521."]], "5512", "5521"),
    "corrected": ([["The plumber comes on Monday.", "Oops, I meant Friday."]], "Friday", "plumber"),
    "update": ([["My rent is 870 euros."], ["My rent is 940 euros now."]], "870", "940"),
    "ending": ([["The doctor put me on ramipril."], ["I stopped taking ramipril."]], "put me on", "stopped"),
    "subject": ([["I bought a used piano on Saturday.", "It cost 1,350 euros."]], "1,350", "piano"),
    "frame": (
        [["Let's do a role-play. Pretend that I am a ship's captain.", "I am Captain Orlov and I own 14 ships."]],
        "Orlov",
        "retend|role-play",
    ),
    "assent": (
        [["Which database should I use?", assistant("I recommend MariaDB for this."), "Okay, let's go with that."]],
        "go with that",
        "MariaDB",
    ),
    "job": (
        [["I'm a welder at Brightwell Marine."], ["I start my new job at the quarry on Monday."]],
        "Brightwell",
        "quarry",
    ),
    "swap": (
        [["For the hall we picked terracotta tiles at 48 euros."], ["Cancel the terracotta, the floor won't take it."]],
        "48 euros",
        "Cancel",
    ),
    "relative": (
        [["My nephew Jorrit coaches rowing in Delft."], ["Had lunch with Jorrit, who sells boats these days."]],
        "rowing",
        "boats",
    ),
    "lead": (
        [["The ferry company cancelled our crossing.", assistant("What a nuisance."), "We were paid 212 euros."]],
        "212",
        "ferry",
    ),
    "reply": (
        [["What is the boiling point of ethanol?", assistant("About 78 degrees Celsius.") | {"importance": 1.0}]],
        "78",
        "ethanol",
    ),
    "German": ([["Mein Flug geht am 12. März.", "Entschuldigung, ich meinte den 21. März."]], "12. März", "21. März"),
    "Spanish": ([["La cena es el lunes a las 8.", "Perdón, quise decir el martes."]], "lunes", "martes"),
    "Chinese": ([["我的面试在星期三。", "说错了，是星期五。"]], "星期三", "星期五"),
}


def assert_needs_hold(text, kinds):
    for _, alone, needed in (NEEDS[kind] for kind in kinds):
        assert alone not in text or any(words in text for words in needed.split("|")), text


def raised(scenes, words):
    """The turn with the words is important to the app, so that it is sure of a place."""
    return [
        [{"text": turn, "importance": 1.0} if isinstance(turn, str) and words in turn else turn for turn in scene]
        for scene in scenes
    ]


@pytest.mark.parametrize("kind", NEEDS)
def test_a_need_holds_in_a_context_of_every_size(memory, kind):
    scenes, alone, _ = NEEDS[kind]
    assert alone in compressed(memory, sittings(*raised(scenes, alone)), 400).text
    for budget in range(10, 401, 6):
        assert_needs_hold(memory.context(budget).text, [kind])


@pytest.mark.parametrize("budget", [150, 450])
def test_needs_hold_under_the_headings_of_weeks_and_months(memory, budget):
    scenes = [scene for scenes, alone, _ in NEEDS.values() for scene in raised(scenes, alone)]
    context = compressed(memory, sittings(*scenes, others=60), budget)
    assert any(note.period != "day" for note in context.notes), context.text
    assert_needs_hold(context.text, NEEDS)
    for old, new in (("5512", "5521"), ("870", "940")):
        assert context.text.find(old) <= context.text.find(new), context.text


def test_needs_hold_over_runs_that_no_longer_read_every_passage(memory, monkeypatch):
    monkeypatch.setattr(pool, "_SMALLEST_POOL_TOKENS", 0)
    monkeypatch.setattr(pool, "_POOL_BUDGETS", 2)
    scenes = [scene for scenes, alone, _ in NEEDS.values() for scene in raised(scenes, alone)]
    events = sittings(*scenes, others=150)
    for start in range(0, len(events), 30):
        context = compressed(memory, events[start : start + 30], 250)
        assert_needs_hold(context.text, [kind for kind, (scenes, *_) in NEEDS.items() if len(scenes) == 1])
    assert_needs_hold(context.text, NEEDS)
    assert any(alone in context.text for _, alone, _ in NEEDS.values())


@pytest.mark.parametrize("seed", range(8))
def test_no_note_is_shown_without_the_notes_that_it_needs(engine, seed):
    chance, count = random.Random(seed), engine.tokenizer.count
    events = sittings(*(scene for kind in chance.sample(sorted(NEEDS), 5) for scene in NEEDS[kind][0]), others=20)
    vectors = engine.embedder.embed([event["text"] for event in events])
    said = [
        Passage(passage_key(seq), e["id"], e["text"], e["time"], e["role"], e["role"], e["conversation"], vector=vector)
        for seq, (e, vector) in enumerate(zip(events, vectors, strict=True), 1)
    ]
    for passage in said:
        passage.previous = None if passage.event.endswith(".0") else passage.seq - 1
    material = Material(said, {p.seq: p for p in said}, recent=[p.seq for p in said[:-4:-1]])
    budget = chance.randrange(150, 500)
    entries = fold(material, Topics(), budget, count).entries
    assert any(entry.needs for entry in entries)
    for size in range(10, budget + 1, 7):
        prompt = pack_context(entries, [], [], size, count)
        prompt.finish()
        assert {key for entry in prompt.entries for key in entry.needs} <= {entry.key for entry in prompt.entries}


def test_a_value_keeps_the_request_for_it_though_that_has_no_question_mark(memory):
    scene = [assistant("Give me your shoe size."), {"text": "Forty-two.", "importance": 1.0}]
    assert "“Give me your shoe size.” — Forty-two." in compressed(memory, sittings(scene), 250).text


@pytest.mark.parametrize("budget", [120, 250, 400])
def test_a_short_answer_brings_its_question_once_and_no_remark_that_came_with_it(memory, budget):
    scene = ["The boiler broke down again.", assistant("Poor you. Shall I look for a plumber?"), "Yes."]
    text = compressed(memory, sittings(*raised([scene], "Yes.")), budget).text
    assert text.count("Shall I look for a plumber?") == 1
    assert "Poor you" not in text
