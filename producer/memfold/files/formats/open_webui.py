"""Reads a chat from Open WebUI's JSON export. Its messages form a tree, and only the current branch is read."""

import html
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from memfold.files.formats.api_calls import Record, with_origin
from memfold.files.formats.branches import shown
from memfold.files.formats.messages import message, origin, turns_of
from memfold.files.formats.openai_responses import read_item
from memfold.files.turns import Item, NewChat, Skip
from memfold_schemas.content import as_list, as_object, first_of, text_of
from memfold_schemas.parts import as_text

NAME = "Open WebUI"

# An answer holds its reasoning and its tool calls as HTML. The block of an interrupted answer is never closed.
_BLOCK = re.compile(
    r'<details type="(reasoning|tool_calls|code_interpreter)"([^<>]*)>(.*?)(?:</details>|\Z)'
    r"|\A\s*<think>.*?(?:</think>|\Z)",
    re.DOTALL,
)
_ATTRIBUTE = re.compile(r' (name|arguments|result|output)="([^"]*)"')


def matches(record: Record) -> bool:
    chat = record.get("chat")
    history = chat.get("history") if isinstance(chat, dict) else None
    return isinstance(history, dict) and isinstance(history.get("messages"), dict)


def read(record: Record) -> Iterator[Item]:
    chat = record["chat"]
    messages = {key: as_object(said, "messages") for key, said in chat["history"]["messages"].items()}
    leaf = str(chat["history"].get("currentId"))
    branch, abandoned = shown(messages, leaf if leaf in messages else next(reversed(messages), ""), "parentId")
    fields = origin(record) | {"conversation": first_of(record, "id") or first_of(chat, "id")}
    yield NewChat()
    yield from abandoned
    if system := text_of(as_object(chat.get("params"), "params").get("system") or chat.get("system")):
        yield message("system", system, **fields)
    for said in branch:
        fields["time"] = said.get("timestamp") or fields["time"]
        yield from with_origin(_message(said), fields)
        if said.get("sources") or said.get("files"):
            yield Skip("attached files and sources")


def _message(said: Record) -> Iterator[Item]:
    if output := as_list(said.get("output"), "output"):
        for item in output:
            yield from read_item(as_object(item, "output"))
    elif said.get("role") == "assistant" and isinstance(said.get("content"), str):
        yield from turns_of("assistant", {"content": list(_parts(said["content"]))}, None)
    else:
        yield from turns_of(said.get("role"), said, None)


def _parts(answer: str) -> Iterator[Any]:
    end = 0
    for block in _BLOCK.finditer(answer):
        yield answer[end : block.start()].strip()
        end = block.end()
        if block[1] in (None, "reasoning"):
            yield {"type": "thinking"}
            continue
        given = {name: _unquoted(value) for name, value in _ATTRIBUTE.findall(block[2])}
        body = block[3].rpartition("</summary>")[2].strip()
        if block[1] == "code_interpreter":
            given |= {"name": block[1], "arguments": body}
        if "name" in given:
            yield {"type": "tool_use", "name": given["name"], "input": given.get("arguments")}
        if result := first_of(given, "result", "output") or (block[1] == "tool_calls" and _unquoted(body)):
            yield {"type": "tool_result", "content": result}
    yield answer[end:].strip()


def _unquoted(value: str) -> str:
    text = html.unescape(value)
    with suppress(ValueError):
        return as_text(json.loads(text))
    return text
