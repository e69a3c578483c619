import random

import pytest

from memfold_engine import versions
from memfold_engine.reads.context import read_context_json
from memfold_engine.storage import events
from memfold_engine.text.caches import clear_text_caches
from tests.support.engines import example_chat


def test_what_was_kept_from_the_last_context_changes_nothing_in_the_next(memory):
    chat = example_chat(40)
    memory.send(chat[:30])
    memory.compress(400)
    writes = (
        lambda: memory.send(chat[30:]),
        lambda: memory.say('The form says "notes":[] and nothing else.', id="form"),
        lambda: memory.say("My medicines, in full: " + "one white tablet at noon, " * 20, id="long", pinned=True),
        lambda: memory.say("My medicines, at length: " + "one blue tablet at night, " * 200, id="huge", pinned=True),
        lambda: versions.pin(memory.engine, memory.owner, "form", True),
        lambda: memory.say("I take no medicines now.", replaces=["long", "huge"]),
    )
    for write in writes:
        write()
        warm = [read_context_json(memory.engine, memory.owner, budget) for budget in (None, 60)]
        clear_text_caches()
        assert warm == [memory.context(budget).model_dump_json().encode() for budget in (None, 60)]


@pytest.mark.parametrize("seed", range(4))
def test_a_context_that_grows_with_each_write_is_the_one_that_a_new_process_would_give(memory, seed):
    chance, chat = random.Random(seed), example_chat(90)
    memory.send(chat[:30])
    memory.say("The gate code is 7713.", role="user", time=chat[30]["time"])
    memory.compress(500)
    turns = iter(chat[31:])
    rare = (
        lambda: memory.say("This one arrives late.", time=chat[chance.randrange(60)]["time"]),
        lambda: memory.say("Keep this in view.", pinned=True),
        lambda: memory.say(memory.context().text),
        lambda: memory.say("Please forget the gate code.", role="user", time=next(turns)["time"]),
        lambda: memory.say("The gate code is 7713.", role="user", time=next(turns)["time"]),
    )
    for _ in range(20):
        for _ in range(chance.randint(1, 2)):
            chance.choice(rare)() if chance.random() < 0.15 else memory.send([next(turns)])
        warm = [read_context_json(memory.engine, memory.owner, budget) for budget in (None, 1200)]
        clear_text_caches()
        assert warm == [memory.context(budget).model_dump_json().encode() for budget in (None, 1200)]


def test_after_a_write_only_the_new_event_is_read_from_the_database(memory, monkeypatch):
    memory.send(example_chat(30))
    memory.context()
    made, make = [], events.to_passage
    monkeypatch.setattr(events, "to_passage", lambda *row: made.append(row) or make(*row))
    memory.say("I have bought a tandem.")
    assert memory.context().text.endswith("I have bought a tandem.")
    assert len(made) == 1
