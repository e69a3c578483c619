import pytest

from memfold_engine.indexer import rebuild, sync
from memfold_engine.reads import status
from memfold_engine.runs import leases, turns
from memfold_engine.storage import strikes
from tests.support.engines import Memory
from tests.support.faults import (
    POISON,
    TEXTS,
    ask,
    in_a_mortal_process,
    indexed,
    noted,
    poisoned,
    run_out_leases,
    say_all,
    set_aside,
    take_turns,
)


@pytest.fixture
def engine(engine_with):
    return engine_with()


def crash(*_):
    raise ValueError(POISON)


@pytest.fixture
def memory(memory):
    say_all(memory, [TEXTS[0], POISON, *TEXTS[1:]])
    return memory


@pytest.mark.parametrize("stage", ["embedding", "selection"])
def test_an_event_that_raises_is_set_aside_until_a_reindex_tries_it_again(memory, monkeypatch, stage):
    with monkeypatch.context() as patch:
        patch.setattr(*poisoned(stage, crash))
        turns.take_turn(memory.engine, ask(memory))
        other = Memory(memory.engine, "ben")
        other.say("Hello")
        turns.take_turn(memory.engine, ask(other))
        assert noted(other) == ["Hello"]
        run = take_turns(memory)
        assert (run.state, run.attempts, noted(memory), set_aside(memory)) == ("done", 3, TEXTS, 1)
        (failure,) = status.read_status(memory.engine, "default").failures
        assert failure.error.startswith("ValueError at ") and POISON not in failure.error
        memory.index()
        assert POISON in memory.recall("poison").text
    rebuild.reindex(memory.engine, lambda *_: None)
    take_turns(memory)
    memory.index()
    assert (POISON in noted(memory), set_aside(memory), indexed(memory)) == (True, 0, 4)


@pytest.mark.parametrize(("job", "stage"), [("turn", "embedding"), ("turn", "selection"), ("index", "embedding")])
def test_an_event_that_kills_the_process_is_set_aside_after_four_deaths(memory, job, stage):
    ask(memory)
    lived = []
    for _ in range(5):
        lived.append(in_a_mortal_process(memory, job, stage))
        run_out_leases(memory.engine)
    assert (lived, set_aside(memory)) == ([False] * 4 + [True], 1)
    assert (noted(memory) == TEXTS) if job == "turn" else (indexed(memory) == 3)


def test_the_indexer_and_a_reindex_get_past_a_text_that_the_endpoint_refuses(memory, embedder):
    embedder.status = lambda texts: 400 if POISON in texts else 200
    sync.prepare(memory.engine)
    for _ in range(3):
        run_out_leases(memory.engine)
        sync.sync_next(memory.engine)
    assert (indexed(memory), set_aside(memory), memory.runs()) == (3, 1, [])
    rebuild.reindex(memory.engine, lambda *_: None)
    assert (indexed(memory), set_aside(memory)) == (3, 1)


def test_a_batch_that_fails_only_as_a_whole_loses_no_event(memory, embedder):
    embedder.status = lambda texts: 413 if len(texts) > 1 else 200
    ask(memory)
    assert (take_turns(memory).state, len(noted(memory)), set_aside(memory)) == ("done", 4, 0)


@pytest.mark.parametrize("code", [400, 401, 429, 500])
def test_an_outage_caps_the_attempts_and_sets_nothing_aside(memory, embedder, code):
    _ = memory.engine.model
    embedder.status = lambda _: code
    ask(memory)
    run = take_turns(memory)
    assert (run.state, run.attempts, set_aside(memory)) == ("failed", leases.MOST_ATTEMPTS, 0)
    embedder.status = lambda _: 200
    assert (memory.compress().state, len(noted(memory))) == ("done", 4)


def test_a_fault_that_is_in_no_event_sets_nothing_aside(memory, monkeypatch):
    monkeypatch.setattr(turns, "fold", crash)
    ask(memory)
    assert (take_turns(memory).state, set_aside(memory)) == ("failed", 0)


def test_an_outage_that_ends_while_an_event_is_tried_alone_does_not_convict_it(memory, embedder):
    # Two attempts of three requests each, as the batch is halved, and then the first try alone.
    replies = [400] * 7
    embedder.status = lambda texts: replies.pop() if POISON in texts and replies else 200
    ask(memory)
    assert (take_turns(memory).attempts, replies, set_aside(memory)) == (3, [], 0)


def test_one_death_while_an_event_is_tried_alone_does_not_convict_it(memory):
    user_id = ask(memory)
    for _ in range(2):
        leases.acquire(memory.engine, user_id)
        run_out_leases(memory.engine)
    with memory.engine.database.write() as connection:
        strikes.add(connection, user_id, 1)
    assert (take_turns(memory).attempts, len(noted(memory)), set_aside(memory)) == (3, 4, 0)
