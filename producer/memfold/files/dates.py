"""Parses the dates and times in files. A date that can be read in two ways is refused."""

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta, timezone, tzinfo

from dateutil import parser

from memfold_schemas.errors import InvalidInput

_UNIX = re.compile(r"(\d{9,10}|\d{13})(\.\d+)?")
_NUMBER = re.compile(r"[+-]?[\d,]*\.?\d+(e[+-]?\d+)?", re.IGNORECASE)
_COMPACT = re.compile(r"(19|20)\d\d(0\d|1[0-2])\d\d")
_YEAR_FIRST = re.compile(r"(?<![\d:+-])\d{4}[-/. ]+\d\d?[-/. ]+\d\d?(?![\d:])")
_DAY_AND_MONTH = re.compile(r"(?<!\d)(\d\d?)[-/.](\d\d?)[-/.]\d")
_SHORT_YEAR = re.compile(r"(?<!\d)\d\d?[-/.]\d\d?[-/.]\d\d(?!\d)")
# dateutil reads GMT+1 as POSIX does, an hour behind, which is the opposite of what people mean.
_ZONE_BEFORE_OFFSET = re.compile(r"(GMT|UTC) ?(?=[+-]\d)")
_LONGEST = 80
# Parsing against two defaults shows whether any part of the date came from the default.
_DEFAULTS = datetime(2000, 1, 1), datetime(2004, 3, 3)  # noqa: DTZ001
_ADVICE = "write it like 2025-03-02T09:30:00Z"


def read_time(value: object, day_first: bool | None) -> object:
    """Return the time in a form that `Event` accepts, or None if it is blank."""
    if not isinstance(value, str):
        return value
    text = " ".join(value.split())
    if not text or _UNIX.fullmatch(text):
        return text or None
    if len(text) > _LONGEST or (_NUMBER.fullmatch(text) and not _COMPACT.fullmatch(text)):
        raise InvalidInput(f"time: {text[:_LONGEST]!r} is neither a date nor Unix time; {_ADVICE}")
    with suppress(ValueError):
        return datetime.fromisoformat(text)
    if _YEAR_FIRST.search(text):
        return _parse(text, day_first=False)
    if day_first is not None:
        return _parse_in_order(text, day_first)
    time = _parse(text, day_first=False)
    if time != _parse(text, day_first=True) or _SHORT_YEAR.search(text):
        raise InvalidInput(f"time: {text!r} could be more than one date; give --day-first or --month-first")
    return time


def _parse_in_order(text: str, day_first: bool) -> datetime:
    time, numbers = _parse(text, day_first), _DAY_AND_MONTH.search(text)
    # dateutil swaps day and month when the order asked for is impossible, which would hide a wrong option.
    if numbers and int(numbers[1 if day_first else 2]) != time.day:
        raise InvalidInput(f"time: {text!r} does not have the {'day' if day_first else 'month'} first")
    return time


def _parse(text: str, day_first: bool) -> datetime:
    plain = _ZONE_BEFORE_OFFSET.sub("", text)
    try:
        one, other = (parser.parse(plain, dayfirst=day_first, default=day, tzinfos=_zone) for day in _DEFAULTS)
    except (ValueError, ArithmeticError):
        raise InvalidInput(f"time: {text!r} is not a date; {_ADVICE}") from None
    if one != other:
        raise InvalidInput(f"time: {text!r} lacks a day, a month or a year; {_ADVICE}")
    return one


def _zone(name: str | None, offset: int | None) -> tzinfo:
    if offset is None and name:
        raise InvalidInput(f"time: the zone {name} is not the same everywhere; give its offset, such as -05:00")
    return timezone(timedelta(seconds=offset)) if offset else UTC
