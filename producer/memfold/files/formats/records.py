"""Recognises each JSON record by its fields, and opens the objects that only wrap other records."""

from collections.abc import Iterator
from typing import Any

from memfold.files.formats import agent_turns, chatgpt, claude, events, langchain, mem0, openai_chat, sharegpt
from memfold.files.formats.api_calls import system_prompt
from memfold.files.formats.apps import APP_FORMATS
from memfold.files.formats.messages import origin
from memfold.files.messengers import RECORD_FORMATS
from memfold.files.totals import Totals
from memfold.files.turns import Item, NewChat, Turn
from memfold_schemas.content import first_of
from memfold_schemas.errors import InvalidInput

# The first format that matches is used, so the formats with the most distinctive fields come first.
FORMATS = chatgpt, claude, sharegpt, mem0, agent_turns, langchain, events, openai_chat
_CHATS = "messages", "conversations"
_WRAPPERS = *_CHATS, "events", "results", "memories"


def read(record: Any, totals: Totals) -> Iterator[Item]:
    if isinstance(record, str):
        totals.formats.add("plain text")
        yield Turn({"text": record})
    elif isinstance(record, list):
        yield from _unwrap({"messages": record}, "messages", totals)
    elif not isinstance(record, dict):
        raise InvalidInput("expected a JSON object, such as an event or a chat message")
    elif app := next((format for format in (*APP_FORMATS, *RECORD_FORMATS) if format.matches(record)), None):
        totals.formats.add(app.NAME)
        yield from app.read(record)
    elif key := next((key for key in _WRAPPERS if isinstance(record.get(key), list)), None):
        yield from _unwrap(record, key, totals)
    elif format := next((format for format in FORMATS if format.matches(record)), None):
        totals.formats.add(format.NAME)
        yield from format.read(record)
    else:
        found = ", ".join(repr(name[:40]) for name in list(record)[:8]) or "none"
        raise InvalidInput(f"text: is missing, and the fields ({found}) are not those of a known chat format")


def _unwrap(record: dict[str, Any], key: str, totals: Totals) -> Iterator[Item]:
    if key in _CHATS:
        label = first_of(record, "id")
        yield NewChat(None if label is None else str(label))
        yield from system_prompt(record, record.get("system"))
    shared = origin(record)
    for index, inner in enumerate(record[key]):
        try:
            for item in read(inner, totals):
                if isinstance(item, Turn):
                    item.fields |= {name: value for name, value in shared.items() if item.fields.get(name) is None}
                yield item
        except InvalidInput as error:
            raise InvalidInput(f"{key}[{index}]: {error}") from None
    if key in _CHATS:
        yield NewChat()
