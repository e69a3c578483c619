"""Reads a conversation from Claude's data export. Where a prompt was edited, only the shown branch is read."""

from collections.abc import Iterator
from typing import Any

from memfold.files.formats.messages import message
from memfold.files.turns import Item, NewChat, Skip
from memfold_schemas.content import as_list, as_object, first_of, joined, text_of

NAME = "Claude export"

_NO_PARENT = "00000000-0000-4000-8000-000000000000"


def matches(record: dict[str, Any]) -> bool:
    messages = record.get("chat_messages", "") or []
    is_list = "chat_messages" in record and isinstance(messages, list)
    return is_list and all(isinstance(said, dict) and "sender" in said for said in messages)


def read(record: dict[str, Any]) -> Iterator[Item]:
    yield NewChat()
    messages = record["chat_messages"] or []
    shown = _branch(messages, str(record.get("current_leaf_message_uuid")))
    yield from (Skip("on an abandoned branch") for _ in range(len(messages) - len(shown)))
    for said in shown:
        time = said.get("created_at") or record.get("created_at")
        yield message(said.get("sender"), _text(said), time=time, conversation=record.get("uuid"))


def _branch(messages: list[dict[str, Any]], leaf: str) -> list[dict[str, Any]]:
    """Return the messages from the first one down to `leaf`, or else to the last one in the list."""
    places = {str(said["uuid"]): place for place, said in enumerate(messages) if said.get("uuid")}
    if not any(str(said.get("parent_message_uuid")) in places for said in messages):
        return messages
    path: dict[int, None] = {}
    place = places.get(leaf, len(messages) - 1)
    while place >= 0 and place not in path:
        path[place] = None
        parent = messages[place].get("parent_message_uuid", "missing")
        # Where the parent is missing from the file, the walk goes on with the message above.
        place = -1 if parent in (None, _NO_PARENT) else places.get(str(parent), place - 1)
    return [messages[place] for place in reversed(path)]


def _text(said: dict[str, Any]) -> str:
    parts = [as_object(part, "content") for part in as_list(said.get("content"), "content")]
    # If a message has parts, its `text` field repeats them with the model's reasoning mixed in.
    spoken = [part for part in parts if part.get("type") not in ("thinking", "tool_use", "tool_result")]
    words = text_of([first_of(it, "text", "transcript") if it.get("type") == "voice_note" else it for it in spoken])
    if not words and spoken == parts:
        words = text_of(said.get("text"))
    attachments = [as_object(item, "attachments") for item in as_list(said.get("attachments"), "attachments")]
    return joined(words, *(text_of(attachment.get("extracted_content")) for attachment in attachments))
