"""Reads ShareGPT's messages: `{from, value}`."""

from collections.abc import Iterator
from typing import Any

from memfold.files.formats.messages import message, origin
from memfold.files.turns import Item
from memfold_schemas.content import text_of

NAME = "ShareGPT"


def matches(record: dict[str, Any]) -> bool:
    return "from" in record and "value" in record


def read(record: dict[str, Any]) -> Iterator[Item]:
    yield message(record["from"], text_of(record["value"]), **origin(record))
