"""Reading the numbers of a text, so that "twenty-five", "25" and "25.0" are one number."""

import re
import unicodedata
from collections.abc import Iterator
from decimal import Decimal

from memfold_engine.text.languages import any_language, known_languages
from memfold_engine.text.words import UNSPACED, normalise, words

_DIGITS = re.compile(r"\d+(?:[.,:]\d+)*")
_THOUSANDS = re.compile(r",(?=\d{3}(?!\d))")
_TOKEN = re.compile(rf"{_DIGITS.pattern}|[^\W\d_]+")
_CLOCK = re.compile(r"(?<![\d:])(\d{1,2})(?:[:.](\d\d))? ?([ap])\.?m\b")
# A longer run of digits is an identifier, and arithmetic would round it.
_LONGEST_AMOUNT = 15


def _plain(digits: str) -> str:
    digits = _THOUSANDS.sub("", digits).replace(",", ".")
    return f"{Decimal(digits).normalize():f}" if _is_amount(digits) else digits.lstrip("0")


def _is_amount(digits: str) -> bool:
    return len(digits) <= _LONGEST_AMOUNT and digits.replace(".", "", 1).isdecimal()


def _lowered(text: str) -> str:
    return normalise(unicodedata.normalize("NFKC", text))


def stated_numbers(text: str) -> list[set[str]]:
    """Each number of an item, with the ways to read it. "5k" can be 5 or 5000."""
    return list(_readings(text))


def known_numbers(text: str) -> set[str]:
    """Every number that a source can be said to hold."""
    lowered, found = _lowered(text), set(words(text))
    known = set[str]().union(*_readings(text))
    for digits in _DIGITS.findall(lowered):
        known |= {_plain(digits.replace(".", "")), _plain(digits.removesuffix(":00")), digits.replace(".", ":")}
        # A date or a list can be taken apart, but an amount or a time cannot.
        if digits.count(".") > 1 or "," in _THOUSANDS.sub("", digits):
            known.update(map(_plain, re.split("[.,]", digits)))
    for hour, minutes, half in _CLOCK.findall(lowered):
        known |= {f"{h}:{minutes or '00'}" for h in (int(hour), int(hour) % 12 + (12 if half == "p" else 0))}
    for language in known_languages().values():
        for value, count in enumerate(normalise(language.calendar.counts).split(), 1):
            if re.search(count if UNSPACED.search(count) else rf"\b(?:{count})\b", lowered):
                known.add(str(value))
    return known | {value for word, value in any_language().loose_numbers.items() if word in found}


def _readings(text: str) -> Iterator[set[str]]:
    """The words of one number, as in "two hundred and fifty", may be read alone or together."""
    language = any_language()
    run: set[str] = set()
    total = group = Decimal(0)
    for token in (*_TOKEN.findall(_lowered(text)), ""):
        spelt = language.number_words.get(token) or (language.loose_numbers.get(token, "") if run else "")
        scale = language.number_scales.get(token, 0) if run or spelt else 0
        if scale:
            group = (group or 1) * Decimal(scale)
            total, group = (total + group, Decimal(0)) if scale >= 1000 else (total, group)
        elif spelt.isdecimal():
            group += int(spelt)
            run.add(spelt)
        elif token not in language.number_links or not run:
            if run:
                yield run
            run, total, group = set(), Decimal(0), Decimal(0)
            if not token[:1].isdecimal():
                continue
            run = {digits := _plain(token)}
            if not _is_amount(digits):
                continue
            group = Decimal(digits)
        run.add(_plain(f"{total + group:f}"))
