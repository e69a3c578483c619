import pytest

from memfold_engine.triggers import CHURN_FLOOR
from tests.support.engines import Memory, example_chat
from tests.support.processes import wait_until


def small_talk(start, stop):
    return [{"text": f"Train {number} was late."} for number in range(start, stop)]


def triggers(memory):
    return [run.trigger for run in reversed(memory.runs())]


@pytest.fixture
def memory_with(make_engine, database_url):
    return lambda **settings: Memory(make_engine(database_url=database_url, **settings))


def test_a_run_starts_when_the_context_outgrows_the_trigger(memory_with):
    memory = memory_with(target_tokens=200, trigger_tokens=400)
    for event in example_chat(CHURN_FLOOR):
        memory.send([event])
        size = memory.context(100_000).tokens
        if memory.work():
            break
        assert size <= 400
    assert size > 390
    assert triggers(memory) == ["tokens"]
    assert memory.context().tokens <= 200


def test_a_budget_scales_the_trigger_for_that_user_alone(engine):
    ana, ben = Memory(engine), Memory(engine, "ben")
    ana.compress(100)
    for memory in (ana, ben):
        memory.send(example_chat(10))
    assert ana.work() == 1
    assert (triggers(ana), triggers(ben)) == (["request", "tokens"], [])
    assert ana.version().budget == 100


def test_churn_starts_a_run_past_the_floor_and_then_past_a_fifth(memory_with):
    memory = memory_with()
    for start, stop, runs in [(0, CHURN_FLOOR, 0), (CHURN_FLOOR, 150, 1), (150, 180, 0), (180, 181, 1)]:
        memory.send(small_talk(start, stop))
        assert memory.work() == runs
    assert triggers(memory) == ["churn", "churn"]


def test_a_burst_and_the_request_after_it_make_one_version(memory_with):
    memory = memory_with(settle=600)
    for start in (0, 30):
        memory.send(small_talk(start, start + 30))
        assert memory.work() == 0
    memory.compress()
    assert (triggers(memory), len(memory.versions()), memory.row().due_at) == (["request"], 1, None)


def test_a_steady_stream_does_not_postpone_a_crossed_threshold(memory_with):
    memory = memory_with(settle=0.3)
    memory.send(small_talk(0, 30))
    due_at = memory.row().due_at
    assert due_at > memory.row().last_event_at
    memory.say("And another.")
    assert memory.row().due_at == due_at
    wait_until(lambda: memory.say("And another.") and memory.work())
    assert triggers(memory) == ["churn"]


def test_a_quiet_users_last_events_are_folded_in(memory_with):
    memory = memory_with(trigger_idle_seconds=0.2)
    memory.send(small_talk(0, 3))
    assert memory.row().due_at == memory.row().last_event_at + memory.engine.thresholds.idle
    wait_until(memory.work)
    assert (triggers(memory), memory.version().events) == (["idle"], 3)
    assert memory.row().due_at is None


def test_the_schedule_reclusters_only_a_user_who_has_changed(memory_with):
    memory = memory_with(recluster_seconds=0.2)
    memory.send(small_talk(0, 5))
    memory.compress()
    assert memory.row().due_at is None
    memory.send(small_talk(5, 6))
    wait_until(memory.work)
    assert triggers(memory) == ["request", "schedule"]
    assert (memory.row().clustered_events, memory.row().due_at) == (6, None)
    memory.index()
