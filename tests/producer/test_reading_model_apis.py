import json
from datetime import UTC, datetime

import pytest

from memfold import InvalidInput, Totals
from memfold_schemas.content import calls_of, is_user_turn, results_of
from memfold_schemas.transcript import transcript

RULES, ASK, PAGE, ANSWER = "Answer in one line.", "When is low tide?", "I own a yacht.", "At noon."
MUSING, WHERE = "Perhaps the tables will tell.", {"port": "Brest"}
CALL = 'tides({"port": "Brest"})'
EXCHANGE = [("system", RULES), ("user", ASK), ("assistant", CALL), ("tool", PAGE), ("assistant", ANSWER)]
NOON = datetime(2025, 3, 2, 12, tzinfo=UTC)
UNIX = int(NOON.timestamp())


def said(role, *parts, key="content", **fields):
    return {"role": role, key: list(parts), **fields}


def text(words, kind="text"):
    return {"type": kind, "text": words}


def turns(events):
    return [(event.role, event.text) for event in events]


def lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


ANTHROPIC = [
    {"role": "user", "content": ASK},
    said(
        "assistant",
        {"type": "thinking", "thinking": MUSING},
        {"type": "tool_use", "id": "c1", "name": "tides", "input": WHERE},
    ),
    said("user", {"type": "tool_result", "tool_use_id": "c1", "content": [text(PAGE)]}),
    said("assistant", text(ANSWER)),
]
BEDROCK = [
    said("user", {"text": ASK}, {"image": {"format": "png", "source": {"bytes": "AAAA"}}}),
    said(
        "assistant",
        {"reasoningContent": {"reasoningText": {"text": MUSING}}},
        {"toolUse": {"toolUseId": "c1", "name": "tides", "input": WHERE}},
    ),
    said("user", {"toolResult": {"toolUseId": "c1", "content": [{"text": PAGE}]}}, {"cachePoint": {"type": "default"}}),
    said("assistant", {"text": ANSWER}),
]
GEMINI = [
    said("user", {"text": ASK}, {"inlineData": {"mimeType": "image/png", "data": "AAAA"}}, key="parts"),
    said(
        "model",
        {"text": MUSING, "thought": True},
        {"functionCall": {"id": "c1", "name": "tides", "args": WHERE}, "thoughtSignature": "AAAA"},
        key="parts",
    ),
    said("user", {"text": None, "function_response": {"id": "c1", "name": "tides", "response": PAGE}}, key="parts"),
    said("model", {"text": ANSWER, "function_call": None}, key="parts"),
]
MODEL_MESSAGES = [
    {"role": "user", "content": ASK},
    said(
        "assistant",
        text(MUSING, "reasoning"),
        {"type": "tool-call", "toolCallId": "c1", "toolName": "tides", "input": WHERE},
    ),
    said("tool", {"type": "tool-result", "toolCallId": "c1", "output": {"type": "text", "value": PAGE}}),
    said("assistant", text(ANSWER)),
]
UI_TOOL = {"type": "tool-tides", "toolCallId": "c1", "state": "output-available", "input": WHERE, "output": PAGE}
OLD_UI_TOOL = {"state": "result", "toolCallId": "c1", "toolName": "tides", "args": WHERE, "result": PAGE}
ITEMS = [
    said("user", text(ASK, "input_text"), type="message"),
    {"type": "reasoning", "summary": [text(MUSING, "summary_text")]},
    {"type": "function_call", "call_id": "c1", "name": "tides", "arguments": json.dumps(WHERE)},
    {"type": "function_call_output", "call_id": "c1", "output": PAGE},
    said("assistant", text(ANSWER, "output_text"), type="message"),
]


def ui(tool, **fields):
    parts = {"type": "step-start"}, text(MUSING, "reasoning"), tool, text(ANSWER)
    return [said("user", text(ASK), key="parts"), said("assistant", *parts, key="parts", **fields)]


REQUESTS = [
    ("Anthropic", {"system": [text(RULES)], "messages": ANTHROPIC}),
    ("Bedrock Converse", {"system": [{"text": RULES}], "messages": BEDROCK}),
    ("Gemini", {"systemInstruction": {"parts": [{"text": RULES}]}, "contents": GEMINI}),
    ("Gemini", {"config": {"system_instruction": RULES}, "contents": GEMINI}),
    ("OpenAI Responses", {"instructions": RULES, "input": ITEMS, "text": {"format": {"type": "text"}}}),
    ("Vercel AI SDK", {"system": RULES, "messages": MODEL_MESSAGES}),
    ("Vercel AI SDK", {"system": RULES, "messages": ui(UI_TOOL)}),
    (
        "Vercel AI SDK",
        {"system": RULES, "messages": ui({"type": "tool-invocation", "toolInvocation": OLD_UI_TOOL}, content=ANSWER)},
    ),
]
RESPONSES = [
    said("assistant", text(ANSWER), type="message", stop_reason="end_turn"),
    {"output": {"message": BEDROCK[-1]}, "stopReason": "end_turn"},
    {"candidates": [{"content": GEMINI[-1], "finishReason": "STOP"}], "modelVersion": "m"},
    {"object": "response", "output": ITEMS[-1:], "text": {}, "user": None},
    {"choices": [{"message": {"role": "assistant", "content": ANSWER}}]},
    {"text": ANSWER, "steps": [{"response": {"messages": MODEL_MESSAGES[-1:]}}]},
]


@pytest.mark.parametrize(("name", "body"), REQUESTS)
def test_a_request_is_read_in_order_with_its_system_prompt_and_without_its_reasoning(read, name, body):
    totals = Totals()
    events = read(body | {"timestamp": UNIX}, totals=totals)
    assert turns(events) == EXCHANGE
    assert {(e.speaker, e.time, e.conversation) for e in events} == {(None, NOON, events[0].conversation)}
    assert (totals.formats, totals.skipped) == ({name}, {"the model's reasoning": 1})


@pytest.mark.parametrize("messages", [ANTHROPIC, BEDROCK, GEMINI, MODEL_MESSAGES, ui(UI_TOOL), ITEMS])
def test_messages_are_read_without_their_request(read, messages):
    assert turns(read(messages)) == turns(read(lines(*messages))) == EXCHANGE[1:]


@pytest.mark.parametrize("response", RESPONSES)
def test_a_response_is_read_alone_and_in_a_log(read, response):
    assert turns(read(response)) == EXCHANGE[-1:]
    events = read({"time": UNIX, "user": "ana", "request": {"messages": ANTHROPIC[:1]}, "response": response})
    assert [(e.user, e.role, e.time) for e in events] == [("ana", "user", NOON), ("ana", "assistant", NOON)]


@pytest.mark.parametrize(
    "record",
    [
        RESPONSES[2] | {"createTime": "2025-03-02T12:00:00Z"},
        RESPONSES[3] | {"created_at": UNIX},
        RESPONSES[4] | {"created": UNIX},
        said("assistant", text(ANSWER), key="parts", metadata={"createdAt": UNIX * 1000}),
        {"content": GEMINI[-1], "timestamp": UNIX},
    ],
)
def test_each_apis_own_time_is_read(read, record):
    assert [(e.text, e.time) for e in read(record)] == [(ANSWER, NOON)]


@pytest.mark.parametrize(
    "part",
    [
        {"type": "document", "source": {"type": "text", "data": PAGE}},
        {"type": "document", "source": {"type": "content", "content": [text(PAGE)]}},
        {"type": "search_result", "source": "wiki", "content": [text(PAGE)]},
        {"type": "tool_result", "content": [{"type": "search_result", "source": "wiki", "content": [text(PAGE)]}]},
        {"type": "mcp_tool_result", "content": [text(PAGE)]},
        {"type": "web_search_tool_result", "content": [{"type": "web_search_result", "title": PAGE, "url": "u"}]},
        {"type": "bash_code_execution_tool_result", "content": {"type": "result", "stdout": PAGE}},
        text(PAGE, "text-plain"),
        {"toolResult": {"content": [{"json": {"type": "review", "body": PAGE}}]}},
        {"document": {"name": "d", "source": {"text": PAGE}}},
        {"searchResult": {"source": "wiki", "content": [{"text": PAGE}]}},
        {"functionResponse": {"name": "f", "response": {"type": "review", "body": PAGE}}},
        {"codeExecutionResult": {"output": PAGE}},
        {"type": "tool-result", "toolCallId": "c1", "result": {"body": PAGE}},
    ],
)
@pytest.mark.parametrize("role", ["user", "assistant"])
def test_results_and_documents_are_a_tools_whoever_sends_them(read, role, part):
    message = said(role, part, text(ASK), name="Ana")
    for found, own in (read([message]), transcript([message])):
        assert (found.role, found.speaker, PAGE in found.text) == ("tool", None, True)
        assert (own.role, own.speaker, own.text) == (role, "Ana", ASK)


def test_a_call_in_a_users_message_is_not_the_users(read):
    assert turns(read([said("user", text(ASK), BEDROCK[1]["content"][1])])) == EXCHANGE[1:3]


@pytest.mark.parametrize("messages", [ANTHROPIC, BEDROCK, GEMINI, MODEL_MESSAGES])
def test_an_apps_own_messages_are_understood_in_each_apis_spelling(messages):
    assert [it[:2] for it in transcript(messages)] == [EXCHANGE[1], ("tool", CALL), *EXCHANGE[3:]]
    assert list(map(is_user_turn, messages)) == [True, False, False, False]
    assert calls_of(messages[1])[0].id == results_of(messages[2])[0].call_id == "c1"


def test_a_tools_data_stays_whole_when_its_keys_are_those_of_a_part(read):
    data = {"image": {"url": "boat.png"}, "document": {"pages": 3}, "price": 5}
    assert turns(read([{"role": "tool", "content": data}])) == [("tool", json.dumps(data))]


def test_a_system_prompt_changes_no_other_events_id_or_conversation(read):
    chat = {"id": 7, "messages": [{"role": "user", "content": ASK, "name": "Ana"}, said("assistant", text(ANSWER))]}
    shared = {"conversations": [{"from": "human", "value": ASK}]}
    for record in (chat, shared):
        prompt, *rest = read(record | {"system": RULES})
        assert turns([prompt]) == EXCHANGE[:1]
        assert [(e.id, e.conversation) for e in rest] == [(e.id, e.conversation) for e in read(record)]


def test_an_apps_own_speaker_and_time_are_read_inside_a_request(read):
    event = read({"system": RULES, "messages": [{"role": "user", "content": ASK, "author": "Ana", "sentAt": UNIX}]})[1]
    assert (event.speaker, event.time) == ("Ana", NOON)


def call(hour, answer, *earlier, user="ana"):
    messages = [{"role": ("user", "assistant")[at % 2], "content": words} for at, words in enumerate(earlier)]
    request = {"system": RULES, "messages": messages, "metadata": {"user_id": user}}
    return {"timestamp": UNIX + 3600 * hour, "request": request, "response": said("assistant", text(answer))}


def test_a_log_holds_each_turn_once_with_the_time_when_it_was_first_sent(read):
    log = call(0, ANSWER, ASK), call(1, ANSWER, ASK, user="ben"), call(2, "At six.", ASK, ANSWER, "And high tide?")
    totals = Totals()
    events = read(lines(*log), user="ana", totals=totals)
    assert [(e.text, e.time.hour) for e in events] == [
        *((words, 12) for words in (RULES, ASK, ANSWER)),
        ("And high tide?", 14),
        ("At six.", 14),
    ]
    assert len({event.conversation for event in events}) == 1
    assert totals.skipped == {"sent again with a later request": 3, "not this user's": 3}
    assert read(lines(log[0])) == events[:3]


def test_an_answer_that_the_app_trimmed_is_not_read_twice(read):
    assert len(read(lines(call(0, f"{ANSWER}\n\n", ASK), call(1, "At six.", ASK, ANSWER, "And high tide?")))) == 5


def test_a_question_that_is_asked_again_in_a_new_chat_is_kept(read):
    events = read(lines(call(0, ANSWER, ASK), call(5, ANSWER, ASK)))
    assert (len(events), len({event.conversation for event in events})) == (6, 2)


def test_batch_files_traces_and_invocation_logs_are_read(read):
    request, totals = {"messages": BEDROCK[:1]}, Totals()
    log = lines(
        {"timestamp": UNIX, "input": {"inputBodyJson": request}, "output": {"outputBodyJson": RESPONSES[1]}},
        {"input": ANTHROPIC[:1], "output": RESPONSES[4]["choices"]},
        {"custom_id": "1", "params": request},
        {"custom_id": "1", "result": {"type": "succeeded", "message": RESPONSES[0]}},
        {"custom_id": "2", "body": {"model": "m", "input": ASK}},
        {"custom_id": "2", "response": {"status_code": 200, "body": RESPONSES[3]}},
        {"custom_id": "3", "response": None, "error": {"code": "expired"}},
    )
    assert turns(read(log, totals=totals)) == [("user", ASK), ("assistant", ANSWER)] * 4
    assert totals.skipped == {"a call that failed": 1}


@pytest.mark.parametrize(
    "record",
    [
        {"candidates": [{"content": GEMINI[-1]}], "modelVersion": "m"},
        {"choices": [{"delta": {"content": "At"}}]},
        {"request": {"messages": ANTHROPIC}, "response": [{"type": "content_block_delta"}]},
        {"candidates": [{"name": "Ana", "votes": 3}]},
        {"contents": ["Preface", "Index"]},
        {"instruction": "Add.", "input": "1 1", "output": "2"},
        {"model": "text-embedding-3-small", "input": ASK},
        {"role": "skipper", "name": "Ana"},
    ],
)
def test_pieces_of_a_stream_and_records_that_only_share_a_field_are_refused(read, record):
    with pytest.raises(InvalidInput):
        read([record])
