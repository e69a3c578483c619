"""Recognises each JSON record by its fields, and opens the objects that only wrap other records."""

from collections.abc import Iterator
from typing import Any

from memfold.files.formats import (
    agent_turns,
    chatgpt,
    claude,
    claude_code,
    codex,
    events,
    langchain,
    mem0,
    openai_chat,
    sharegpt,
    spare_fields,
)
from memfold.files.formats.api_calls import system_prompt
from memfold.files.formats.apps import API_FORMATS, APP_FORMATS
from memfold.files.formats.messages import ROLES, message, origin
from memfold.files.formats.unknown import UnknownFormat, list_fields
from memfold.files.messengers import RECORD_FORMATS
from memfold.files.totals import Totals
from memfold.files.turns import Item, NewChat, Turn
from memfold_schemas.content import first_of, usual_role
from memfold_schemas.errors import InvalidInput

# The first format that matches is used, so the formats with the most distinctive fields come first.
FORMATS = (
    chatgpt,
    claude,
    claude_code,
    codex,
    sharegpt,
    mem0,
    agent_turns,
    langchain,
    events,
    openai_chat,
)
# Apps write these formats themselves, and add a speaker or a time under names of their own.
_OPEN_FORMATS = sharegpt, mem0, agent_turns, langchain, openai_chat, *API_FORMATS
_CHATS = "messages", "conversations"
_WRAPPERS = *_CHATS, "events", "results", "memories", "loglines"


def read(record: Any, totals: Totals) -> Iterator[Item]:
    if isinstance(record, str):
        totals.formats.add("plain text")
        yield Turn({"text": record})
    elif _is_role_and_text(record):
        totals.formats.add(langchain.NAME)
        yield message(*record)
    elif isinstance(record, list):
        yield from _unwrap({"messages": record}, "messages", totals)
    elif not isinstance(record, dict):
        raise UnknownFormat("found a bare value where a JSON object, such as an event or a chat message, should be")
    elif app := next((format for format in (*APP_FORMATS, *RECORD_FORMATS) if format.matches(record)), None):
        totals.formats.add(app.NAME)
        yield from _with_spare_fields(app.read(record), record, app in _OPEN_FORMATS, totals)
    elif key := next((key for key in _WRAPPERS if isinstance(record.get(key), list)), None):
        yield from _unwrap(record, key, totals)
    elif format := next((format for format in FORMATS if format.matches(record)), None):
        totals.formats.add(format.NAME)
        yield from _with_spare_fields(format.read(record), record, format in _OPEN_FORMATS, totals)
    else:
        raise UnknownFormat(f"the fields ({list_fields(record)}) are not those of a known chat format")


def _with_spare_fields(items: Iterator[Item], record: dict[str, Any], is_open: bool, totals: Totals) -> Iterator[Item]:
    for item in items:
        if isinstance(item, Turn):
            if is_open:
                spare_fields.fill_in(item, record)
            totals.unused_fields.update(spare_fields.unused(item, record))
        yield item


def _is_role_and_text(record: Any) -> bool:
    """Whether the record is a message as LangChain abbreviates it: `["human", "Hello"]`."""
    is_pair = isinstance(record, list) and len(record) == 2 and all(isinstance(part, str) for part in record)
    return is_pair and usual_role(record[0]) in ROLES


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
                    totals.unused_fields.update(spare_fields.unused(item, record))
                yield item
        except InvalidInput as error:
            raise type(error)(f"{key}[{index}]: {error}") from None
    if key in _CHATS:
        yield NewChat()
