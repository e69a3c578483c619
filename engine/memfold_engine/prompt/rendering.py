"""Notes as the text of a prompt: a heading for each date, then a line for each note.

The items of topic summaries come first in their part, with one line for each subject.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import date, datetime, timedelta
from itertools import groupby

from memfold_engine.text.caches import text_cache
from memfold_engine.values import Entry, Opening, Rendered
from memfold_schemas.notes import Note, Period

# Spelt out because strftime follows the process's locale.
MONTHS = (
    *("January", "February", "March", "April", "May", "June"),
    *("July", "August", "September", "October", "November", "December"),
)
UP_TO = "Up to"
"""How the heading of the topic summaries starts."""
_ANY_UP_TO = f"{UP_TO} 30 September 2000\n"
HEADING = re.compile(rf"^(?:Week of |{UP_TO} )?(?:\d{{1,2}} )?(?:{'|'.join(MONTHS)}) \d{{4}}$", re.MULTILINE)
# Every line of a note after its first starts with this, so no text can pose as a heading or as another speaker.
GUTTER = "\n | "
OUTDATED = "(outdated)"
_WHEN = rf"(?:\d{{1,2}}|(?:\d{{1,2}} )?(?:{'|'.join(MONTHS)})(?: \d{{4}})?)"
REMARK = rf"\((?:outdated|(?:said )?\d+\+? times(?:, {_WHEN} to {_WHEN})?|the start of a long (?:table|listing))\)"
"""A pattern for every remark that memfold adds after a statement."""
_PARTS = ("standing", "body", "recent")
_PERIODS = ("month", "week", "day")
_DAYS = date.max.toordinal()


def first_day(time: datetime, period: Period) -> date:
    day = time.date()
    if period == "month":
        return day.replace(day=1)
    return day - timedelta(days=day.weekday()) if period == "week" else day


def heading(time: datetime, period: Period = "day") -> str:
    return _heading(first_day(time, period), period)


@text_cache(4096)
def _heading(day: date, period: Period) -> str:
    month = f"{MONTHS[day.month - 1]} {day.year}"
    return {"month": month, "week": f"Week of {day.day} {month}", "day": f"{day.day} {month}"}[period]


def line(speaker: str | None, text: str) -> str:
    body = GUTTER.join(text.splitlines())
    name = " ".join(speaker.replace(":", " ").split()) if speaker else ""
    return f"{name}: {body}" if name else f"- {body}"


def rendered(entry: Entry) -> Rendered:
    if entry.rendered is None:
        note = entry.note
        part, day = _PARTS.index(note.part), first_day(note.time, note.period)
        if note.item:
            section, subject = _section(part, date.min, 0), note.speaker or ""
            title, text, shared = UP_TO, " ".join(note.text.split()), [_ANY_UP_TO, line(note.speaker, "").rstrip()]
        else:
            section, subject = _section(part, day, _PERIODS.index(note.period)), ""
            title, text = _heading(day, note.period), line(note.speaker, note.text)
            shared = [title + "\n"]
        opened = frozenset(Opening(note.part == "standing", one) for one in shared)
        entry.rendered = Rendered((section, subject, note.time.timestamp(), entry.key), title, text, opened)
    return entry.rendered


def _section(part: int, day: date, period: int) -> int:
    return (part * _DAYS + day.toordinal()) * len(_PERIODS) + period


def openings(entry: Entry) -> frozenset[Opening]:
    return rendered(entry).openings


def render(entries: Iterable[Entry]) -> str:
    rows: list[str] = []
    items: list[Entry] = []
    last = None
    for entry in in_order(entries):
        _, title, text, _ = entry.rendered or rendered(entry)
        if title == UP_TO:
            items.append(entry)
        elif title == last:
            rows.append(text)
        else:
            rows += *_summaries(items), title, text
            items = []
        last = title
    rows += _summaries(items)
    return "\n".join(rows)


def _summaries(items: Sequence[Entry]) -> Iterator[str]:
    """Items carry their own dates, so their one heading only says up to when they hold."""
    if items:
        yield f"{UP_TO} {heading(max(item.note.time for item in items))}"
    for subject, own in groupby(items, key=lambda item: item.note.speaker):
        yield line(subject, "; ".join(rendered(item).line for item in own) + ".")


def in_order(entries: Iterable[Entry]) -> list[Entry]:
    return sorted(entries, key=lambda entry: (entry.rendered or rendered(entry)).place)


def notes_in_order(entries: Iterable[Entry]) -> list[Note]:
    return [entry.note for entry in in_order(entries)]
