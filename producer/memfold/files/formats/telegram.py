"""Reads Telegram Desktop's JSON export, of one chat or of a whole account."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta, timezone
from typing import Any

from memfold.files.formats import people
from memfold.files.turns import Item, NewChat, Skip
from memfold_schemas.content import as_list, as_object, first_of, text_of

NAME = "Telegram"

_LISTS = "chats", "left_chats"
_CHAT_TYPES = (
    *("personal_chat", "bot_chat", "saved_messages", "replies", "verification_codes", "private_group"),
    *("private_supergroup", "public_supergroup", "private_channel", "public_channel"),
)


def matches(record: dict[str, Any]) -> bool:
    return any(map(_is_chat, _chats(record)))


def read(record: dict[str, Any]) -> Iterator[Item]:
    names = people.Names()
    for listed in _chats(record):
        chat = as_object(listed, "chats")
        yield NewChat()
        for entry in as_list(chat.get("messages"), "messages"):
            yield from _message(as_object(entry, "messages"), chat, names)


def _chats(record: dict[str, Any]) -> list[Any]:
    lists = [record[key].get("list") for key in _LISTS if isinstance(record.get(key), dict)]
    return [chat for chats in lists if isinstance(chats, list) for chat in chats] or [record]


def _is_chat(chat: object) -> bool:
    if not isinstance(chat, dict) or chat.get("type") not in _CHAT_TYPES or not isinstance(chat.get("messages"), list):
        return False
    return all(isinstance(first, dict) and first.keys() & {"date", "date_unixtime"} for first in chat["messages"][:1])


def _message(message: dict[str, Any], chat: dict[str, Any], names: people.Names) -> Iterator[Item]:
    if message.get("type") == "service":
        yield Skip(people.NOTICE)
        return
    account, parts, key = message.get("from_id"), message.get("text"), first_of(chat, "id", "name")
    sender = names.of(account, message.get("from") or "Deleted Account")
    text = "".join(map(_part, parts)) if isinstance(parts, list) else text_of(parts)
    fields: dict[str, Any] = {"time": _time(message), "conversation": key and f"telegram-{key}"}
    if "forwarded_from" in message:
        yield from people.forwarded(message["forwarded_from"], sender, text, **fields)
    else:
        # A chat with a bot has the bot's own id.
        is_bot = chat.get("type") == "bot_chat" and account == f"user{key}"
        yield from people.said(sender, text, bot=is_bot, **fields)


def _part(part: object) -> str:
    if not isinstance(part, dict):
        return text_of(part)
    text = text_of(part.get("text"))
    match part.get("type"):
        case "blockquote":
            return f"\n{people.as_quotation(text)}\n"
        case "pre":
            return f"```\n{text}\n```"
        case "text_link" if part.get("href") not in (None, text):
            return f"{text} ({part['href']})"
    return text


def _time(message: dict[str, Any]) -> object:
    """`date` is the exporting computer's clock, so its distance from `date_unixtime` is the offset."""
    with suppress(KeyError, TypeError, ValueError, OverflowError, OSError):
        instant = datetime.fromtimestamp(int(message["date_unixtime"]), UTC)
        offset = datetime.fromisoformat(message["date"]).replace(tzinfo=UTC) - instant
        if not offset % timedelta(minutes=15):
            return instant.astimezone(timezone(offset))
    return first_of(message, "date_unixtime", "date")
