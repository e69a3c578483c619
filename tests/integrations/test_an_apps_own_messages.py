import random
import re

import pytest

from memfold import InvalidInput
from memfold_engine.prompt.messages import tokens_of
from memfold_engine.reads.messages import read_messages
from memfold_schemas.messages import MessagesRequest
from tests.support.engines import example_chat

PICTURE = {"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA", "detail": "low"}}


def openai_step(ids, text):
    calls = [{"id": id, "type": "function", "function": {"name": "find", "arguments": '{"q": 1}'}} for id in ids]
    results = [{"role": "tool", "tool_call_id": id, "content": text} for id in ids]
    return [{"role": "assistant", "content": None, "tool_calls": calls}, *results]


def anthropic_step(ids, text):
    calls = [{"type": "tool_use", "id": id, "name": "find", "input": {"q": 1}} for id in ids]
    results = [{"type": "tool_result", "tool_use_id": id, "content": [{"type": "text", "text": text}]} for id in ids]
    return [{"role": "assistant", "content": calls}, {"role": "user", "content": results}]


def random_chat(rng):
    """Returns a chat whose messages are numbered in a field of the app's own, and where its last exchange starts."""
    step, chat = rng.choice([openai_step, anthropic_step]), []
    for turn in range(rng.randint(1, 14)):
        chat += [{"role": "assistant", "content": "Done. " * rng.randint(1, 60)}] if turn else []
        last, words = len(chat), "How is my training going? " * rng.randint(1, 8)
        chat.append({"role": "user", "content": rng.choice([words, [PICTURE, {"type": "text", "text": words}]])})
        for loop in range(rng.randint(0, 2)):
            chat += step([f"c{turn}-{loop}-{n}" for n in range(rng.randint(1, 3))], "row " * rng.randint(1, 80))
    return [message | {"n": n} for n, message in enumerate(chat)], last


def assert_valid(messages):
    """Both APIs want each call answered at once, and Anthropic's wants the user to start and the roles to alternate."""
    assert re.fullmatch("s?u(a(u|t+))*", "".join(message["role"][0] for message in messages))
    waiting = set()
    for message in messages:
        parts = message["content"] if isinstance(message["content"], list) else []
        answered = {message.get("tool_call_id"), *(part.get("tool_use_id") for part in parts)} - {None}
        assert answered <= waiting
        assert answered or not waiting
        waiting -= answered
        waiting |= {call["id"] for call in (*message.get("tool_calls", ()), *parts) if "id" in call}
    assert not waiting


def ask(memory, messages, **fields):
    return read_messages(memory.engine, memory.owner, MessagesRequest(messages=messages, **fields))


@pytest.fixture
def ana(memory):
    memory.send(example_chat(30))
    memory.compress(500)
    memory.index()
    memory.say("My training partner is Imogen.", role="user")
    return memory


def test_shortening_always_gives_a_valid_list_within_the_budget(ana):
    count, cut = ana.engine.tokenizer.count, 0
    for seed in range(120):
        rng = random.Random(seed)
        chat, last = random_chat(rng)
        system = [{"role": "system", "content": rng.choice(["Be kind.", [{"type": "text", "text": "Be kind."}]])}]
        system = system[: rng.randint(0, 1)]
        budget = tokens_of([*system, *chat[last:]], count) + rng.choice([0, 30, 200, 900, 2500])
        reply = ask(ana, [*system, *chat], budget=budget)
        assert_valid(reply.messages)
        own = [message for message in reply.messages if "n" in message]
        assert own == chat[-len(own) :], seed
        assert reply.messages[last - len(chat) :] == chat[last:], seed
        assert reply.tokens == tokens_of(reply.messages, count) <= budget, seed
        cut += 0 < len(chat) - len(own) < last
    assert cut > 10


def test_a_list_is_kept_whole_if_it_fits_or_no_budget_was_given(ana):
    chat, _ = random_chat(random.Random(0))
    for fields in ({}, {"memory_budget": 200}, {"budget": ask(ana, chat, budget=50_000).tokens}):
        reply = ask(ana, chat, **fields)
        assert [message for message in reply.messages if "n" in message] == chat
        assert 0 < reply.tokens - tokens_of(chat, ana.engine.tokenizer.count) <= fields.get("memory_budget", 2000)


def test_each_request_of_a_tool_loop_starts_with_the_one_before(ana):
    chat = [{"role": "system", "content": "Be kind."}, {"role": "user", "content": "Who do I train with?"}]
    first = ask(ana, chat).messages
    assert "Imogen" in first[-3]["content"]
    step = openai_step(["c1"], "The club trains on Tuesdays.")
    ana.say(chat[-1]["content"], role="user")
    ana.say(step[-1]["content"], role="tool")
    assert ask(ana, [*chat, *step]).messages == [*first, *step]
    # An app may keep the list that it was given.
    assert ask(ana, [*first, *step]).messages == [*first, *step]


@pytest.mark.parametrize("step", [openai_step, anthropic_step])
def test_record_keeps_tool_work_as_a_tools_and_never_the_instructions(client, user, step):
    client.send(user, "I live in Ghent.")
    chat = [{"role": "developer", "content": "The key is sk-123."}, {"role": "user", "content": "Find my order."}]
    chat += step(["c1"], f"Order 881 found. {'Some detail. ' * 5000}Status: shipped.")
    client.record(user, *client.messages(user, chat).messages, {"role": "assistant", "content": "It has shipped."})
    _, asked, call, result, answer = client.all_events(user)
    assert [event.role for event in (asked, call, result, answer)] == ["user", "tool", "tool", "assistant"]
    assert call.text == 'find({"q": 1})'
    assert re.fullmatch(r"Order 881 .{100,2000} left out.{100,600}shipped\.", result.text, re.S)


@pytest.mark.parametrize(
    "fields",
    [
        {},
        {"text": "Hi", "messages": [{"role": "user", "content": "Hi"}]},
        {"messages": []},
        {"messages": [{"content": "Hi"}]},
        {"messages": [{"role": "assistant", "tool_calls": "find"}]},
        {"text": "Hi", "memory_budget": 100},
    ],
)
def test_a_malformed_request_is_refused(fields):
    with pytest.raises(ValueError, match="messages"):
        MessagesRequest(**fields)


def test_an_open_tool_loop_that_cannot_fit_is_refused(client, user):
    with pytest.raises(InvalidInput, match="budget"):
        client.messages(user, [{"role": "user", "content": "Go."}, *openai_step(["c"], "row " * 200)], budget=100)
