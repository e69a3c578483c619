"""Splits plain text and Markdown into lines, list items, code blocks and wrapped paragraphs."""

import re
from collections.abc import Iterator
from typing import IO, NamedTuple

from memfold.files.formats.stamps import OPENING_DATE
from memfold.files.turns import Place
from memfold_schemas import limits
from memfold_schemas.errors import TooLarge

HEADING = re.compile(r"(#{1,6})\s+")
BULLET = re.compile(r"([-*+•]|\d{1,3}[.)])\s+")
FENCES = "```", "~~~"

_SENTENCE_ENDS = tuple(".!?:…。！？؟।")
# Editors wrap lines well past the first width, so the break after a shorter line was typed on purpose. The second is
# the narrowest usual margin.
_WRAPPED_FROM = 50
_MARGIN = 70
_UNFINISHED = re.compile(
    r"(?:[,;(&–—-]|\b(?:a|an|the|my|his|her|our|their|your|of|to|in|on|at|by|for|from|with|near|about|and|or|but|as"
    r"|than|that|which|who|when|where|because|if|so|then|is|are|was|were|has|have|had|called|named))$"
)
_OPENS_SENTENCE = re.compile(r"(?:I|My|We|Our|You|Your|He|His|She|Her|They|Their|It|The|This|That|There|An?)\b(?!\.)")
# This matches an item that only limits the item above it.
_CONDITION = re.compile(
    r"\(?(?:unless|except|but|only|if|until|provided|as long as|apart from|other than|not (?:if|when|on|in)"
    r"|außer|es sei denn|sauf|à moins|salvo|excepto|exceto|a menos|tranne|tenzij|behalve)\b|除非",
    re.IGNORECASE,
)


class Block(NamedTuple):
    line: int
    indent: int
    text: str


def blocks(text: IO[str], place: Place) -> Iterator[Block]:
    held: list[str] = []
    start = size = indent = 0
    in_code = False
    for number, raw in enumerate(iter(lambda: text.readline(limits.TEXT_BYTES + 2), ""), 1):
        line, depth = raw.strip(), len(raw[: len(raw) - len(raw.lstrip())].expandtabs(4))
        if in_code:
            held.append("\n" + raw.rstrip())
        elif held and depth > indent and BULLET.match(held[0]) and (condition := _condition(line)):
            held[-1] = held[-1].rstrip(".,")
            held.append(", " + condition)
        elif held and _continues(held, line):
            held.append(" " + line)
        else:
            if held:
                yield Block(start, indent, "".join(held))
            held, start, size, indent = [line] if line else [], number, 0, depth
        in_code ^= line.startswith(FENCES) and line.count(line[:3]) == 1
        if (size := size + len(raw.rstrip("\r\n"))) > limits.TEXT_BYTES:
            place.line = start
            raise TooLarge(f"text: is over the limit of {limits.TEXT_BYTES:,} bytes")
    if held:
        yield Block(start, indent, "".join(held))


def ends_sentence(line: str) -> bool:
    return line.rstrip("\"'”’)*_").endswith(_SENTENCE_ENDS)


def _condition(line: str) -> str | None:
    words = line[mark.end() :] if (mark := BULLET.match(line)) else ""
    return words if _CONDITION.match(words) else None


def _continues(held: list[str], line: str) -> bool:
    above = held[-1].strip()
    if not line or HEADING.match(above) or HEADING.match(line) or BULLET.match(line) or line.startswith(FENCES):
        return False
    if len(above) < _WRAPPED_FROM or ends_sentence(above) or not (line[0].islower() or ends_sentence(line)):
        return False
    if _UNFINISHED.search(above[-20:]):
        return True
    if _OPENS_SENTENCE.match(line) or OPENING_DATE.match(line):
        return False
    # A line in lower case continues a capitalised one. Any other continues only a line that had no room for it.
    return (line[0].islower() and not held[0][0].islower()) or len(above) + len(line.split()[0]) >= _MARGIN
