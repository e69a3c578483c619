"""Without the LLM a version still appears, the reason is told, and its notes follow when it is back."""

import threading

import pytest

from memfold_engine.reads import status
from tests.support.llm import ScriptedLlm, error, faithful
from tests.support.processes import free_port, wait_until


def kinds(memory):
    return {note.kind for note in memory.context().notes}


def upgraded(memory):
    memory.work()
    return "summary" in kinds(memory)


@pytest.mark.parametrize("status_code", [429, 500, 503])
def test_a_failing_llm_is_retried_a_few_times_and_its_notes_follow_later(diary, llm, status_code):
    llm.script = lambda _: error(status_code, "the prompt was: greyhound")
    memory = diary(retry_seconds=1)
    run = memory.compress(100)
    tries = [request for request in llm.requests if "greyhound" in request["messages"][-1]["content"]]
    assert (run.state, len(tries), "summary" in kinds(memory)) == ("done", 3, False)
    assert str(status_code) in run.llm_error
    assert "greyhound" not in run.llm_error
    llm.script = faithful
    wait_until(lambda: upgraded(memory))
    assert (memory.runs()[0].trigger, memory.row().due_at) == ("upgrade", None)


def test_an_llm_that_refuses_connections_is_named_and_used_once_it_is_up(diary):
    port = free_port()
    memory = diary(llm_url=f"http://127.0.0.1:{port}/v1")
    assert f"Cannot reach the LLM at http://127.0.0.1:{port}/v1" in memory.compress(100).llm_error
    with ScriptedLlm(port=port):
        wait_until(lambda: upgraded(memory))
    assert memory.version().version == 2


def test_writes_and_reads_go_on_while_the_llm_hangs(diary, llm):
    llm.hang()
    memory = diary()
    running = threading.Thread(target=memory.compress, args=[100])
    running.start()
    wait_until(lambda: llm.requests)
    memory.say("My locker code is 7731.")
    assert "7731" in memory.context().text
    assert "7731" in memory.recall("locker code").text
    assert running.is_alive()
    llm.wake()
    running.join()


def test_a_version_appears_once_a_hanging_llm_has_timed_out(diary, llm):
    llm.hang()
    run = diary(llm_timeout_seconds=0.3).compress(100)
    assert (run.version, len(llm.requests)) == (1, 1)
    assert "No answer in time" in run.llm_error


@pytest.mark.parametrize(
    ("settings", "named"),
    [
        (lambda url: {"llm_url": url.removesuffix("/v1"), "llm_api_key": "right"}, "MEMFOLD_LLM_URL"),
        (lambda url: {"llm_api_key": "wrong-secret"}, "MEMFOLD_LLM_API_KEY"),
        (lambda url: {"llm_model": "typo", "llm_api_key": "right"}, "MEMFOLD_LLM_MODEL"),
    ],
)
def test_a_wrong_setting_is_named_in_the_run_and_the_status(diary, llm, settings, named):
    llm.key = "right"
    memory = diary(**settings(llm.url))
    run = memory.compress(100)
    found = status.read_status(memory.engine, "default")
    (component,) = [component for component in found.components if component.name == "llm"]
    assert (run.state, component.state) == ("done", "failing")
    assert all(named in said for said in (run.llm_error, component.detail, found.failures[0].llm_error))
    assert "wrong-secret" not in found.model_dump_json()
