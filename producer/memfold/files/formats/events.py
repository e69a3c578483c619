"""Reads memfold's own events, as `memfold export` writes them."""

from collections.abc import Iterator
from typing import Any

from memfold.files.turns import Item, Turn

NAME = "memfold events"


def matches(record: dict[str, Any]) -> bool:
    return "text" in record and "content" not in record


def read(record: dict[str, Any]) -> Iterator[Item]:
    yield Turn(record)
