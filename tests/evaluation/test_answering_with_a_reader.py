import json

import pytest

from memfold_engine.evaluation.marking import word_f1
from tests.evaluation.samples import locomo, longmemeval, saved
from tests.support.llm import MODEL, ScriptedLlm, completion, error

KNOWN = {"dog has Ana": "greyhound", "dog has Ben": "greyhound", "music": "February 2022", "bicycle": "Brompton"}


def reply(text, *finish, read=None):
    status, body = completion(text, *finish)
    return status, body | {"usage": {"prompt_tokens": read}}


def prompt_of(request):
    return request["messages"][-1]["content"]


def looks_it_up(request):
    """Gives an answer only if the prompt holds it, and falls for the question about Ben's dog."""
    memory, _, question = prompt_of(request).rpartition("Question:")
    return reply(next((own for cue, own in KNOWN.items() if cue in question and own in memory), "Unknown."))


@pytest.fixture
def reader(monkeypatch):
    with ScriptedLlm(looks_it_up) as server:
        monkeypatch.setenv("MEMFOLD_READER_URL", server.url)
        yield server


def long_history():
    record = longmemeval("long")
    record["haystack_sessions"][2] = [{"role": "user", "content": "The tide came in again. " * 900}]
    return record


def test_answers_from_the_context_are_marked_against_those_from_the_history(memfold, reader):
    found = json.loads(memfold("eval", saved(locomo()), "--reader", "--budget", 5000, 1, "--json").out)
    whole, nothing = (result["reader"] for result in found["results"])
    assert (found["reader_model"], whole["questions"], whole["unanswerable"]) == (MODEL, 3, 1)
    assert whole["history"] == nothing["history"] == pytest.approx((1 + 2 / 3 + 0) / 3)
    assert (whole["ratio"], nothing["ratio"]) == ({"value": 1, "low": 1, "high": 1}, {"value": 0, "low": 0, "high": 0})
    assert (nothing["context"], nothing["declined_history"], nothing["declined_context"]) == (0, 0, 1)
    first = found["results"][1]["answers"][0]
    assert (first["from_history"], first["from_context"]) == ("greyhound", "Unknown.")


def test_the_tables_give_the_ratio_and_each_category(memfold, reader):
    file = saved(longmemeval(), longmemeval("q2_abs"))
    rows = [" ".join(row.split()) for row in memfold("eval", file, "--reader", "--categories").out.splitlines()]
    assert "5,000 tokens 1 1.00 1.00 1.00 (1.00-1.00) 0.00 → 0.00" in rows
    assert "abstention 1 - - - - - - - 0.00 → 0.00" in rows


def test_the_model_is_told_the_questions_date_and_needs_no_structured_output(memfold, reader):
    memfold("eval", saved(longmemeval()), "--reader", "--budget", 1, "--clusters", 1, 2)
    history, context = reader.requests
    assert "2 May 2023\nuser: My new bicycle is a Brompton." in prompt_of(history)
    assert "1 June 2023" in prompt_of(context)
    assert "Brompton" not in json.dumps(context)
    assert "response_format" not in history


def test_a_models_thinking_is_no_part_of_its_answer(memfold, reader):
    reader.script = lambda _: reply("<think>It is in the first line.</think>\nBrompton")
    found = json.loads(memfold("eval", saved(longmemeval()), "--reader", "--json").out)
    assert found["results"][0]["reader"]["history"] == 1


@pytest.mark.parametrize(("key", "sent"), [("", "Bearer none"), ("for-the-reader", "Bearer for-the-reader")])
def test_the_reader_is_sent_no_key_but_its_own(memfold, reader, monkeypatch, key, sent):
    monkeypatch.setenv("OPENAI_API_KEY", "for-openai")
    monkeypatch.setenv("MEMFOLD_LLM_API_KEY", "for-the-notes")
    monkeypatch.setenv("MEMFOLD_READER_API_KEY", key)
    assert memfold("eval", saved(longmemeval()), "--reader").code == 0
    assert reader.keys_seen == {sent}


def test_a_reader_needs_both_the_option_and_the_setting(memfold, reader, monkeypatch):
    assert (memfold("eval", saved(longmemeval())).code, reader.keys_seen) == (0, set())
    monkeypatch.delenv("MEMFOLD_READER_URL")
    assert "MEMFOLD_READER_URL: is not set" in memfold("eval", "set.json", "--reader").err


def test_a_history_past_the_window_is_refused_before_any_question_is_asked(memfold, reader, monkeypatch):
    result = memfold("eval", saved(longmemeval(), long_history()), "--reader")
    assert (result.code, result.out, reader.requests) == (1, "", [])
    assert "long: the history needs a window of about 5," in result.err
    monkeypatch.setenv("MEMFOLD_READER_WINDOW", "8192")
    assert memfold("eval", "set.json", "--reader").code == 0


def test_a_server_that_silently_cuts_the_prompt_gives_no_figure(memfold, reader, monkeypatch):
    monkeypatch.setenv("MEMFOLD_READER_WINDOW", "8192")
    reader.script = lambda _: reply("unknown", read=2048)
    result = memfold("eval", saved(long_history()), "--reader")
    assert (result.code, result.out) == (1, "")
    assert "read 2,048 tokens" in result.err


@pytest.mark.parametrize(
    ("failure", "message"),
    [
        (error(400, "This model's maximum context length is 4096 tokens"), "question 2: the prompt is too long"),
        (error(503, "busy"), "Status 503"),
        (error(401, "no"), "MEMFOLD_READER_API_KEY"),
        (reply("", "content_filter"), "question 2: scripted/model refused"),
        (reply(""), "question 2: scripted/model refused"),
        (reply("<think>Let me see</think>"), "did not finish"),
        (reply("Let me see", "length"), "spent all its tokens"),
    ],
)
def test_one_failed_answer_stops_the_evaluation_with_its_cause(memfold, reader, failure, message):
    reader.script = lambda request: failure if "music" in prompt_of(request) else looks_it_up(request)
    result = memfold("eval", saved(locomo()), "--reader")
    assert (bool(result.code), result.out) == (True, "")
    assert message in result.err


@pytest.mark.parametrize(
    ("given", "expected", "score"),
    [
        ("the Walnuts.", "a walnut", 1),
        ("9000", "£9,000", 1),
        ("No", "no", 1),
        ("Yes", "No", 0),
        ("A", "a", 1),
        ("red red red", "red", 0.5),
        ("May 2023", "7 May 2023", 0.8),
        ("花生", "花生酱", 0.75),
        ("...", "?", 0),
    ],
)
def test_word_f1_weighs_missing_and_needless_words_alike(given, expected, score):
    assert word_f1(given, expected) == word_f1(expected, given) == score
