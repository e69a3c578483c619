import html
import json
from datetime import UTC, datetime

import pytest

from memfold import Totals

START = int(datetime(2025, 3, 2, 14, tzinfo=UTC).timestamp())


def rows(events):
    return [(event.role, event.speaker, event.text, event.time.minute) for event in events]


def web_ui(answer, current="b"):
    def node(parent, role, minute, **fields):
        return {"parentId": parent, "role": role, "timestamp": START + 60 * minute, **fields}

    messages = {
        "b": node("a", "assistant", 2, **answer),
        "a": node(None, "user", 1, content="Any frost tonight?"),
        "c": node("a", "assistant", 3, content="Ask me later."),
    }
    chat = {"params": {"system": "Be a gardener."}, "history": {"currentId": current, "messages": messages}}
    return [{"id": "chat-1", "user_id": "ana", "created_at": START, "chat": chat}]


def attribute(value):
    return html.escape(json.dumps(value))


AS_HTML = (
    '<details type="reasoning" done="true">\n<summary>Thought</summary>\n> Look it up.\n</details>\n'
    f'<details type="tool_calls" name="forecast" arguments="{attribute("Ghent")}" result="{attribute("<2 degrees")}">\n'
    "<summary>Tool Executed</summary>\n</details>\nCover the beans."
)
AS_ITEMS = [
    {"type": "reasoning", "content": [{"type": "output_text", "text": "Look it up."}]},
    {"type": "function_call", "name": "forecast", "arguments": "Ghent"},
    {"type": "function_call_output", "output": [{"type": "input_text", "text": "<2 degrees"}]},
    {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "Cover the beans."}]},
]


@pytest.mark.parametrize("answer", [{"content": AS_HTML}, {"content": AS_HTML, "output": AS_ITEMS}])
def test_open_webui_gives_the_current_branch_with_its_tools_apart(read, answer):
    totals = Totals()
    events = read(web_ui(answer), totals=totals)
    assert rows(events) == [
        ("system", None, "Be a gardener.", 0),
        ("user", None, "Any frost tonight?", 1),
        ("assistant", None, "forecast(Ghent)", 2),
        ("tool", None, "<2 degrees", 2),
        ("assistant", None, "Cover the beans.", 2),
    ]
    assert {(event.user, event.conversation) for event in events} == {("ana", "chat-1")}
    assert (totals.formats, totals.skipped) == (
        {"Open WebUI"},
        {"on an abandoned branch": 1, "the model's reasoning": 1},
    )


def test_open_webui_without_a_current_message_gives_the_last_branch(read):
    assert read(web_ui({"content": "No."}, current=None))[-1].text == "Ask me later."


def test_reasoning_that_was_interrupted_is_left_out(read):
    assert read(web_ui({"content": '<details type="reasoning" done="false">Hmm'}))[-1].role == "user"


def libre(id, parent, sender, minute, **fields):
    when = {"createdAt": f"2025-03-02T14:0{minute}:00.000Z", "isCreatedByUser": sender in ("User", "Ana")}
    return {"messageId": id, "parentMessageId": parent, "sender": sender, **when, **fields}


PARTS = [
    {"type": "think", "think": "Look it up."},
    {"type": "tool_call", "tool_call": {"name": "forecast", "args": "Ghent", "output": "1 degree"}},
    {"type": "text", "text": "Cover the beans."},
]
FIRST, OLD = libre("a", "0", "User", 1, text="Any frost?"), libre("b", "a", "Sprout", 2, text="Ask me later.")
NEW, THANKS = libre("c", "a", "Sprout", 3, text="", content=PARTS), libre("d", "c", "Ana", 4, text="Will do.")


@pytest.mark.parametrize(
    ("messages", "abandoned"),
    [
        ({"messagesTree": [FIRST | {"children": [OLD, NEW | {"children": [THANKS]}]}]}, 1),
        ({"branches": True, "messages": [FIRST, OLD, NEW, THANKS]}, 1),
        ({"branches": False, "messages": [FIRST, NEW, THANKS]}, 0),
    ],
)
def test_librechat_gives_the_newest_branch_with_its_tools_apart(read, messages, abandoned):
    totals = Totals()
    events = read({"conversationId": "c-1", "options": {"promptPrefix": "Be a gardener."}, **messages}, totals=totals)
    assert rows(events) == [
        ("system", None, "Be a gardener.", 1),
        ("user", None, "Any frost?", 1),
        ("assistant", "Sprout", "forecast(Ghent)", 3),
        ("tool", None, "1 degree", 3),
        ("assistant", "Sprout", "Cover the beans.", 3),
        ("user", "Ana", "Will do.", 4),
    ]
    assert (totals.formats, {event.conversation for event in events}) == ({"LibreChat"}, {"c-1"})
    assert (totals.skipped["on an abandoned branch"], totals.skipped["the model's reasoning"]) == (abandoned, 1)


def tavern(name, minute, words, **fields):
    return {"name": name, "is_user": name == "Ana", "send_date": f"March 2, 2025 2:0{minute}pm", "mes": words, **fields}


def test_sillytavern_gives_the_chosen_swipes_and_each_speaker(read):
    used = [{"name": "dice", "parameters": "d6", "result": "4"}]
    log = [
        {"user_name": "Ana", "character_name": "Sprout", "chat_metadata": {}},
        tavern("Sprout", 1, "Welcome.", swipes=["Go away.", "Welcome."], swipe_id=1, extra={"reasoning": "Be kind."}),
        tavern("Ana", 2, "I roll.", is_system=True),
        tavern("System", 3, "<details>dice</details>", is_system=True, extra={"tool_invocations": used}),
        tavern("Narrator", 4, "Rain falls.", extra={"type": "narrator"}),
    ]
    totals = Totals()
    events = read("\n".join(map(json.dumps, log)), totals=totals)
    assert rows(events) == [
        ("assistant", "Sprout", "Welcome.", 1),
        ("user", "Ana", "I roll.", 2),
        ("assistant", None, "dice(d6)", 3),
        ("tool", None, "4", 3),
        ("system", "Narrator", "Rain falls.", 4),
    ]
    assert (totals.formats, totals.skipped) == (
        {"SillyTavern"},
        {"on an abandoned branch": 1, "the model's reasoning": 1},
    )


@pytest.mark.parametrize(
    "sent",
    ["March 2, 2025 2:00pm", "2025-3-2 @14h 00m 00s 0ms", "2025-03-02@14h00m00s", "2025-03-02T14:00:00Z", START * 1000],
)
def test_each_of_sillytaverns_date_spellings_is_read(read, sent):
    assert read(tavern("Ana", 0, "Hi", send_date=sent))[0].time.timestamp() == START
