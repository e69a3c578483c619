"""Reads a conversation from Claude's data export."""

from collections.abc import Iterator
from typing import Any

from memfold.files.formats.messages import message
from memfold.files.turns import Item, NewChat
from memfold_schemas.content import as_list, as_object, joined, text_of

NAME = "Claude export"


def matches(record: dict[str, Any]) -> bool:
    return "chat_messages" in record


def read(record: dict[str, Any]) -> Iterator[Item]:
    yield NewChat()
    for entry in as_list(record["chat_messages"], "chat_messages"):
        said = as_object(entry, "chat_messages")
        time = said.get("created_at") or record.get("created_at")
        yield message(said.get("sender"), _text(said), time=time, conversation=record.get("uuid"))


def _text(said: dict[str, Any]) -> str:
    parts = [as_object(part, "content") for part in as_list(said.get("content"), "content")]
    # If a message has parts, its `text` field repeats them with the model's reasoning mixed in.
    spoken = [part for part in parts if part.get("type") not in ("thinking", "tool_use", "tool_result")]
    words = text_of(spoken)
    if not words and spoken == parts:
        words = text_of(said.get("text"))
    attachments = [as_object(item, "attachments") for item in as_list(said.get("attachments"), "attachments")]
    return joined(words, *(text_of(attachment.get("extracted_content")) for attachment in attachments))
