"""Reads memfold's own events, as `memfold export` writes them."""

from collections.abc import Iterator
from typing import Any

from memfold.files.formats.messages import trimmed
from memfold.files.formats.unknown import UnknownFormat, list_fields
from memfold.files.turns import Item, Turn
from memfold_schemas.events import Event

NAME = "memfold events"

_FIELDS = frozenset(Event.model_fields)
_ALWAYS_EXPORTED = {"user", "id", "time", "pinned", "metadata"}


def matches(record: dict[str, Any]) -> bool:
    return "text" in record and "content" not in record


def read(record: dict[str, Any]) -> Iterator[Item]:
    if others := [name for name in record if name not in _FIELDS]:
        raise UnknownFormat(f"{list_fields(others)}: no such field in an event; the record has {list_fields(record)}")
    # An export names the user exactly as stored, so that it reads back whole.
    yield Turn(record if record.keys() >= _ALWAYS_EXPORTED else record | {"user": trimmed(record.get("user"))})
