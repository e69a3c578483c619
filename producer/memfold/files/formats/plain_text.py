"""Reads plain text and Markdown. Each line, list item, code block or wrapped paragraph becomes one event."""

import re
from collections.abc import Iterator
from typing import IO

from memfold.files.turns import Item, Place, Turn
from memfold_schemas import limits
from memfold_schemas.errors import TooLarge

_HEADING = re.compile(r"#{1,6}\s+")
_BULLET = re.compile(r"([-*+•]|\d{1,3}[.)])\s+")
_RULE = re.compile(r"[-*_=]{3,}")
_FENCES = "```", "~~~"
_SENTENCE_ENDS = tuple(".!?:…。！？؟।")
# Editors wrap lines well past this width, so the break after a shorter line was typed on purpose.
_WRAPPED_FROM = 50


def read(text: IO[str], place: Place) -> Iterator[Item]:
    heading = ""
    for line, block in _blocks(text, place):
        place.line = line
        if mark := _HEADING.match(block):
            block = heading = block[mark.end() :]
        elif mark := _BULLET.match(block):
            # An item keeps its heading, because "Peanuts" means little without the "Allergies" above it.
            block = f"{heading.rstrip(':')}: {block[mark.end() :]}" if heading else block[mark.end() :]
        if not _RULE.fullmatch(block):
            yield Turn({"text": block})


def _blocks(text: IO[str], place: Place) -> Iterator[tuple[int, str]]:
    held: list[str] = []
    start = size = 0
    in_code = False
    for number, raw in enumerate(iter(lambda: text.readline(limits.TEXT_BYTES + 2), ""), 1):
        line = raw.strip()
        if in_code:
            held.append("\n" + raw.rstrip())
        elif held and _continues(held[-1].strip(), line):
            held.append(" " + line)
        else:
            if held:
                yield start, "".join(held)
            held, start, size = [line] if line else [], number, 0
        in_code ^= line.startswith(_FENCES) and line.count(line[:3]) == 1
        if (size := size + len(raw.rstrip("\r\n"))) > limits.TEXT_BYTES:
            place.line = start
            raise TooLarge(f"text: is over the limit of {limits.TEXT_BYTES:,} bytes")
    if held:
        yield start, "".join(held)


def _continues(above: str, line: str) -> bool:
    if not line or _HEADING.match(above) or _HEADING.match(line) or _BULLET.match(line) or line.startswith(_FENCES):
        return False
    return len(above) >= _WRAPPED_FROM and not _ends_sentence(above) and (line[0].islower() or _ends_sentence(line))


def _ends_sentence(line: str) -> bool:
    return line.rstrip("\"'”’)*_").endswith(_SENTENCE_ENDS)
