"""What is sent to the LLM, and that nothing is sent twice."""

import threading
from collections import Counter

import pytest

from tests.llm.conftest import DIARY
from tests.support.engines import Memory, example_chat
from tests.support.llm import ScriptedLlm, error, faithful, items_of, lines_of


def sent(requests):
    return Counter((speaker, text) for request in requests for _, speaker, text in lines_of(request))


@pytest.fixture
def chat(make_engine, llm):
    def make(count=None, **settings):
        memory = Memory(make_engine(llm_url=llm.url, **settings))
        memory.send(example_chat(count))
        return memory

    return make


def test_summaries_are_preferred_cited_and_recalled(diary):
    memory = diary()
    memory.compress(100)
    memory.index()
    (note,) = [note for note in memory.context().notes if "cello" in note.text]
    assert (note.text, note.kind, note.sources) == ("paid 340 euros for a used cello", "summary", ("e1",))
    recalled = memory.recall("How much was the cello?", scope="notes").notes[0]
    assert recalled.model_copy(update={"score": None}) == note


def test_small_talk_is_not_sent(diary, llm):
    diary([*DIARY, "Thanks, that sounds great!", "Okay, talk to you soon."]).compress(100)
    assert [text for _, text in sent(llm.requests)] == DIARY


def test_a_history_that_fits_is_not_sent(diary, llm):
    diary().compress(5000)
    assert llm.requests == []


def test_only_new_events_are_sent_and_none_without_any(diary, llm):
    memory = diary()
    memory.compress(100)
    assert memory.compress(80).cost.llm_calls == 0
    memory.say("I bought a red tandem in Faro, mostly on a whim.", speaker="Ana")
    memory.compress(100)
    assert list(sent(llm.requests[1:])) == [("Ana", "I bought a red tandem in Faro, mostly on a whim.")]


def test_finished_topics_are_not_sent_again_after_a_failure(chat, llm):
    llm.script = lambda request: faithful(request) if len(llm.requests) <= 2 else error(400, "Grammar error")
    memory = chat(100, llm_concurrency=1, retry_seconds=60)
    assert memory.compress(500).cost.llm_calls == 2 + len(llm.judged)
    answered, llm.requests, llm.script = llm.requests[:2], [], faithful
    memory.compress(500)
    assert llm.requests
    # A turn may be shown again as the one before an unread turn.
    assert (sent(answered) & sent(llm.requests)).total() < sent(answered).total() / 3


def test_every_request_fits_the_window_and_keeps_a_question_with_its_answer(chat, llm):
    llm.models[0]["max_model_len"] = 2048
    memory = chat()
    memory.compress(1000)
    count = memory.engine.tokenizer.count
    assert len(llm.requests) > 10
    for request in (*llm.requests, *llm.judged):
        assert sum(count(message["content"]) for message in request["messages"]) + request["max_tokens"] <= 2048
    shown = [[text for _, _, text in lines_of(request)] for request in llm.requests]
    before = [lines[at - 1] for lines in shown for at, text in enumerate(lines) if at and text.startswith("Sage green")]
    assert [text.endswith("What are you leaning towards?") for text in before] == [True]


def test_a_request_that_the_model_finds_too_long_is_split(diary, llm):
    too_long = error(400, "This model's maximum context length is 1024 tokens. However, your prompt contains 2031")
    llm.script = lambda request: too_long if len(lines_of(request)) > 2 else faithful(request)
    assert diary().compress(100).cost.notes_accepted == 6


def test_requests_go_out_together_up_to_the_limit(chat, llm):
    three_at_once = threading.Barrier(3, timeout=30)

    def script(request):
        if len(llm.requests) <= 3:
            three_at_once.wait()
        return faithful(request)

    llm.script = script
    run = chat(llm_concurrency=3).compress(1000)
    assert (run.llm_error, three_at_once.broken) == (None, False)
    assert len({request["messages"][0]["content"] for request in llm.requests}) == 1


@pytest.mark.parametrize(
    ("owned_by", "fields"),
    [
        ("vllm", {"max_tokens", "temperature", "chat_template_kwargs", "cache_salt"}),
        ("llamacpp", {"max_tokens", "temperature", "chat_template_kwargs"}),
        ("library", {"max_tokens", "temperature", "reasoning_effort"}),
        ("a-gateway", {"max_tokens", "temperature"}),
        ("system", {"max_completion_tokens"}),
    ],
)
def test_each_server_gets_only_fields_that_it_knows(diary, owned_by, fields, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "someone-elses")
    with ScriptedLlm(owned_by=owned_by) as server:
        diary(llm_url=server.url).compress(100)
    assert server.requests[0].keys() == {"model", "messages", "response_format"} | fields
    assert "someone-elses" not in str(server.keys_seen)


def test_a_long_reply_of_the_assistant_is_not_sent_whole(make_engine, llm):
    advice = " ".join(f"Step {n} is to check the tyre and the chain once more." for n in range(40))
    memory = Memory(make_engine(llm_url=llm.url, keep_recent=0))
    memory.say("I bought a red tandem in Faro for 900 euros. How do I look after it?", role="user")
    memory.say(advice, role="assistant")
    memory.compress(100)
    shown = str(sent(llm.requests))
    assert ("Faro" in shown, "Step 0" in shown, "Step 20" in shown) == (True, True, False)


def test_a_topic_without_new_events_is_not_sent(chat, llm):
    memory = chat()
    memory.compress(1500)
    stored = [note for note in memory.context().notes if note.item]
    llm.requests.clear()
    memory.say("I ran parkrun in 26:58 today, a new best.", role="user", conversation="later")
    memory.compress(1500)
    (request,) = llm.requests
    assert 0 < len(items_of(request)) < len(stored)
