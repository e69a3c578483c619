"""Reads a channel that DiscordChatExporter saved as JSON."""

from collections.abc import Iterator
from typing import Any

from memfold.files.formats import people
from memfold.files.turns import Item, NewChat, Skip
from memfold_schemas.content import as_list, as_object, first_of, text_of

NAME = "Discord"

# The exporter writes a type's number where it has no name for it. 19 is a reply; 20 and 23 are answers to commands.
_SPOKEN = "Default", "Reply", "ChatInputCommand", "ContextMenuCommand", "0", "19", "20", "23"


def matches(record: dict[str, Any]) -> bool:
    return "messages" in record and all(isinstance(record.get(key), dict) for key in ("guild", "channel"))


def read(record: dict[str, Any]) -> Iterator[Item]:
    yield NewChat()
    channel, names = first_of(record["channel"], "id", "name"), people.Names()
    for entry in as_list(record["messages"], "messages"):
        message = as_object(entry, "messages")
        if str(message.get("type", "Default")) not in _SPOKEN:
            yield Skip(people.NOTICE)
            continue
        author, text = as_object(message.get("author"), "author"), text_of(message.get("content"))
        sender = names.of(author.get("id"), first_of(author, "nickname", "name"))
        fields: dict[str, Any] = {"time": message.get("timestamp"), "conversation": channel and f"discord-{channel}"}
        if passed_on := as_object(message.get("forwardedMessage"), "forwardedMessage"):
            yield from people.forwarded(None, sender, text_of(passed_on.get("content")), **fields)
        if text.strip() or not passed_on:
            yield from people.said(sender, text, bot=bool(author.get("isBot")), **fields)
