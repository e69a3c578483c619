"""Reads a conversation from ChatGPT's data export. Its messages form a tree, and only the current branch is read."""

import re
from collections.abc import Iterator
from typing import Any

from memfold.files.formats.messages import message
from memfold.files.turns import Item, NewChat, Skip
from memfold_schemas.content import as_object, first_of, text_of

NAME = "ChatGPT export"

# This matches the citation marks that ChatGPT's web page shows as links.
_CITATION = re.compile("\ue200(?:file)?cite\ue202[^\ue200\ue201]*\ue201|【[\\d:]+†[^【】]*】|[\ue203\ue204]")


def matches(record: dict[str, Any]) -> bool:
    return "mapping" in record


def read(record: dict[str, Any]) -> Iterator[Item]:
    nodes = {key: as_object(node, "mapping") for key, node in as_object(record["mapping"], "mapping").items()}
    messages = {key: as_object(node["message"], "message") for key, node in nodes.items() if node.get("message")}
    last = str(record.get("current_node"))
    live = _branch(nodes, last if last in nodes else _newest_leaf(nodes, messages))
    yield NewChat()
    yield from (Skip("on an abandoned branch") for _ in messages.keys() - set(live))
    conversation, time = first_of(record, "conversation_id", "id"), record.get("create_time")
    for said in (messages[key] for key in live if key in messages):
        content = as_object(said.get("content"), "content")
        if reason := _why_left_out(said, str(content.get("content_type"))):
            yield Skip(reason)
            continue
        time = said.get("create_time") or time
        text = _CITATION.sub("", text_of(first_of(content, "parts", "text")))
        yield message(as_object(said.get("author"), "author").get("role"), text, time=time, conversation=conversation)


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
