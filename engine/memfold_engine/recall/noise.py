"""Telling how much of a query an embedder has understood, by comparing it with gibberish in the same script.

An embedder gives much the same vector to all that it cannot read, whether that is nonsense or a script that it was not
trained on. This needs no knowledge of the model.
"""

import random
import string
import unicodedata
from collections import Counter
from functools import cache

from memfold_engine.recall.query import Meaning
from memfold_engine.values import Vector

_WORDS, _LETTERS = 5, 5
_LAST_LETTER = 0xD7A3
# A query's likeness to gibberish, at which trust begins to fall and at which it is lowest.
_UNDERSTOOD, _NOT_UNDERSTOOD = 0.15, 0.35
_LEAST_TRUST = 0.1
_MOST_UNRELATED = 0.95


def meaning_of(query: Vector, gibberish: Vector, sentence: Vector) -> Meaning:
    """`sentence` is the vector of any real sentence."""
    unrelated = min(_MOST_UNRELATED, max(0.0, float(sentence @ gibberish)))
    likeness = (float(query @ gibberish) - unrelated) / (1 - unrelated)
    trust = (_NOT_UNDERSTOOD - likeness) / (_NOT_UNDERSTOOD - _UNDERSTOOD)
    return Meaning(query, unrelated, min(1.0, max(_LEAST_TRUST, trust)))


def gibberish_like(query: str) -> str:
    """The same text for every query of one script, so that its vector can be kept."""
    scripts = Counter(_script(letter) for letter in query[:200] if letter.isalpha())
    return _gibberish(max(scripts, key=scripts.__getitem__, default="LATIN"))


def _script(letter: str) -> str:
    return unicodedata.name(letter, "").partition(" ")[0]


@cache
def _gibberish(script: str) -> str:
    known = (letter for letter in map(chr, range(0x370, _LAST_LETTER)) if letter.isalpha() and not letter.isupper())
    letters = [] if script == "LATIN" else [letter for letter in known if _script(letter) == script][:32]
    choices = random.Random(0).choices
    return " ".join("".join(choices(letters or string.ascii_lowercase, k=_LETTERS)) for _ in range(_WORDS))
