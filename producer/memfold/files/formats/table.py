"""Reads CSV whose header names an event's fields, as `memfold export` or a spreadsheet saves it."""

import csv
import io
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import IO, Any

from memfold.files.cells import unescape
from memfold.files.totals import Totals
from memfold.files.turns import Item, Place, Skip, Turn
from memfold_schemas import limits
from memfold_schemas.content import as_object
from memfold_schemas.errors import InvalidInput
from memfold_schemas.events import Event

_TITLE_LINES = 20
_OTHER_NAMES = {
    "text": ("content", "message", "memory"),
    "user": ("userid", "username"),
    "time": ("timestamp", "datetime", "createdat", "created", "date"),
    "speaker": ("agent", "author", "sender"),
    "conversation": ("conversationid", "sessionid", "threadid"),
}
_KNOWN = {*Event.model_fields, *(name for names in _OTHER_NAMES.values() for name in names)}
_CLOCK = re.compile(r"\d\d?:\d\d")


@dataclass(frozen=True)
class Header:
    line: int
    delimiter: str
    names: list[str]
    fields: list[str | None]
    crlf: bool


def find_header(head: str, expected: bool) -> Header | None:
    """Find the header among the first lines.

    Unless a table is `expected`, a header needs two known column names, so that prose is not taken for one.
    """
    best, most = None, 0
    for number, line in enumerate(islice(io.StringIO(head, newline=""), _TITLE_LINES), 1):
        for delimiter in ",;\t|":
            names = [name.strip() for name in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])]
            fields, known = _fields(names), sum(_plain(name) in _KNOWN for name in names)
            is_markdown = line.lstrip().startswith("|")
            if "text" in fields and known > most and (expected or (known > 1 and not is_markdown)):
                best, most = Header(number, delimiter, names, fields, line.endswith("\r\n")), known
        if most > 1:
            break
    if expected and not best:
        raise InvalidInput(f"no header with a column named text in the first {_TITLE_LINES} lines")
    return best


def read(text: IO[str], header: Header, place: Place, totals: Totals) -> Iterator[Item]:
    place.line = header.line
    plain = [_plain(name) for name in header.names]
    if twice := next((name for name in sorted(_KNOWN) if plain.count(name) > 1), None):
        raise InvalidInput(f"two columns are named {twice}")
    if titles := sum(bool(line.strip(',;|" \t\r\n')) for line in list(islice(text, header.line))[:-1]):
        totals.skipped["lines above the header"] += titles
    # The csv module has one field size limit for the whole process, so this code never lowers it.
    csv.field_size_limit(max(csv.field_size_limit(), 2 * limits.TEXT_BYTES))
    rows = csv.reader(text, delimiter=header.delimiter, skipinitialspace=True, strict=True)
    place.line += 1
    try:
        for row in rows:
            # Where rows end in CRLF, Windows has changed the line breaks inside the cells too.
            cells = [unescape(cell.replace("\r\n", "\n") if header.crlf else cell) for cell in row]
            if any(cells):
                yield Skip("repeated header") if cells == header.names else _turn(cells, header, totals)
            place.line = header.line + rows.line_num + 1
    except csv.Error as error:
        raise InvalidInput(f"is not valid CSV ({error}); check the row's quotes") from None


def _plain(name: str) -> str:
    return re.sub(r"[\s_\-\ufeff]", "", name).lower()


def _fields(names: list[str]) -> list[str | None]:
    plain = [_plain(name) for name in names]
    fields: list[str | None] = [None] * len(names)
    for field in Event.model_fields:
        if name := next((name for name in (field, *_OTHER_NAMES.get(field, ())) if name in plain), None):
            fields[plain.index(name)] = field
    return fields


def _turn(cells: list[str], header: Header, totals: Totals) -> Turn:
    if any(cells[len(header.names) :]):
        raise InvalidInput(f"has more cells than the header; put quotes around text that holds {header.delimiter!r}")
    fields: dict[str, Any] = {"text": ""}
    extras: dict[str, str] = {}
    for number, (name, field, cell) in enumerate(zip(header.names, header.fields, cells, strict=False), 1):
        if cell and field:
            fields[field] = cell
        elif cell:
            extras[name or f"column {number}"] = cell
    if _CLOCK.match(fields.get("time", "")) and (day := next((n for n in extras if _plain(n) == "date"), None)):
        fields["time"] = f"{extras.pop(day)} {fields['time']}"
    if "importance" in fields:
        fields["importance"] = _share(fields["importance"])
    if "replaces" in fields:
        fields["replaces"] = _ids(fields["replaces"])
    totals.extra_columns.update(extras)
    return Turn(fields | {"metadata": extras | _metadata(fields.get("metadata", "{}"))})


def _share(cell: str) -> float:
    # Importance is at most 1, so a comma in it is a decimal comma and never separates thousands.
    try:
        return float(cell.replace(",", ".").removesuffix("%")) / (100 if cell.endswith("%") else 1)
    except ValueError:
        raise InvalidInput("importance: must be a number from 0 to 1") from None


def _ids(cell: str) -> Any:
    """Read a JSON list of ids, or a single id. An id may hold a comma or a space, so the cell is never split."""
    if not cell.startswith("["):
        return [cell]
    try:
        return json.loads(cell)
    except (ValueError, RecursionError):
        raise InvalidInput('replaces: must be one id, or a JSON list such as ["a", "b"]') from None


def _metadata(cell: str) -> dict[str, Any]:
    try:
        return as_object(json.loads(cell), "metadata")
    except ValueError:
        raise InvalidInput("metadata: must be a JSON object") from None
