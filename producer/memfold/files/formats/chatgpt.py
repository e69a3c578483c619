"""Reads a conversation from ChatGPT's data export. Its messages form a tree, and only the current branch is read."""

from collections.abc import Iterator
from typing import Any

from memfold.files.formats.chatgpt_markers import shown_text
from memfold.files.formats.messages import message
from memfold.files.turns import Item, NewChat, Skip
from memfold_schemas.content import as_object, first_of, text_of

NAME = "ChatGPT export"

_NODE_FIELDS = {"message", "parent", "children"}
_TEXT_FIELDS = {"text", "content", "message", "messages", "memory", "value"}


def matches(record: dict[str, Any]) -> bool:
    if mapping := record.get("mapping"):
        nodes = mapping.values() if isinstance(mapping, dict) else ()
        return any(isinstance(node, dict) and node.keys() & _NODE_FIELDS for node in nodes)
    # An export can hold a conversation that has a title and times, but no messages.
    is_chat = "mapping" in record or {"title", "create_time", "update_time"} <= record.keys()
    return is_chat and not record.keys() & _TEXT_FIELDS


def read(record: dict[str, Any]) -> Iterator[Item]:
    if not record.get("mapping"):
        yield Skip("a chat without messages")
        return
    nodes = {key: as_object(node, "mapping") for key, node in record["mapping"].items()}
    messages = {key: as_object(node["message"], "message") for key, node in nodes.items() if node.get("message")}
    live = _shown(nodes, messages, str(record.get("current_node")))
    yield NewChat()
    yield from (Skip("on an abandoned branch") for _ in messages.keys() - set(live))
    conversation, time = first_of(record, "conversation_id", "id"), record.get("create_time")
    if not time and not any(messages[key].get("create_time") for key in live if key in messages):
        time = record.get("update_time")
    for said in (messages[key] for key in live if key in messages):
        content = as_object(said.get("content"), "content")
        if reason := _why_left_out(said, str(content.get("content_type"))):
            yield Skip(reason)
            continue
        time = said.get("create_time") or time
        text = shown_text(text_of(first_of(content, "parts", "text")))
        yield message(as_object(said.get("author"), "author").get("role"), text, time=time, conversation=conversation)


def _shown(nodes: dict[str, dict[str, Any]], messages: dict[str, dict[str, Any]], last: str) -> list[str]:
    if any(node.get("parent") or node.get("children") for node in nodes.values()):
        return _branch(nodes, last if last in nodes else _newest_leaf(nodes, messages))
    # Without links there are no branches, so every message was shown.
    times = {key: said.get("create_time", "") for key, said in messages.items()}
    is_dated = all(isinstance(time, int | float) for time in times.values())
    return sorted(times, key=times.__getitem__) if is_dated else list(times)


def _branch(nodes: dict[str, dict[str, Any]], key: str) -> list[str]:
    """Return the keys of the messages from the root down to `key`. A missing parent or a loop ends the walk."""
    listed_under = {
        str(child): parent
        for parent, node in nodes.items()
        if isinstance(node.get("children"), list)
        for child in node["children"]
    }
    path: dict[str, None] = {}
    while key in nodes and key not in path:
        path[key] = None
        parent = str(nodes[key].get("parent"))
        key = parent if parent in nodes else listed_under.get(key, "")
    return list(reversed(path))


def _newest_leaf(nodes: dict[str, dict[str, Any]], messages: dict[str, dict[str, Any]]) -> str:
    def time(key: str) -> float:
        value = messages.get(key, {}).get("create_time")
        return value if isinstance(value, int | float) else 0

    parents = {str(node.get("parent")) for node in nodes.values()}
    return max((key for key in reversed(nodes) if key not in parents), key=time, default="")


def _why_left_out(said: dict[str, Any], kind: str) -> str | None:
    if as_object(said.get("metadata"), "metadata").get("is_visually_hidden_from_conversation"):
        return "hidden from the conversation"
    if kind in ("thoughts", "reasoning_recap"):
        return "the model's reasoning"
    if said.get("recipient") not in (None, "all"):
        return "addressed to a tool"
    if kind.startswith("tether_") or kind == "sonic_webpage":
        return "web pages that the model read"
    return None
