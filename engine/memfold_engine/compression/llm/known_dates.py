"""The dates that an item may name without inventing them.

Relative words such as "last week" allow a range of days around the day on which they were said. The judge decides
whether the item has the right day in that range.
"""

import re
from collections.abc import Sequence
from datetime import date
from functools import cache

from memfold_engine.text.claims import claim_of
from memfold_engine.text.detection import language_of
from memfold_engine.text.languages import any_language, known_languages
from memfold_engine.text.words import UNSPACED, normalise, words
from memfold_engine.values import Passage

_UNIT_DAYS = (1, 7, 31, 366)
# "Last Friday" and "next weekend" are never further away than this.
_NEAR_DAYS = 14
# The most that "a few weeks" or "for years" is taken to mean.
_SEVERAL = 5
_MOST_UNITS = 120
_SHORTEST_ABBREVIATION = 3
_WORD = re.compile(r"[^\W\d_]+")
_DAY = r"(?<![\d:.,])(?P<day>\d{1,2})(?:st|nd|rd|th|er|\.)?(?: ?[-–/&] ?(?P<last>\d{1,2})(?:st|nd|rd|th)?)?(?![\d:])"
_WITH_A_WORD = (
    re.compile(rf"{_DAY} ?(?:of |de )?(?P<month>[^\W\d_]+)"),
    re.compile(rf"\b(?P<month>[^\W\d_]+)\.? {_DAY}"),
)
_IN_DIGITS = re.compile(r"(?<![\d.])(?:(\d{4})[-/.])?(\d{1,2})(?:[-/.]|[月월] ?)(\d{1,2})(?:[-/.](\d{4}|\d\d))?(?!\d)")
_MONTH_IN_DIGITS = re.compile(r"(?<!\d)\d{1,2}(?= ?[月월])|(?<=\d{4}-)\d\d(?!\d)")
_YEAR = re.compile(r"(?<![\d$£€])\d{4}(?!\d)|(?<=['’])\d\d(?!\d)")


class KnownDates:
    def __init__(self, sources: Sequence[Passage]) -> None:
        self._days: set[tuple[int, int]] = set()
        self._years: set[int] = set()
        self._months: set[int] = set()
        self._weekdays: set[int] = set()
        for source in sources:
            self._add(source)
        self._months_are_unread = any(not language_of(source.text).calendar.months for source in sources)

    def _add(self, source: Passage) -> None:
        today, reach = source.time.toordinal(), _reach(source.text)

        def day_at(offset: int) -> date:
            return date.fromordinal(min(max(today + offset, 1), date.max.toordinal()))

        near = [day_at(offset) for offset in range(-min(reach, 183), min(reach, 183) + 1)]
        named = {month for word in words(source.text) if (month := _place(word, "months"))}
        named |= {int(part) for found in _IN_DIGITS.findall(source.text) for part in found[1:3]}
        self._days |= {(day.month, day.day) for day in near}
        self._months |= named | {day.month for day in near}
        self._weekdays |= {day.isoweekday() for day in near}
        # "In March" and "last summer" can lie in the year before or after.
        year_reach = max(reach, 366) if named or reach else 0
        self._years.update(range(day_at(-year_reach).year, day_at(year_reach).year + 1))

    def removed_from(self, text: str) -> str:
        """The text without the dates that are known. A date that stays is checked as any other name or number is."""
        text = _IN_DIGITS.sub(self._in_digits, text)
        for pattern in _WITH_A_WORD:
            text = pattern.sub(self._with_a_word, text)
        text = _MONTH_IN_DIGITS.sub(lambda month: "" if int(month[0]) in self._months else month[0], text)
        text = _YEAR.sub(lambda year: "" if self._has_year(year[0]) else year[0], text)
        return _WORD.sub(lambda word: "" if self._has_name(normalise(word[0])) else word[0], text)

    def _has_year(self, digits: str) -> bool:
        return any(str(year).endswith(digits) for year in self._years)

    def _has_name(self, word: str) -> bool:
        return _place(word, "months") in self._months or _place(word, "weekdays") in self._weekdays

    def _in_digits(self, found: re.Match[str]) -> str:
        one, other, year = int(found[2]), int(found[3]), found[1] or found[4]
        known = not self._days.isdisjoint({(one, other), (other, one)}) and (not year or self._has_year(year))
        return "" if known else found[0]

    def _with_a_word(self, found: re.Match[str]) -> str:
        month = _place(normalise(found["month"]), "months")
        months = [month] if month else self._months if self._months_are_unread else []
        days = [int(day) for day in (found["day"], found["last"]) if day]
        known = all(any((month, day) in self._days for month in months) for day in days)
        return f" {found['month']} " if known else found[0]


def _place(word: str, field: str) -> int | None:
    """Which month or weekday a word names or abbreviates, counted from 1."""
    if len(word) < _SHORTEST_ABBREVIATION:
        return None
    return next((place for place, name in _names(field) if name.fullmatch(word) or name.pattern.startswith(word)), None)


@cache
def _names(field: str) -> list[tuple[int, re.Pattern[str]]]:
    lists = (normalise(getattr(language.calendar, field)).split() for language in known_languages().values())
    return [(place, re.compile(name)) for names in lists for place, name in enumerate(names, 1)]


@cache
def _units() -> list[tuple[int, re.Pattern[str]]]:
    return [
        (_UNIT_DAYS[place - 1], unit if UNSPACED.search(unit.pattern) else re.compile(rf"\b(?:{unit.pattern})\b"))
        for place, unit in _names("units")
    ]


def _reach(text: str) -> int:
    """How many days from its own day the words of a text can point."""
    relative = any_language().relative_time
    reaches = [_NEAR_DAYS if relative.search(text) else 0]
    text = normalise(text)
    for days, unit in _units():
        for found in unit.finditer(text):
            phrase = text[max(0, found.start() - 14) : found.end()]
            counts = [int(number) for number in claim_of(phrase).numbers if number.isdecimal()]
            count = min(max(counts, default=1 if relative.search(phrase) else _SEVERAL), _MOST_UNITS)
            reaches.append(count * days + min(days, 31))
    return max(reaches)
