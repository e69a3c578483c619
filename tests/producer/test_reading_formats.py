import io
import json
import zipfile

import pytest

from memfold import InvalidInput, TooLarge, Totals
from memfold.files import json_records, sources

OPENAI = [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": [{"type": "text", "text": "Hello"}]}]
SHAREGPT = {"id": 1, "conversations": [{"from": "human", "value": "Hi"}, {"from": "gpt", "value": "Hello"}]}
CLAUDE = {
    "uuid": "c-1",
    "chat_messages": [
        {"sender": "human", "text": "Hi", "content": [], "created_at": "2025-03-02T09:30:00Z"},
        {
            "sender": "assistant",
            "text": "",
            "content": [{"type": "thinking", "thinking": "Hmm"}, {"type": "text", "text": "Hello"}],
        },
    ],
}


def node(parent, role, text, **fields):
    content = {"content_type": "text", "parts": [{"content_type": "image_asset_pointer"}, text]}
    return {"parent": parent, "message": {"author": {"role": role}, "content": content, **fields}}


CHATGPT = {
    "id": "c-1",
    "create_time": 1740907800.5,
    "current_node": "e",
    "mapping": {
        "e": node("d", "assistant", "Hello\ue200cite\ue202turn0search1\ue201", create_time=1740907900),
        "root": {"parent": "missing", "message": None},
        "a": node("root", "system", "Be brief", metadata={"is_visually_hidden_from_conversation": True}),
        "b": node("a", "user", "Hi", create_time=None),
        "c": node("b", "assistant", "A reply that was regenerated"),
        "d": node("b", "assistant", "search('hi')", recipient="browser"),
    },
}


def lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


@pytest.mark.parametrize(
    "content",
    [
        OPENAI,
        {"messages": OPENAI},
        lines(OPENAI),
        lines([{"messages": OPENAI}]),
        [OPENAI],
        SHAREGPT,
        [SHAREGPT],
        [CLAUDE],
        [CHATGPT],
        [CHATGPT | {"current_node": None}],
        [{"type": "human", "data": {"content": "Hi"}}, {"type": "ai", "content": ["Hello"]}],
        [
            {"lc": 1, "type": "constructor", "id": ["langchain", "HumanMessage"], "kwargs": {"content": "Hi"}},
            {"lc": 1, "id": ["langchain", "AIMessageChunk"], "kwargs": {"content": "Hello"}},
        ],
        {"user": "ana", "events": [{"role": "user", "text": "Hi"}, {"role": "assistant", "text": "Hello"}]},
        "role,content\nuser,Hi\nassistant,Hello\n",
        "\ufeff" + json.dumps(OPENAI, indent=2).replace("\n", "\r\n"),
        zipped({"x/conversations.json": json.dumps([CLAUDE]), "users.json": "[1]", "x/._conversations.json": "\0"}),
    ],
    ids=lambda _: "",
)
def test_each_format_is_recognised_by_its_content(read, content):
    events = read(content, user="ana")
    assert [(e.user, e.role, e.text) for e in events] == [("ana", "user", "Hi"), ("ana", "assistant", "Hello")]
    assert events[0].time <= events[1].time


def test_totals_say_what_was_skipped_and_why(read):
    totals = Totals()
    read([CHATGPT], totals=totals)
    assert (totals.events, totals.formats) == (2, {"ChatGPT export"})
    assert totals.skipped == {"on an abandoned branch": 1, "hidden from the conversation": 1, "addressed to a tool": 1}


def test_tool_calls_and_their_results_are_kept(read):
    call = {"function": {"name": "weather", "arguments": '{"city": "Porto"}'}}
    events = read([{"role": "assistant", "content": None, "tool_calls": [call]}, {"role": "function", "content": "19"}])
    assert [(e.role, e.text) for e in events] == [("assistant", 'weather({"city": "Porto"})'), ("tool", "19")]


def test_plain_text_is_one_memory_a_line_item_or_paragraph(read):
    wrapped = "My sister Bea, who was a nurse for a long time, has now moved to\nPorto with her two children."
    text = f"[2025] likes jazz\nhas a dog\n\n{wrapped}\n\n## Allergies\n- peanuts\n---\n```\na\n\nb\n```\n"
    assert [event.text for event in read(text.replace("\n", "\r\n"))] == [
        "[2025] likes jazz",
        "has a dog",
        wrapped.replace("\n", " "),
        "Allergies",
        "Allergies: peanuts",
        "```\na\n\nb\n```",
    ]


def test_several_users_are_never_merged(read):
    memories = {"results": [{"memory": f"I am {name}", "user_id": name, "created_at": None} for name in ("ana", "ben")]}
    assert [event.user for event in read(memories)] == ["ana", "ben"]
    assert [event.text for event in read(memories, user="ben")] == ["I am ben"]
    with pytest.raises(InvalidInput, match=r"2 users \('ana', 'ben'\)"):
        read(memories, user="cai")


def test_half_an_emoji_and_nan_do_not_stop_a_file(read):
    [event] = read('{"text": "cut \\ud83d", "metadata": {"score": NaN}}')
    assert (event.text, event.metadata) == ("cut \ufffd", {"score": None})


@pytest.mark.parametrize("size", [1, 2, 3, 7])
def test_records_and_lines_do_not_depend_on_where_a_read_ends(read, monkeypatch, size):
    monkeypatch.setattr(json_records, "READ_CHARACTERS", size)
    text = json.dumps([{"text": "é😀 " * n, "pinned": False, "importance": 0.5} for n in range(1, 9)], indent=1)
    assert [event.text for event in read(text)] == ["é😀 " * n for n in range(1, 9)]
    with pytest.raises(InvalidInput, match="line 4:"):
        read(text.replace("false", "fals", 1))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"text": "a"}\n\n{"text": oops}\n', "file, line 3: is not valid JSON"),
        ('[{"text": "a"},\n{"text": "b"}', "file, line 2: .*cut short"),
        ('{"text": "a"}\n{"text": "b", "when": 1}', "file, line 2: 'when'"),
        ('{"id": 1, "text": "a"}\n{"id": 1, "text": "b"}', "file, line 2: id"),
        ('{"messages": [{"role": "user", "content": "a"}, 7]}', r"messages\[1\]"),
        ('{"name": "x"}', "not those of a known chat format"),
        ('{"mapping": {"a": {"parent": null}, "b": 1}}', "mapping: must be an object"),
        ('{"a":' * 100_000, "nested too deeply"),
        ("café".encode("cp1252"), "not UTF-8"),
        (zipped({"conversations.json": "[{"}), "file: conversations.json, line 1"),
        (zipped({"conversations.json": "[]"})[:-9], "zip is damaged"),
        (zipped({"[Content_Types].xml": ""}), "save it as CSV"),
    ],
    ids=lambda _: "",
)
def test_a_broken_file_is_refused_with_its_name_and_line(read, content, message):
    with pytest.raises(InvalidInput, match=message):
        read(content)


def test_input_past_a_limit_is_refused(read, monkeypatch):
    with pytest.raises(TooLarge, match="200 times its size"):
        read(zipped({"conversations.json": " " * (sources.ZIP_RATIO_FROM_BYTES + 1)}))
    monkeypatch.setattr(json_records, "RECORD_CHARACTERS", 100)
    with pytest.raises(TooLarge, match="one JSON record"):
        read({"text": "a" * 200})
