"""A statement's wording as numbered features. They are made in the same way for every language and script."""

import math
import re
from itertools import pairwise
from zlib import crc32

from memfold_engine.text.language import Language
from memfold_engine.text.words import UNSPACED, words

SIZE = 1 << 17
# The opening and the close of a long sentence say what kind it is.
_MOST_UNITS = 64
# Short words are mostly the grammar of a sentence, and long ones its subject.
_LONGEST_GRAMMAR_WORD = 4
# A mark comes in several copies, since a single feature among dozens could weigh very little.
_COPIES = 3
_WORD_CLASSES = ("first_person", "second_person", "third_person", "demonstratives", "negations", "yes_words")
_CUES = ("change", "forget", "negation", "relative_time", "vital", "lasting")
_NAME = re.compile(r"[\w,] [A-ZÀ-Þ][a-zß-ÿ]")


def features_of(text: str, language: Language) -> list[int]:
    units = _units(text)
    found = {*units, *map(" ".join, pairwise(["^", *units, "$"]))}
    for unit in units:
        if len(unit) > 3:
            found.update((f"{unit[:4]}-", f"-{unit[-3:]}", f"-{unit[-2:]}"))
    outline = ["^", *(unit if len(unit) <= _LONGEST_GRAMMAR_WORD else "_" for unit in units), "$"]
    found.update(map("/".join, zip(outline, outline[1:], outline[2:], strict=False)))
    found.update(f"opens with {unit}" for unit in units[:3])
    found.update(
        f"{mark} #{copy}" for mark in (*_shape(text), *_classes(text, units, language)) for copy in range(_COPIES)
    )
    return [crc32(feature.encode(errors="replace")) % SIZE for feature in found]


def _units(text: str) -> list[str]:
    """Words, or single characters in a script without spaces. All numbers are one unit."""
    units = [
        unit
        for word in words(text)
        for unit in ("0" if word[0].isdigit() else word if not word.isascii() and UNSPACED.match(word) else (word,))
    ]
    return units if len(units) <= _MOST_UNITS else units[: _MOST_UNITS // 2] + units[-_MOST_UNITS // 2 :]


def _shape(text: str) -> list[str]:
    return [
        f"length {round(1.5 * math.log2(len(text.encode(errors='replace')) + 1))}",
        "asks" if text.endswith(("?", "？", "؟")) else "exclaims" if text.endswith(("!", "！")) else "states",
        *(["names"] if _NAME.search(text) else []),
        *(["quotes"] if any(mark in text for mark in '"“「«') else []),
        *([] if text[:1].isalnum() else [f"starts with {text[:1]}"]),
    ]


def _classes(text: str, units: list[str], language: Language) -> list[str]:
    """What is learned of a class of words in one language then holds in every language that lists the class."""
    lowered = text.lower()
    found = [name for name in _WORD_CLASSES if not getattr(language, name).isdisjoint(units)]
    return found + [name for name in _CUES if getattr(language, name).pattern.search(lowered)]
