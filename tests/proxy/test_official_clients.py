"""OpenAI's own clients hold a streamed chat with a tool call, and the next conversation knows of it."""

import json
import os
import subprocess
from pathlib import Path

import openai
import pytest

from tests.proxy.chats import KEY, Chatter, turns
from tests.support.processes import need
from tests.support.upstream import Answer, streamed, streamed_call

ROOT = Path(__file__).parents[2]
SAMPLE = ROOT / "examples" / "typescript"
OPENING, QUESTION = "I moved to Lisbon last week. What is the weather there?", "Which city do I live in?"
RECORDED = [
    ("user", OPENING),
    ("tool", 'weather({"city": "Lisbon"})'),
    ("tool", "Sunny, 24 degrees."),
    ("assistant", "It is a fine day."),
    ("user", QUESTION),
    ("assistant", "You live in Lisbon."),
]


def model(fields):
    last = fields["messages"][-1]
    if last["role"] == "tool":
        return Answer(streamed("It is a fine day."))
    if last["content"] == OPENING:
        return Answer(streamed_call("weather", '{"city": "Lisbon"}'))
    return Answer(streamed("You live in Lisbon." if "moved to Lisbon" in json.dumps(fields) else "I do not know."))


def test_the_python_client(proxy, upstream, chatter):
    upstream.script = model
    client = openai.OpenAI(base_url=f"{proxy.url}/v1", api_key=KEY)
    tools = [{"type": "function", "function": {"name": "weather", "parameters": {"type": "object"}}}]

    def ask(messages):
        with client.chat.completions.stream(model="any", user=chatter.user, messages=messages, tools=tools) as stream:
            return stream.get_final_completion().choices[0].message

    call = ask(turns(OPENING))
    result = {"role": "tool", "tool_call_id": call.tool_calls[0].id, "content": "Sunny, 24 degrees."}
    assert ask([*turns(OPENING), call, result]).content == "It is a fine day."
    assert ask(turns(QUESTION)).content == "You live in Lisbon."
    events = chatter.events()
    assert [(event["role"], event["text"]) for event in events] == RECORDED
    assert len({event["conversation"] for event in events}) == 2


def test_the_node_client_in_the_manuals_sample(proxy, upstream, http):
    node = need("node")
    if not (SAMPLE / "node_modules").exists():
        pytest.skip("The sample's packages are not installed (npm install --prefix examples/typescript)")
    upstream.script = model
    env = os.environ | {"MEMFOLD_URL": proxy.url, "MEMFOLD_API_KEY": KEY}
    ran = subprocess.run([node, "--import", "tsx", "chat.ts"], cwd=SAMPLE, env=env, capture_output=True, text=True)
    assert ran.stdout.splitlines() == ["It is a fine day.", "You live in Lisbon."], ran.stderr
    assert [(event["role"], event["text"]) for event in Chatter(http, "ana").events()] == RECORDED


def test_the_manual_shows_the_sample_that_is_run():
    sample, page = ((ROOT / name).read_text(encoding="utf-8") for name in (SAMPLE / "chat.ts", "docs/proxy.md"))
    assert f"```typescript\n{sample}```" in page
