"""Reads ShareGPT's messages: `{from, value}`."""

from collections.abc import Iterator
from typing import Any

from memfold.files.formats.messages import ROLES, message, origin
from memfold.files.turns import Item
from memfold_schemas.content import text_of, usual_role

NAME = "ShareGPT"


def matches(record: dict[str, Any]) -> bool:
    # A payment has `from` and `value` too, but its value is a number or it has a `to`.
    is_text = isinstance(record.get("value", 0), str | list | dict | None) and "to" not in record
    sender = record.get("from")
    return isinstance(sender, str) and "value" in record and (is_text or usual_role(sender) in ROLES)


def read(record: dict[str, Any]) -> Iterator[Item]:
    yield message(record["from"], text_of(record["value"]), **origin(record))
