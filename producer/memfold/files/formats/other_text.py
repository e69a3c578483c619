"""Refuses text that is not notes, and whose speakers or times would be lost if it were read as notes."""

import re

from memfold.files.formats.stamps import CLOCK
from memfold.files.formats.unknown import UnknownFormat

_FENCED = re.compile(r"^```.*?(?:^```|\Z)", re.MULTILINE | re.DOTALL)
_COLUMN = r"(?=[^\n]*\| *(?:{}) *\|)"
_OPENINGS = {
    "an HTML or XML document": r"<(?:!doctype|html|\?xml)",
    "an RTF document": r"\{\\rtf",
    "a calendar or a contact card": r"BEGIN:V(?:CALENDAR|CARD)",
    "e-mail": r"(?=(?:[^\n]+\n){0,99}?From: [^\n@]*@)(?:[^\n]+\n){0,99}?(?:Date|Sent): ",
}
_LINES = {
    "subtitles": rf"{CLOCK}(?: --> |,){CLOCK}",
    "a Markdown table of messages; save it as CSV": _COLUMN.format("text|message|content")
    + _COLUMN.format("speaker|author|sender|role|from|time|timestamp|date"),
}
# A line such as "09:30 dentist" is a note. Seconds or brackets show that a program wrote the time.
_CLOCKED = re.compile(rf"(?:[A-Z][a-z]{{2}} +\d\d? )?\d\d?:\d\d:\d\d|[\[(]{CLOCK}[\])]|{CLOCK}$|\[?1\d{{9}}\b(?![-/])")


def refuse(head: str) -> None:
    if found := _kind("\n".join(head.strip().splitlines())):
        raise UnknownFormat(f"found {found}")


def _kind(head: str) -> str | None:
    prose = _FENCED.sub("", head)
    for name, pattern in _OPENINGS.items():
        if re.match(pattern, head, re.IGNORECASE):
            return name
    for name, pattern in _LINES.items():
        if re.search(f"^{pattern}", prose, re.IGNORECASE | re.MULTILINE):
            return name
    lines = [line.strip() for line in prose.splitlines() if line.strip()]
    clocked = sum(bool(_CLOCKED.match(line)) for line in lines)
    if clocked >= max(2, len(lines) / 3):
        return "a log whose lines have a time but no whole date; start each line like 2025-03-02 09:30"
    return None
