"""Streams the records of a JSON array, of JSON Lines, or of several arrays in a row.

The standard decoder does the parsing. Unlike the streaming parsers, it says where an error is, and it accepts the NaN
and the half emoji that real exports hold.
"""

import json
import re
from collections.abc import Iterator
from typing import IO, Any

from memfold.files.turns import NewChat, Place
from memfold_schemas.errors import InvalidInput, TooLarge

RECORD_CHARACTERS = 128 * 1024**2
READ_CHARACTERS = 1024**2

_DECODER = json.JSONDecoder()
# Files joined with `cat` keep their byte-order marks.
_MARK = re.compile(r"[^\s\ufeff]")
# A parse error this near the buffer's end may only mean that the buffer cuts a token, such as -Infinity, in two.
_LONGEST_TOKEN = 16


def json_records(text: IO[str], place: Place) -> Iterator[Any]:
    """Yield each record, and a NewChat before each outermost array. `place` is set to the record's first line."""
    window = _Window(text, place)
    while mark := window.peek():
        if mark != "[":
            yield window.value()
            continue
        window.step()
        yield NewChat()
        while window.peek() != "]":
            yield window.value()
            if window.peek() == ",":
                window.step()
            elif window.peek() != "]":
                raise InvalidInput("is not valid JSON: expecting ',' or ']'; the file may be cut short")
        window.step()


class _Window:
    """The part of the text that is in memory."""

    def __init__(self, text: IO[str], place: Place) -> None:
        self._text, self._place = text, place
        self._buffer, self._at, self._counted = "", 0, 0
        place.line = 1

    def peek(self) -> str:
        """Return the next character that is not space, or an empty string at the end of the text."""
        while not (mark := _MARK.search(self._buffer, self._at)):
            self._at = len(self._buffer)
            if not self._read_more():
                return ""
        self._at = mark.start()
        self._count_lines(self._at)
        return mark[0]

    def step(self) -> None:
        self._at += 1

    def value(self) -> Any:
        while True:
            try:
                value, self._at = _DECODER.raw_decode(self._buffer, self._at)
            except json.JSONDecodeError as error:
                cut = error.msg.startswith("Unterminated") or error.pos > len(self._buffer) - _LONGEST_TOKEN
                if not (cut and self._read_more()):
                    self._count_lines(error.pos)
                    raise InvalidInput(f"is not valid JSON: {error.msg.removesuffix(' at')}") from None
            except ValueError:
                raise InvalidInput("holds a number with too many digits") from None
            else:
                return value

    def _read_more(self) -> bool:
        held = len(self._buffer) - self._at
        if held >= RECORD_CHARACTERS:
            raise TooLarge(f"one JSON record is past the limit of {RECORD_CHARACTERS:,} characters; write one a line")
        # The buffer doubles at each read, so the time to parse a long record grows linearly with its length.
        more = self._text.read(min(max(READ_CHARACTERS, held), RECORD_CHARACTERS - held))
        if more:
            self._count_lines(self._at)
            self._buffer, self._at, self._counted = self._buffer[self._at :] + more, 0, 0
        return bool(more)

    def _count_lines(self, until: int) -> None:
        self._place.line += self._buffer.count("\n", self._counted, until)
        self._counted = until
