from datetime import timedelta

import pytest

from memfold_engine.text.languages.english.paraphrases import says_all_of
from tests.meaning.histories import START, chatter, compressed, scattered, stamped

TOLD_THRICE = [
    [
        ("I am allergic to peanuts.", "I have a peanut allergy.", "Peanuts give me an allergic reaction."),
        ("My dog is called Rex.", "I have a dog named Rex.", "Rex is the name of my dog."),
        ("I work as a nurse.", "My job is nursing.", "I'm a nurse by profession."),
        ("I live in Lisbon.", "My home is in Lisbon.", "I'm based in Lisbon these days."),
        ("I drive a red Toyota.", "My car is a red Toyota.", "I own a red Toyota."),
    ],
    [
        ("I play the cello.", "The cello is my instrument.", "By the way, I play cello."),
        ("My sister lives in Oslo.", "Oslo is where my sister lives.", "I have a sister who is based in Oslo."),
        ("I like jazz.", "I love jazz music.", "I'm a big fan of jazz."),
        ("I run every morning.", "Each morning I go for a run.", "Every morning, I go running."),
        ("I have two children.", "I have 2 children.", "Remember that I have two children."),
    ],
    [
        ("I coach rugby in Cork.", "I am a rugby coach in Cork.", "I work as a rugby coach in Cork."),
        ("I translate Finnish novels.", "I'm a translator of Finnish novels.", "My job is translating Finnish novels."),
        ("I mustn't eat shellfish.", "I need to stay away from shellfish.", "Shellfish is a no-go for me."),
        ("I collect old maps.", "I am a collector of old maps.", "By the way, I collect old maps."),
        ("I have to steer clear of caffeine.", "Caffeine is off-limits to me.", "I must avoid caffeine."),
    ],
]
DIFFERENT = [
    ("I'm a cello teacher.", "I'm a cello player."),
    ("I'm an aspiring yoga teacher.", "I teach yoga."),
    ("I'm a student teacher.", "I teach students."),
    ("I'm a banker in Leeds.", "I bank in Leeds."),
    ("I can't have children.", "I have to avoid children."),
    ("I can't eat eggs.", "Eggs are off limits for my son."),
    ("I must avoid dairy.", "I don't have to avoid dairy."),
    ("The dose is 5 mg.", "The dose is 50 mg."),
    ("The dose is 5 mg.", "My dose is 5 g."),
    ("Ana likes jazz.", "Ben likes jazz."),
    ("I like jazz.", "My sister likes jazz."),
    ("I like jazz.", "I really hate jazz."),
    ("I live in Lisbon.", "My job is in Lisbon."),
    ("I live in Lisbon.", "I want to live in Lisbon."),
    ("I lived in Leeds.", "My home is in Leeds."),
    ("Ana owes Ben money.", "Ben owes money to Ana."),
    ("I take vitamin A.", "I take vitamin D daily."),
    ("I write C++ at work.", "I write C# at work."),
    ("The ticket costs $40.", "The ticket costs €40."),
    ("The freezer is at -18 degrees.", "The freezer is at 18 degrees."),
    ("I have hypertension.", "I suffer from hyperthyroidism."),
    ("My friend lives in Austria.", "My friend is based in Australia."),
    ("My son is 4 and my daughter is 9.", "My son is 9 and my daughter is 4 years old."),
    ("I eat shellfish.", "I never eat shellfish."),
    ("I eat shellfish.", "I avoid eating shellfish."),
    ("I passed my driving test.", "I failed the driving test again."),
]
UPDATES = [
    ("I drink coffee every morning.", "I gave up coffee, tea only now.", "What do I drink in the morning?"),
    ("I live in Lisbon.", "I moved to Porto.", "Where do I live?"),
    ("I work at Siemens.", "I started a new job at Bosch.", "Where do I work?"),
    ("I use an iPhone.", "I switched to Android.", "Which phone do I use?"),
    ("My favourite colour is blue.", "My favourite colour is green.", "What is my favourite colour?"),
    ("My rent is 900 euros.", "My rent is 1100 euros.", "How much is my rent?"),
    ("I don't have a passport.", "I have a passport.", "Do I have a passport?"),
]


def cited(reply):
    return [source for note in reply.notes for source in note.sources]


@pytest.mark.parametrize("facts", TOLD_THRICE)
@pytest.mark.parametrize("in_turn", [True, False])
def test_five_facts_in_three_wordings_become_five_notes(memory, style, facts, in_turn):
    texts = [text for group in (zip(*facts, strict=True) if in_turn else facts) for text in group]
    context = compressed(memory, stamped(texts, style), 95, rounds=1 if in_turn else 3)
    assert len(context.notes) <= 5, context.text
    assert set(cited(context)) == {str(at) for at in range(15)}, context.text


@pytest.mark.parametrize(("one", "other"), DIFFERENT)
def test_neither_of_two_different_facts_stands_for_the_other(one, other):
    assert not says_all_of(one, other)
    assert not says_all_of(other, one)


def test_near_identical_facts_keep_notes_of_their_own(memory, style):
    facts = list(dict.fromkeys(text for pair in DIFFERENT for text in pair))
    context = compressed(memory, stamped([*facts, *["Okay, thanks a lot!"] * 150], style), 900)
    for at in range(len(facts)):
        assert str(at) in cited(context), facts[at]
    assert all(len(note.sources) == 1 for note in context.notes if note.kind == "extract" and "lot" not in note.text)


def test_two_people_who_say_the_same_keep_a_note_each(memory):
    said = [{"text": "I like jazz.", "speaker": name} for name in ("Ana", "Ben")] * 20
    context = compressed(memory, stamped(said, "bare, at one moment"), 40)
    assert sorted(note.speaker for note in context.notes) == ["Ana", "Ben"]


@pytest.mark.parametrize(("budget", "others"), [(300, 60), (500, 300)])
def test_the_newer_statement_is_kept_and_recalled_first_though_delivered_first(memory, style, budget, others):
    texts = scattered([old for old, _, _ in UPDATES] + [new for _, new, _ in UPDATES], chatter(others))
    events = stamped(texts, style)
    context = compressed(memory, events if style.startswith("bare") else events[::-1], budget)
    memory.index()
    kept = {texts[int(source)] for source in cited(context)}
    # A statement of one common word may lose its place to chatter, but then so does the one that it changed.
    assert sum(new not in kept for _, new, _ in UPDATES) <= 1, context.text
    for old, new, query in UPDATES:
        assert new in kept or old not in kept, context.text
        assert memory.recall(query, budget=200).notes[0].text == new


@pytest.mark.parametrize(("old", "new", "query"), UPDATES)
def test_with_room_for_one_of_two_it_is_the_newer(memory, old, new, query):
    memory.say(new, id="new", time=START + timedelta(days=150))
    memory.say(old, id="old", time=START)
    found = memory.recall(query)
    assert cited(found) == ["new", "old"]
    assert found.text == f"8 January 2024\n- {old}\n6 June 2024\n- {new}"
    assert cited(compressed(memory, [], 20)) == ["new"]
