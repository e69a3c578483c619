"""Reading an event's stored metadata: the text that recall searches, and the values that `where` compares."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

from memfold_engine.text.words import terms

_LONGEST_KEY = 60
_EXCERPT = re.compile(r"\S.{0,119}(?= |$)|\S{1,120}")


def text_values(metadata: str | None) -> Iterator[tuple[str, str]]:
    """Each string at any depth, after the keys that lead to it."""
    return _strings("", json.loads(metadata)) if metadata else iter(())


def _strings(path: str, value: Any) -> Iterator[tuple[str, str]]:
    if isinstance(value, str):
        yield path, value
    elif isinstance(value, list):
        for item in value:
            yield from _strings(path, item)
    elif isinstance(value, dict):
        for key, item in value.items():
            yield from _strings((f"{path}.{key}" if path else key)[-_LONGEST_KEY:], item)


def search_terms(metadata: str | None) -> list[str]:
    return terms(" ".join(value for _, value in text_values(metadata))) if metadata else []


def excerpts(value: str) -> list[str]:
    """A value in pieces that are short enough to show beside an event."""
    return _EXCERPT.findall(" ".join(value.split()))


def shown(key: str, excerpt: str) -> str:
    """A colon would part the key from its value when an app sends this back and erasure looks for copies."""
    return f"[{' '.join(key.split())} = {excerpt}]"


def pairs(values: Mapping[str, Any]) -> frozenset[str]:
    """Each top-level string, number or boolean with its key, spelt so that only equal pairs are spelt alike.

    1 and 1.0 are equal, but neither equals "1" or true.
    """
    return frozenset(
        json.dumps([key, int(value) if isinstance(value, float) and value.is_integer() else value])
        for key, value in values.items()
        if isinstance(value, str | int | float)
    )


def has_values(metadata: str | None, wanted: Mapping[str, Any]) -> bool:
    stored = json.loads(metadata or "{}")
    return pairs({key: stored.get(key) for key in wanted}) == pairs(wanted)
