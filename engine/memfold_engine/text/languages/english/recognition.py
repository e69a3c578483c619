"""Telling English by its words, which is faster than the classifier and surer on short texts."""

from collections.abc import Sequence

from memfold_engine.text.frequencies import frequencies
from memfold_engine.text.languages.english.word_classes import FUNCTION_WORDS
from memfold_engine.text.words import words

# English function words that other languages use too.
_SHARED = frozenset(
    "a i in is so do no on me was an am as her by to of or we us be he all my also will are for".split()
)
_TELLING = FUNCTION_WORDS - _SHARED
_TELLING_OR_OWN = _TELLING | {"i", "my", "we"}


def is_mostly_english(found: Sequence[str]) -> bool:
    return _common(found) >= len(found) * (0.8 if _TELLING.isdisjoint(found) else 0.5)


def has_english(found: Sequence[str]) -> bool:
    return not _TELLING.isdisjoint(found) or (not _SHARED.isdisjoint(found) and _common(found) >= len(found) / 2)


def is_plainly_english(sentence: str) -> bool:
    """A stricter test, for a sentence that is to be reworded: "Il a un chat" must keep its "a"."""
    found = [word for word in words(sentence) if word[0].isalpha()]
    return not _TELLING_OR_OWN.isdisjoint(found) and _common(found) >= len(found) / 2


def _common(found: Sequence[str]) -> int:
    english = frequencies("en")
    return sum(english.get(word, 0) > 5e-6 for word in found)
