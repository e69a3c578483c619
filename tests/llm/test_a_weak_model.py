"""A model whose replies keep failing the checks does no harm, and is soon no longer paid for."""

from datetime import timedelta

import pytest

from memfold_engine.storage.columns import now
from tests.support.engines import Memory, example_chat
from tests.support.faults import component
from tests.support.llm import fact, facts, faithful, lines_of


def inventing(request):
    return facts(*(fact(f"owns {900 + number} llamas", number) for number, _, _ in lines_of(request)))


@pytest.fixture
def paused(make_engine, llm):
    llm.script = inventing
    memory = Memory(make_engine(llm_url=llm.url, llm_concurrency=1))
    memory.send(example_chat())
    memory.compress(800)
    return memory


def test_the_memory_is_the_one_that_no_llm_gives(paused, make_engine):
    without = Memory(make_engine(), "ben")
    without.send(example_chat())
    without.compress(800)
    assert paused.context().text == without.context().text


def test_turns_that_are_copied_with_their_greetings_are_not_kept_as_items(make_engine, llm):
    llm.script = lambda request: facts(*(fact(line[-1], line[0]) for line in lines_of(request)))
    memory = Memory(make_engine(llm_url=llm.url))
    memory.send([{"text": f"Thanks! I counted {n} herons at the weir.", "speaker": "Ana"} for n in range(20, 60)])
    assert memory.compress(150).cost.notes_refused.keys() == {"copied"}
    assert not any(note.item for note in memory.context().notes)


def test_requests_stop_after_three_useless_replies_and_the_status_says_so(paused, llm):
    paused.send([{"text": f"I counted {n} herons at Fairburn Ings.", "role": "user"} for n in range(60)])
    assert paused.work()
    assert len(llm.requests) == 3
    found = component(paused.engine, "llm")
    assert (found.state, "paused" in found.detail, "paused" in paused.runs()[0].llm_error) == ("failing", True, True)


def test_each_further_failure_costs_one_request_and_doubles_the_pause(paused, llm):
    first = paused.row().upgrade_at
    paused.compress(800)
    assert len(llm.requests) == 4
    assert first < now() + timedelta(minutes=10) < now() + timedelta(minutes=15) < paused.row().upgrade_at


def test_a_better_model_ends_the_pause(paused, llm):
    llm.script = faithful
    assert paused.compress(800).llm_error is None
    assert any(note.item for note in paused.context().notes)
    assert (component(paused.engine, "llm").state, paused.row().upgrade_at) == ("ok", None)
