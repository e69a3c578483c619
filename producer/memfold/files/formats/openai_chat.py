"""Reads OpenAI's chat messages: `{role, content, name}`."""

from collections.abc import Iterator
from typing import Any

from memfold.files.formats.messages import origin, turns_of
from memfold.files.turns import Item
from memfold_schemas.content import first_of
from memfold_schemas.errors import InvalidInput

NAME = "OpenAI chat"

# A record with its text under one of these keys is refused. It would otherwise be skipped as an empty message.
_MISPLACED = {"message", "body", "value", "parts", "Content"}


def matches(record: dict[str, Any]) -> bool:
    return "role" in record or "content" in record


def read(record: dict[str, Any]) -> Iterator[Item]:
    if "content" not in record and (misplaced := _MISPLACED & record.keys()):
        raise InvalidInput(f"content: is missing; rename {min(misplaced)!r} to 'content'")
    body = record | {"content": first_of(record, "content", "text", "refusal")}
    yield from turns_of(record.get("role"), body, first_of(record, "name", "speaker"), **origin(record))
