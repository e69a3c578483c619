"""Reading which days a query names, such as "yesterday" or "4 May 2025", with each language's `Calendar`."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, timedelta
from functools import cache
from typing import NamedTuple

from memfold_engine.text.calendar import Calendar, Unit
from memfold_engine.text.frequencies import zipf
from memfold_engine.text.language import Language
from memfold_engine.text.languages import known_languages
from memfold_engine.text.words import normalise

_DAY = timedelta(days=1)
_UNITS: tuple[Unit, ...] = ("day", "week", "month", "year")
_MOST_SPANS = 3
_EVERYDAY_ZIPF = 5.0


class Span(NamedTuple):
    """The days from `first` to `last`, both included."""

    first: date
    last: date


class _Rule(NamedTuple):
    pattern: re.Pattern[str]
    language: Language
    step: tuple[Unit, int] | None = None


class Mention(NamedTuple):
    """Words of a text that name days."""

    match: re.Match[str]
    rule: _Rule

    @property
    def is_relative(self) -> bool:
        """The same words meant other days when they were said earlier."""
        return self.rule.step is not None or "count" in self.match.groupdict()


def mentions(text: str, language: Language) -> list[Mention]:
    """Every language's words are tried, because a query is too short to be sure of its own. The longest match wins."""
    text = normalise(text)
    found = [Mention(match, rule) for rule in _rules() for match in rule.pattern.finditer(text)]
    kept: list[Mention] = []
    for mention in sorted(found, key=lambda mention: -len(mention.match[0])):
        match = mention.match
        overlaps = any(match.start() < other.end() and other.start() < match.end() for other, _ in kept)
        if len(kept) < _MOST_SPANS and not overlaps and not _is_a_false_friend(mention, language):
            kept.append(mention)
    return kept


def _is_a_false_friend(mention: Mention, language: Language) -> bool:
    """The word "hier" is French for "yesterday", but in a German query it is an everyday word for "here"."""
    word = mention.match[0]
    is_own = any(rule.pattern.fullmatch(word) for rule in _rules() if rule.language.code == language.code)
    return word.isascii() and not is_own and zipf(word, language) > _EVERYDAY_ZIPF


def without_relative(text: str, found: list[Mention]) -> str:
    """The text less words such as "yesterday", which would match what was said on any other day."""
    for mention in found:
        if mention.is_relative:
            text = normalise(text).replace(mention.match[0], " ")
    return text


def asks_about_the_present(query: str) -> bool:
    return _present().search(normalise(query)) is not None


def spans(found: list[Mention], today: date, history: Span) -> list[Span]:
    """The days meant. A date without a year means that date in the latest years of the history."""
    meant: list[Span] = []
    for mention in found:
        # A text can name a day that does not exist, such as 31 February.
        with suppress(ValueError, OverflowError):
            meant += _meant(mention, today, history)
    near = (span for span in meant if span.first <= history.last and (history.first - span.last).days <= 31)
    return list(dict.fromkeys(near))[:_MOST_SPANS]


def _meant(mention: Mention, today: date, history: Span) -> Iterator[Span]:
    if mention.rule.step:
        yield _stepped(today, *mention.rule.step)
        return
    calendar, parts = mention.rule.language.calendar, mention.match.groupdict()
    if parts.get("count"):
        unit = _UNITS[_number(parts["unit"], calendar.units) - 1]
        yield _stepped(today, unit, -_number(parts["count"], calendar.counts))
    elif parts.get("weekday"):
        back = (today.isoweekday() - _number(parts["weekday"], calendar.weekdays)) % 7
        yield from (_stepped(today, "day", -days) for days in ([back] if back else [0, 7]))
    elif not parts.get("month"):
        yield _stepped(date(int(parts["year"]), 1, 1), "year", 0)
    else:
        latest = min(today, history.last).year
        for year in [int(parts["year"])] if parts.get("year") else range(latest, latest - _MOST_SPANS, -1):
            with suppress(ValueError):
                day = date(year, _number(parts["month"], calendar.months), int(parts.get("day") or 1))
                yield _stepped(day, "day" if parts.get("day") else "month", 0)


def _stepped(today: date, unit: Unit, steps: int) -> Span:
    """The whole day, week, weekend, month or year that lies so many steps from today's."""
    if unit == "day":
        return Span(today + steps * _DAY, today + steps * _DAY)
    if unit == "year":
        return Span(date(today.year + steps, 1, 1), date(today.year + steps, 12, 31))
    if unit == "month":
        year, month = divmod(today.year * 12 + today.month - 1 + steps, 12)
        first = date(year, month + 1, 1)
        return Span(first, (first + 31 * _DAY).replace(day=1) - _DAY)
    monday = today + (7 * steps - today.weekday()) * _DAY
    return Span(monday + (5 if unit == "weekend" else 0) * _DAY, monday + 6 * _DAY)


def _number(word: str, names: str) -> int:
    """The word's digits, or else its place among the names, counted from 1."""
    if word.isdigit():
        return int(word)
    return next(at for at, name in enumerate(normalise(names).split(), 1) if re.fullmatch(name, word))


@cache
def _rules() -> list[_Rule]:
    rules = []
    for language in known_languages().values():
        calendar = language.calendar
        rules += [_Rule(_compiled(form, calendar), language) for form in calendar.forms]
        rules += [_Rule(_compiled(phrase, calendar), language, step) for phrase, step in calendar.phrases.items()]
    return rules


@cache
def _present() -> re.Pattern[str]:
    cues = (language.calendar.present for language in known_languages().values())
    return _compiled("|".join(filter(None, cues)), Calendar())


def _compiled(form: str, calendar: Calendar) -> re.Pattern[str]:
    # A month may be a number only in a date that is all numbers.
    in_digits = re.search(r"[-.]<month>", form) is not None
    slots = {
        "day": "[0-3]?[0-9]",
        "month": "[01]?[0-9]" if in_digits else calendar.months,
        "year": "(?:19|20)[0-9][0-9]",
        "weekday": calendar.weekdays,
        "count": f"[0-9]{{1,3}} {calendar.counts}",
        "unit": calendar.units,
    }
    pattern = normalise(form)
    for name, choices in slots.items():
        pattern = pattern.replace(f"<{name}>", f"(?P<{name}>{'|'.join(normalise(choices).split())})")
    # These bounds hold in a script without spaces too, where `\b` does not.
    return re.compile(rf"(?:(?<![a-z0-9])|(?![a-z0-9]))(?:{pattern})(?:(?![a-z0-9])|(?<![a-z0-9]))")
