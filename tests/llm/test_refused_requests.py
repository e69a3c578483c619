"""A text that a model's server will not take costs only its own note."""

import pytest

from tests.support.embedder import ScriptedEmbedder
from tests.support.llm import completion, error, faithful


@pytest.mark.parametrize(
    "refusal",
    [
        error(400, "The response was filtered due to the prompt triggering the content management policy."),
        error(403, "Your input was flagged."),
        error(500, "Failed to parse input."),
        completion(None, "content_filter"),
        completion('{"notes": {"1": ["Ana ad', "content_filter"),
        completion(None, refusal="I cannot help with that."),
    ],
)
def test_only_the_turn_that_is_refused_goes_without_a_note(diary, llm, refusal):
    llm.script = lambda request: refusal if "kayak" in request["messages"][-1]["content"] else faithful(request)
    memory = diary()
    run = memory.compress(100)
    assert (run.llm_error, run.cost.notes_accepted, run.cost.replies_refused) == (None, 5, {"rejected": 1})
    assert "Henrique" in memory.context().text
    assert (memory.row().upgrade_at, memory.compress(100).cost.llm_calls) == (None, 0)


def test_a_server_that_refuses_every_text_sets_nothing_aside(diary, llm):
    llm.script = lambda _: error(400, "The prompt triggered the content management policy.")
    memory = diary()
    assert "400" in memory.compress(100).llm_error
    llm.script = faithful
    assert memory.compress(100).cost.notes_accepted == 6


def test_a_note_that_cannot_be_embedded_is_dropped_alone(diary):
    with ScriptedEmbedder() as embedder:
        embedder.status = lambda texts: 500 if any(text.startswith("Ana: lent") for text in texts) else 200
        run = diary(embedding_url=embedder.url).compress(100)
    assert (run.llm_error, run.cost.notes_accepted, run.cost.notes_refused) == (None, 5, {"not_embedded": 1})
