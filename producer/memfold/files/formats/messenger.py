"""Reads a thread from Facebook's download of Messenger, or from Messenger's own download of encrypted chats."""

import re
from collections.abc import Iterator
from typing import Any

from memfold.files.formats import people
from memfold.files.turns import Item, NewChat, Skip
from memfold_schemas.content import as_list, as_object, first_of, text_of
from memfold_schemas.errors import InvalidInput

NAME = "Messenger"

_SENDER = "sender_name", "senderName"
_NOTICE_TYPES = "Call", "Subscribe", "Unsubscribe"
# The export gives these lines the same fields as a typed message.
_NOTICE = re.compile(
    r"(.{1,100} r|R)eacted \W{1,12} to your message|Liked a message|You are now connected on Messenger\.?"
)
_ATTACHMENT = re.compile(r".{1,100} sent an? (attachment|link|photo|video|sticker|GIF|voice message)\.")


def matches(record: dict[str, Any]) -> bool:
    messages = record.get("messages")
    if "participants" not in record or not isinstance(messages, list):
        return False
    if not messages:
        return "thread_path" in record or "threadName" in record
    return any(_is_message(message) for message in messages)


def read(record: dict[str, Any]) -> Iterator[Item]:
    yield NewChat()
    # The folder above the thread's own changes when the thread is archived.
    thread = str(record.get("thread_path") or "").rpartition("/")[2] or first_of(record, "title", "threadName")
    conversation = f"messenger-{_repaired(str(thread))[:200]}" if thread else None
    messages = [as_object(entry, "messages") for entry in as_list(record["messages"], "messages")]
    # Facebook lists the newest first. Reversing before the sort keeps messages of the same instant in order.
    for message in sorted(messages if "threadName" in record else reversed(messages), key=_milliseconds):
        text = _repaired(text_of(first_of(message, "content", "text")))
        if first_of(message, "is_unsent", "isUnsent"):
            yield Skip(people.DELETED)
        elif message.get("type") in _NOTICE_TYPES or "call_duration" in message or _NOTICE.fullmatch(text.strip()):
            yield Skip(people.NOTICE)
        elif _ATTACHMENT.fullmatch(text):
            yield Skip(people.MEDIA)
        else:
            sender = _repaired(text_of(first_of(message, *_SENDER)))
            yield from people.said(sender, text, time=_milliseconds(message), conversation=conversation)


def _is_message(message: object) -> bool:
    return isinstance(message, dict) and (
        message.keys() >= {"sender_name", "timestamp_ms"} or message.keys() >= {"senderName", "timestamp", "isUnsent"}
    )


def _milliseconds(message: dict[str, Any]) -> float:
    if not isinstance(time := first_of(message, "timestamp_ms", "timestamp"), int | float):
        raise InvalidInput("timestamp_ms: must be a number in every message")
    return time


def _repaired(text: str) -> str:
    """Facebook writes each byte of UTF-8 as a character of its own. Text that is not written so stays as it is."""
    try:
        return text.encode("latin-1").decode()
    except UnicodeError:
        return text
