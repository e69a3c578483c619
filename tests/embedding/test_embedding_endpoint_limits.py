"""An embedding endpoint's limits, and a text that it fails on, stop neither reads nor runs."""

import pytest

from memfold_engine.indexer import rebuild
from memfold_engine.reads import messages
from memfold_schemas.messages import MessagesRequest
from tests.support.faults import POISON, TEXTS, ask, indexed, noted, say_all, set_aside, take_turns

LONG = "Where does my sister live? " + "I keep wondering about it and cannot remember at all " * 15


@pytest.fixture
def engine(engine_with):
    return engine_with()


def reply_to(memory, text):
    return str(messages.read_messages(memory.engine, memory.owner, MessagesRequest(text=text, recent=0)).messages[:-1])


@pytest.mark.parametrize(("most", "code"), [(32, 413), (32, 422), (10, 400)])
def test_a_limit_on_texts_in_a_request_costs_no_attempt(memory, embedder, most, code):
    embedder.status = lambda texts: code if len(texts) > most else 200
    say_all(memory, [*TEXTS, *(f"Parcel {number} came." for number in range(70))])
    assert "Porto" in memory.recall("sister").text
    ask(memory)
    run = take_turns(memory)
    memory.index()
    assert (run.state, run.error, indexed(memory)) == ("done", None, 73)


@pytest.mark.parametrize(
    ("code", "complaint"),
    [(413, "must have less than 64 tokens"), (400, "Bad input"), (500, "input is too large to process")],
)
def test_a_text_past_the_input_limit_is_embedded_by_its_start(memory, embedder, code, complaint):
    embedder.complaint = complaint
    embedder.status = lambda texts: code if max(map(len, texts)) > 200 else 200
    say_all(memory, [*TEXTS, "My bicycle is " + "very " * 60 + "green."])
    ask(memory)
    assert (take_turns(memory).error, set_aside(memory)) == (None, 0)
    memory.index()
    assert "Porto" in memory.recall(LONG).text
    assert "Porto" in reply_to(memory, LONG)


@pytest.mark.parametrize("code", [400, 500])
def test_one_text_that_the_endpoint_fails_on_is_set_aside_alone(memory, embedder, code):
    embedder.status = lambda texts: code if any("poison" in text for text in texts) else 200
    say_all(memory, [TEXTS[0], POISON, *TEXTS[1:]])
    ask(memory)
    assert (take_turns(memory).state, noted(memory), set_aside(memory)) == ("done", TEXTS, 1)
    memory.index()
    assert POISON in memory.recall("poison").text
    assert POISON in reply_to(memory, "Which poison?")


def test_a_note_that_a_new_model_fails_on_does_not_hold_up_the_index(memory, embedder):
    say_all(memory, [POISON, *TEXTS])
    memory.compress()
    embedder.model, embedder.status = "second", lambda texts: 500 if POISON in texts else 200
    rebuild.reindex(memory.engine, lambda *_: None)
    assert "Porto" in memory.recall("sister", scope="notes").text
    assert (take_turns(memory).state, set_aside(memory)) == ("done", 1)
