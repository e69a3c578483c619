"""Notes as the text of a prompt: a heading for each date, then a line for each note."""

import re
from collections.abc import Iterable
from datetime import date, datetime, timedelta
from operator import itemgetter

from memfold_engine.text.caches import text_cache
from memfold_engine.values import Entry, Rendered
from memfold_schemas.notes import Note, Period

# Spelt out because strftime follows the process's locale.
MONTHS = (
    *("January", "February", "March", "April", "May", "June"),
    *("July", "August", "September", "October", "November", "December"),
)
HEADING = re.compile(rf"^(?:Week of )?(?:\d{{1,2}} )?(?:{'|'.join(MONTHS)}) \d{{4}}$", re.MULTILINE)
# Every line of a note after its first starts with this, so no text can pose as a heading or as another speaker.
GUTTER = "\n | "
OUTDATED = "(outdated)"
_WHEN = rf"(?:\d{{1,2}}|(?:\d{{1,2}} )?(?:{'|'.join(MONTHS)})(?: \d{{4}})?)"
REMARK = rf"\((?:outdated|(?:said )?\d+\+? times(?:, {_WHEN} to {_WHEN})?|the start of a long (?:table|listing))\)"
"""A pattern for every remark that memfold adds after a statement."""
_PARTS = ("standing", "body", "recent")
_PERIODS = ("month", "week", "day")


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
        day = first_day(note.time, note.period)
        place = _PARTS.index(note.part), day, _PERIODS.index(note.period), note.time, entry.key
        entry.rendered = Rendered(place, _heading(day, note.period), line(note.speaker, note.text))
    return entry.rendered


def render(entries: Iterable[Entry]) -> str:
    rows, last = [], None
    for _, title, text in sorted(map(rendered, entries), key=itemgetter(0)):
        if title != last:
            rows.append(title)
            last = title
        rows.append(text)
    return "\n".join(rows)


def notes_in_order(entries: Iterable[Entry]) -> list[Note]:
    return [entry.note for entry in sorted(entries, key=lambda entry: rendered(entry).place)]
