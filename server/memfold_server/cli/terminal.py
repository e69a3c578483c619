"""Prints the commands' output. Control codes in users' text are escaped on a terminal, and unchanged in a pipe."""

import io
import re
import sys
from collections.abc import Iterable, Sequence
from datetime import datetime

from pydantic import BaseModel
from rich.cells import cell_len
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

# This matches control codes other than tab and line feed, and the marks that reverse the direction of text.
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202d\u202e]")


def harmless(text: str) -> str:
    # JSON uses the same escape, so escaped JSON is still valid and has the same value.
    return _CONTROL.sub(lambda code: f"\\u{ord(code[0]):04x}", text.replace("\r\n", "\n"))


def one_line(text: str) -> str:
    return " ".join(harmless(text).split())


class Output(io.StringIO):
    """Wraps standard output as a file object, for code that writes to a file."""

    def write(self, text: str) -> int:
        return sys.stdout.write(harmless(text) if sys.stdout.isatty() else text)


def show(text: str) -> None:
    if text:
        Output().write(text + "\n")


def show_json(model: BaseModel) -> None:
    show(model.model_dump_json(indent=2))


def show_table(heads: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print aligned columns. No row is wrapped or cut, so that an id can be copied and a row found with grep."""
    lines = [list(heads), *([_cell(value) for value in row] for row in rows)]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        show(
            "  ".join(cell + " " * (width - cell_len(cell)) for cell, width in zip(line, widths, strict=True)).rstrip()
        )


def report(message: str) -> None:
    """Print one line on standard error."""
    print(one_line(message), file=sys.stderr)


def progress() -> Progress:
    """Draw progress bars on standard error, if it is a terminal."""
    return Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        MofNCompleteColumn(),
        TimeElapsedColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
        disable=not sys.stderr.isatty(),
    )


def _cell(value: object) -> str:
    if isinstance(value, datetime):
        return value.isoformat(timespec="seconds")
    return "-" if value is None else one_line(str(value))
