"""Two statements are merged, joined or reordered only on real evidence."""

from datetime import timedelta

import pytest

from tests.meaning.histories import START, chatter, compressed, scattered, stamped

FILLER = ["Okay, thanks a lot!"] * 40


@pytest.mark.parametrize(
    "pair",
    [
        ("I am allergic to cats but not to dogs.", "I am not allergic to cats but to dogs."),
        ("I always forget my insulin.", "I always remember to take my insulin."),
        ("I eat fish but no meat.", "I eat no fish, but I do eat meat."),
        ("I prefer trains to planes.", "I really prefer planes to trains."),
        ("I work for Greta.", "I also work with Greta."),
        ("I give cello lessons.", "I do take cello lessons."),
        ("My wife likes my mother.", "My mother really likes my wife."),
        ("I make furniture.", "I really love furniture."),
        ("I know the landlord.", "I am the landlord now."),
    ],
)
def test_statements_in_the_same_words_that_say_different_things_keep_a_note_each(memory, pair):
    context = compressed(memory, stamped([*pair, *FILLER], "bare, at one moment"), 100)
    assert [note.sources for note in context.notes if {"0", "1"} & set(note.sources)] == [("0",), ("1",)]


@pytest.mark.parametrize(
    ("question", "reply", "roles", "gap"),
    [
        ("Do you want me to cancel your insurance?", "Yes!", ("assistant", "user"), timedelta(days=150)),
        ("Which bank do you use?", "Tomatoes.", ("assistant", "user"), timedelta(days=2)),
        ("Shall I close your account?", "Buy oat milk.", ("assistant", "user"), timedelta(minutes=1)),
        ("Is Your Boss Reading Your Mail?", "Copper Prices Soar", (None, None), timedelta(0)),
        ("Who killed the high street?", "Wheat harvest fails", (None, None), timedelta(0)),
    ],
)
def test_a_turn_that_is_no_reply_is_not_joined_to_a_question(memory, question, reply, roles, gap):
    memory.say(question, role=roles[0], time=START - gap, id="asked")
    memory.say(reply, role=roles[1], time=START, id="said")
    context = compressed(memory, stamped(FILLER), 100)
    memory.index()
    for notes in (context.notes, memory.recall(question).notes, memory.recall(reply).notes):
        assert notes
        assert [note.text for note in notes if {"asked", "said"} <= set(note.sources)] == []


@pytest.mark.parametrize(
    ("texts", "query", "best"),
    [
        ([f"Order {n} was delivered to the depot." for n in range(101, 125)], "When was order 103 delivered?", 2),
        ([f"The fee for pitch {n} is {n + 20} euros." for n in range(11, 35)], "What is the fee for pitch 12?", 1),
        (["I live in Lisbon.", "I moved to the sofa."], "Lisbon", 0),
        (["I live in Lisbon.", "I moved to the sofa."], "Where do I live?", 0),
        (["I work at Siemens.", "I started a new job at Bosch."], "When was I at Siemens?", 0),
        (["The maths exam is on 3 June.", "The Latin exam is on 9 June."], "When is the maths exam?", 0),
    ],
)
def test_a_later_look_alike_does_not_displace_the_best_match(memory, texts, query, best):
    memory.send(stamped(scattered(texts, chatter(60))))
    memory.index()
    for budget in (40, 300):
        assert memory.recall(query, budget=budget).notes[0].text == texts[best]
