"""Reads a conversation from LibreChat's JSON export. Of its branches only the newest is read, as LibreChat shows it."""

from collections.abc import Iterator
from typing import Any

from memfold.files.formats.api_calls import Record
from memfold.files.formats.branches import shown
from memfold.files.formats.messages import message, turns_of
from memfold.files.turns import Item, NewChat, Skip
from memfold_schemas.content import as_list, as_object, first_of, kind_of, text_of
from memfold_schemas.parts import as_text

NAME = "LibreChat"


def matches(record: Record) -> bool:
    listed = first_of(record, "messagesTree", "messages")
    has_messages = isinstance(listed, list) and any(isinstance(it, dict) and "isCreatedByUser" in it for it in listed)
    return "conversationId" in record and has_messages


def read(record: Record) -> Iterator[Item]:
    branch = list(_flattened(first_of(record, "messagesTree", "messages")))
    messages = {str(said.get("messageId")): said for said in branch}
    yield NewChat()
    if record.get("branches") is not False and any(str(said.get("parentMessageId")) in messages for said in branch):
        branch, abandoned = shown(messages, next(reversed(messages)), "parentMessageId")
        yield from abandoned
    conversation = record["conversationId"]
    if system := text_of(as_object(record.get("options"), "options").get("promptPrefix")):
        yield message("system", system, conversation=conversation)
    for said in branch:
        if said.get("error") and not said.get("isCreatedByUser"):
            yield Skip("an error in place of an answer")
            continue
        parts = [usual for part in as_list(said.get("content"), "content") for usual in _parts(part)]
        role, sender = "user" if said.get("isCreatedByUser") else "assistant", said.get("sender")
        speaker = None if str(sender).lower() == role else sender
        body = {"content": parts or said.get("text")}
        yield from turns_of(role, body, speaker, time=said.get("createdAt"), conversation=conversation)


def _flattened(messages: object) -> Iterator[Record]:
    """Yield each message before its children, so that the last one ends the newest branch."""
    waiting = as_list(messages, "messages")[::-1]
    while waiting:
        yield (said := as_object(waiting.pop(), "messages"))
        waiting += reversed(as_list(said.get("children"), "children"))


def _parts(part: Any) -> Iterator[Any]:
    if kind_of(part) == "think":
        yield {"type": "thinking"}
    elif kind_of(part) == "tool_call":
        call = as_object(part.get("tool_call"), "tool_call")
        call |= as_object(call.get("function"), "function")
        yield {"type": "tool_use", "name": first_of(call, "name", "type"), "input": first_of(call, "args", "arguments")}
        if output := as_text(call.get("output")):
            yield {"type": "tool_result", "content": output}
    elif kind_of(part) == "text":
        yield part["text"].get("value") if isinstance(part.get("text"), dict) else part
