"""The parts of a statement that must never change: its numbers, names and negations."""

import re
import unicodedata
from datetime import date, datetime
from functools import cached_property

from memfold_engine.text.caches import text_cache
from memfold_engine.text.languages import any_language
from memfold_engine.text.words import normalise, terms, terms_of_words, words

_NUMBER = re.compile(r"\d+(?:[.,:]\d+)*")
_THOUSANDS = re.compile(r",(?=\d{3}(?!\d))")
_CAPITALISED = re.compile(r"(?<![\w'’])(?![a-z]+[ ,.])[^\W\d_][\w'’]*")
_SENTENCE_START = re.compile(r"(?:^|[.!?:\n…])[\s\"'“(\[*-]*$")


class Claim:
    """The terms, numbers, names and negation of a text.

    A recall needs the terms of a hundred texts but the numbers and names of only a few, so those are worked out on
    demand.
    """

    def __init__(self, text: str, terms: frozenset[str], negated: bool) -> None:
        self._text, self.terms, self.negated = text, terms, negated

    @cached_property
    def numbers(self) -> frozenset[str]:
        digits = (_THOUSANDS.sub("", number) for number in _NUMBER.findall(unicodedata.normalize("NFKC", self._text)))
        spelt = any_language().number_words
        return frozenset((*digits, *(spelt[word] for word in spelt.keys() & words(self._text))))

    @property
    def subject(self) -> frozenset[str]:
        """The terms other than numbers."""
        return self.terms - self.numbers if self.numbers else self.terms

    @cached_property
    def names(self) -> frozenset[str]:
        """Terms that are capitalised other than at the start of a sentence."""
        return frozenset(term for name in _names(self._text) for term in terms(name))


@text_cache(20_000)
def claim_of(text: str) -> Claim:
    found, language = words(text), any_language()
    negated = not language.negations.isdisjoint(found) or (not text.isascii() and language.negation.search(text))
    return Claim(text, frozenset(terms_of_words(found)), negated)


def own_day(text: str, said: datetime) -> date | None:
    """The day on which the text was said, if its meaning depends on that day, and otherwise None.

    "I ran yesterday" is a new fact on each day that it is said.
    """
    return said.date() if any_language().relative_time.search(text) else None


def _names(text: str) -> list[str]:
    return [
        match[0]
        for match in _CAPITALISED.finditer(text)
        if not match[0].islower()
        and match[0].lower() != match[0]
        and normalise(match[0]) not in any_language().function_words
        and not _SENTENCE_START.search(text, max(0, match.start() - 6), match.start())
    ]
