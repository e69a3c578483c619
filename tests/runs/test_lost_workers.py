from concurrent.futures import ThreadPoolExecutor

import pytest

from memfold_engine import background
from memfold_engine.runs import leases, turns
from memfold_engine.storage.columns import now
from tests.support.engines import Memory
from tests.support.faults import (
    POISON,
    TEXTS,
    Pause,
    ask,
    in_a_mortal_process,
    noted,
    poisoned,
    run_out_leases,
    say_all,
    set_aside,
    take_turns,
)
from tests.support.processes import wait_until


@pytest.fixture
def engine(engine_with):
    return engine_with()


@pytest.fixture
def pause(monkeypatch):
    """Holds the first run in its selection."""
    pause = Pause()
    monkeypatch.setattr(*poisoned("selection", pause))
    yield pause
    pause.resume.set()


def test_another_worker_finishes_a_killed_ones_run_once_its_lease_ends(memory):
    memory.say(POISON)
    user_id = ask(memory)
    assert not in_a_mortal_process(memory, "turn", "selection")
    assert not turns.take_turn(memory.engine, user_id)
    run = take_turns(memory)
    assert (run.state, run.attempts, noted(memory)) == ("done", 2, [POISON])
    assert "worker stopped" in run.error


@pytest.mark.parametrize("successor_is_done", [True, False])
def test_a_worker_that_was_paused_past_its_lease_cannot_commit(memory, pause, successor_is_done):
    memory.say(POISON)
    user_id = ask(memory)
    with ThreadPoolExecutor() as pool:
        late = pool.submit(turns.take_turn, memory.engine, user_id)
        assert pause.reached.wait(60)
        run_out_leases(memory.engine)
        assert (turns.take_turn if successor_is_done else leases.acquire)(memory.engine, user_id)
        before = memory.row(), memory.runs()
        pause.resume.set()
        late.result()
    assert (memory.row(), memory.runs()) == before
    assert len(memory.versions()) == successor_is_done


def test_a_slow_worker_that_lives_keeps_its_lease(engine_with, pause):
    memory = Memory(engine_with(lease_seconds=2))
    memory.say(POISON)
    user_id = ask(memory)
    with ThreadPoolExecutor() as pool:
        pool.submit(turns.take_turn, memory.engine, user_id)
        assert pause.reached.wait(60)
        first_end = memory.row().not_before
        wait_until(lambda: now() > first_end and memory.row().not_before > first_end)
        pause.resume.set()
    assert [(run.state, run.attempts) for run in memory.runs()] == [("done", 1)]


def test_a_shutdown_in_mid_run_hands_the_run_over_at_once(memory, engine_with, pause, monkeypatch):
    monkeypatch.setattr(background, "_GRACE_SECONDS", 0.05)
    say_all(memory, [*TEXTS, POISON])
    ask(memory)
    threads = background.Background(memory.engine)
    threads.start_runs(1)
    assert pause.reached.wait(60)
    threads.stop()
    assert Memory(engine_with()).work() == 1
    (run,) = memory.runs()
    assert (run.state, run.attempts, run.error, set_aside(memory)) == ("done", 1, None, 0)
