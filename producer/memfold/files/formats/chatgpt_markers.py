"""Replaces the markers in ChatGPT's text with the words that its web page showed for them.

A marker is a kind and its values between private-use characters: U+E200 opens it, U+E202 separates, U+E201 closes.
"""

import json
import re

# A reply that was stopped can end in the middle of a marker.
_MARKER = re.compile("\ue200([a-z_]+)\ue202([^\ue200\ue201]*)(?:\ue201|\\Z)")
_CITATION = re.compile("【[\\d:]+†[^【】]*】|[\ue203\ue204]")


def shown_text(text: str) -> str:
    return _CITATION.sub("", _MARKER.sub(lambda marker: _shown(marker[1], marker[2].split("\ue202")), text))


def _shown(kind: str, values: list[str]) -> str:
    if kind.endswith("entity") or kind == "product":
        return _name(values[0])
    if kind in ("url", "link_title", "video"):
        address = next((value for value in values[1:] if value.startswith("http")), None)
        return f"{values[0]} ({address})" if address and address != values[0] else values[0]
    # The other kinds are citations, pictures and widgets, which have no words in the sentence.
    return ""


def _name(value: str) -> str:
    """Return the name from `["city", "Porto", "in Portugal"]`, or from a marker that holds only the name."""
    if not value.startswith(("[", "{")):
        return value
    try:
        entity = json.loads(value, strict=False)
    except ValueError:
        entity = re.findall(r'"([^"]*)"', value)
    names = [entity.get("name")] if isinstance(entity, dict) else entity[1:2] or entity
    return next((name for name in names if isinstance(name, str)), "")
