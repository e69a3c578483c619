import json

import pytest

from memfold_engine.ingest import stream_entries
from memfold_engine.storage import history
from memfold_engine.storage.stream import StreamEntry
from memfold_schemas import limits
from tests.support.apps import client_of
from tests.support.engines import example_chat

USER = "/v1/users/ana"
JSON = {"Content-Type": "application/json"}


def event(**fields):
    return "/events", {"events": [{"text": "Hi"} | fields]}


def nested(depth):
    return {"a": nested(depth - 1)} if depth else 1


@pytest.mark.parametrize(
    ("limit", "request_of"),
    [
        (limits.TEXT_BYTES, lambda size: event(text="é " * (size // 3) + "a" * (size % 3))),
        (limits.METADATA_BYTES, lambda size: event(metadata={"a": "x" * (size - len('{"a": ""}'))})),
        (limits.METADATA_DEPTH, lambda size: event(metadata=nested(size))),
        (limits.NAME_CHARACTERS, lambda size: event(id="𝒳" * size, conversation="𝒴" * size)),
        (limits.REPLACED_EVENTS, lambda size: event(id="𝒳" * 256, replaces=[f"{n:𝒴>256}" for n in range(size)])),
        (limits.BATCH_EVENTS, lambda size: ("/events", {"events": [{"text": "Hi"}] * size})),
        (limits.QUERY_CHARACTERS, lambda size: ("/recall", {"query": "x" * size})),
        (limits.BUDGET_TOKENS, lambda size: ("/recall", {"query": "x", "budget": size})),
    ],
    ids=["text", "metadata", "nesting", "name", "replaces", "batch", "query", "budget"],
)
def test_input_at_a_limit_passes_and_one_more_is_refused_by_name(each_engine, limit, request_of):
    http = client_of(each_engine)
    passed, refused = (http.post(USER + path, json=body) for path, body in map(request_of, (limit, limit + 1)))
    assert (passed.status_code, refused.status_code) == (200, 422)
    assert str(limit) in refused.json()["detail"].replace(",", "")


@pytest.mark.parametrize("chunked", [False, True])
def test_a_body_at_the_limit_passes_and_one_byte_more_is_refused(engine, chunked):
    bodies = (b'{"events": []}'.ljust(limits.BODY_BYTES + extra) for extra in (0, 1))
    http = client_of(engine)
    passed, refused = (http.post(f"{USER}/events", content=iter([b]) if chunked else b, headers=JSON) for b in bodies)
    assert (passed.status_code, refused.status_code) == (200, 413)
    assert f"{limits.BODY_BYTES:,}" in refused.text


@pytest.mark.parametrize("depth", [500, 100_000])
def test_deep_json_is_refused_by_name_on_both_ways_in(engine, depth):
    deep = '{"user": "ana", "text": "Hi", "metadata": {"a": ' + "[" * depth + "]" * depth + "}}"
    reply = client_of(engine).post(f"{USER}/events", content=f'{{"events": [{deep}]}}', headers=JSON)
    assert reply.status_code == 422
    assert "16 levels" in reply.text
    assert "16 levels" in stream_entries.parse_entry(StreamEntry("1-0", {b"event": deep.encode()})).reason


def test_a_refusal_of_very_many_faults_is_short(engine):
    body = json.dumps({"events": [{}] * 1_000_000})
    reply = client_of(engine).post(f"{USER}/events", content=body, headers=JSON)
    assert reply.status_code == 422
    assert len(reply.text) < 500


def test_long_events_end_a_page_early_and_the_cursor_goes_on(each_memory, monkeypatch):
    monkeypatch.setattr(history, "PAGE_CHARACTERS", 250)
    each_memory.send({"text": "x" * 100} for _ in range(3))
    http = client_of(each_memory.engine)
    first = http.get(f"{USER}/events").json()
    second = http.get(f"{USER}/events", params={"cursor": first["next"]}).json()
    assert (len(first["events"]), len(second["events"]), second["next"]) == (2, 1, None)


def test_a_message_of_350_kb_is_compressed_and_a_fact_in_it_recalled(memory):
    # Rules of dashes make up the size, because they are quick to embed.
    filler = "".join(f"{event['text']}\n{'-' * 690}\n" for event in example_chat(100))
    half = (filler * 3)[:175_000]
    memory.say(f"{half}\nThe boiler's serial number is KX-4471.\n{half}")
    assert memory.compress(500).state == "done"
    memory.index()
    assert 0 < memory.context().tokens <= 500
    assert "KX-4471" in memory.recall("serial number of the boiler", budget=300).text
