"""A model that thinks before it answers still writes notes. If it writes nothing, that is told, and nothing is lost."""

import pytest

from tests.support.faults import component
from tests.support.llm import completion, error, faithful

THOUGHTS = {
    "hidden": lambda: completion("", "length"),
    "in a field": lambda: completion(None, "length", reasoning="Let me see."),
    "inline": lambda: completion("<think>Let me see, {the dog} is", "length"),
    "before half an answer": lambda: completion('{"notes": {"1": ["Ana ad', "length", reasoning_content="Let me see."),
}


def thinker(thought, tokens=3000):
    def script(request):
        cap = request.get("max_completion_tokens") or request.get("max_tokens")
        return THOUGHTS[thought]() if cap and cap < tokens else faithful(request)

    return script


@pytest.mark.parametrize("thought", THOUGHTS)
@pytest.mark.parametrize("owned_by", ["system", "library", "vllm", "a-gateway"])
def test_a_model_that_cannot_stop_thinking_is_given_room(diary, llm, owned_by, thought):
    llm.models[0]["owned_by"], llm.script = owned_by, thinker(thought)
    memory = diary()
    run = memory.compress(100)
    assert (run.cost.notes_accepted, run.llm_error, run.cost.llm_calls) == (6, None, len(llm.requests) + 1)
    memory.say("I bought a red tandem in Faro, mostly on a whim.", speaker="Ana")
    assert memory.compress(100).cost.llm_calls == 2


def test_ollama_is_told_not_to_think(diary, llm):
    llm.models[0]["owned_by"] = "library"
    llm.script = lambda request: (
        faithful(request) if request.get("reasoning_effort") == "none" else THOUGHTS["hidden"]()
    )
    assert (diary().compress(100).cost.notes_accepted, len(llm.requests)) == (6, 1)


def test_a_server_that_refuses_the_switch_is_asked_without_it(diary, llm):
    llm.models[0]["owned_by"] = "library"
    refusal = error(400, 'invalid think value: "none"')
    llm.script = lambda request: refusal if "reasoning_effort" in request else faithful(request)
    assert diary().compress(100).cost.notes_accepted == 6


@pytest.mark.parametrize("reply", [THOUGHTS["hidden"](), THOUGHTS["inline"](), completion("")])
def test_when_nothing_comes_back_the_run_and_the_status_say_so_and_the_events_wait(diary, llm, reply):
    llm.script = lambda _: reply
    memory = diary(retry_seconds=60)
    run = memory.compress(100)
    assert (run.state, run.cost.llm_calls) == ("done", len(llm.requests))
    assert "no answer" in run.llm_error
    assert component(memory.engine, "llm").state == "failing"
    assert run.llm_error in component(memory.engine, "llm").detail
    llm.script = faithful
    assert memory.compress(100).cost.notes_accepted == 6
    assert component(memory.engine, "llm").state == "ok"
