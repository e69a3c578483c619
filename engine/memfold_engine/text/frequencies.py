"""How common each word of a language is."""

import math
from functools import cache

import wordfreq

from memfold_engine.text.caches import text_cache
from memfold_engine.text.language import Language
from memfold_engine.text.words import normalise

_ALIASES = {"no": "nb", "nn": "nb", "tl": "fil", "hr": "sh", "sr": "sh", "bs": "sh"}
_RAREST_ZIPF = 2.5
_UNKNOWN_ZIPF = 4.0


@text_cache(200_000)
def zipf(word: str, language: Language) -> float:
    """How common a normalised word is: log10 of its uses in a billion words. "The" is 7.7, and "walnut" 3.5."""
    table = frequencies(language.code)
    if not table:
        return _UNKNOWN_ZIPF
    frequency = table.get(word.removesuffix("'s"))
    return math.log10(frequency) + 9 if frequency else _RAREST_ZIPF


@cache
def frequencies(code: str) -> dict[str, float]:
    language = _ALIASES.get(code, code)
    if language not in wordfreq.available_languages("small"):
        return {}
    listed = wordfreq.get_frequency_dict(language, "small")
    # Two words that differ only in accents share a key. The list is reversed so that the commoner one is kept.
    return {normalise(word): frequency for word, frequency in reversed(listed.items())}
