"""Which language a text is in, and how much a word of it tells."""

import math
from functools import cache

import regex
import wordfreq

from memfold_engine.text.caches import text_cache
from memfold_engine.text.english import FUNCTION_WORDS
from memfold_engine.text.words import fold, words

# English function words that other languages use too.
_SHARED = frozenset(
    "a i in is so do no on me was an am as her by to of or we us be he all my also will are for".split()
)
_ALIASES = {"no": "nb", "nn": "nb", "tl": "fil", "hr": "sh", "sr": "sh", "bs": "sh"}
_RAREST_ZIPF = 2.5
_UNKNOWN_ZIPF = 4.0
_SCRIPTS = regex.compile(r"(?P<cjk>[\p{Han}\p{Hiragana}\p{Katakana}])|(?P<latin>\p{Latin})|(?P<other>\p{L})")


def language_of(text: str) -> str:
    """An ISO 639 code. Most English is known by its words, without loading the classifier."""
    found = [word for word in words(text[:1000]) if word[0].isalpha()]
    english = _frequencies("en")
    common = sum(english.get(word, 0) > 5e-6 for word in found)
    telling = any(word in FUNCTION_WORDS and word not in _SHARED for word in found)
    if common >= len(found) * (0.5 if telling else 0.8) and _mostly_latin(text):
        return "en"
    import py3langid

    return str(py3langid.classify(text[:1000])[0])


def is_plainly_english(sentence: str) -> bool:
    """Stricter than `language_of`, for a sentence that is to be reworded: "Il a un chat" must keep its "a"."""
    found = [word for word in words(sentence) if word[0].isalpha()]
    english = _frequencies("en")
    telling = any(word in ("i", "my", "we") or (word in FUNCTION_WORDS and word not in _SHARED) for word in found)
    return telling and sum(english.get(word, 0) > 5e-6 for word in found) >= len(found) / 2


def _mostly_latin(text: str) -> bool:
    if text.isascii():
        return True
    kinds = [match.lastgroup for match in _SCRIPTS.finditer(text[:300])]
    return kinds.count("latin") >= 0.7 * len(kinds)


@text_cache(200_000)
def zipf(word: str, language: str) -> float:
    """How common a folded word is: log10 of its uses in a billion words. "The" is 7.7, and "walnut" 3.5."""
    table = _frequencies(language)
    if not table:
        return _UNKNOWN_ZIPF
    frequency = table.get(word.removesuffix("'s"))
    return math.log10(frequency) + 9 if frequency else _RAREST_ZIPF


@cache
def _frequencies(language: str) -> dict[str, float]:
    language = _ALIASES.get(language, language)
    if language not in wordfreq.available_languages("small"):
        return {}
    listed = wordfreq.get_frequency_dict(language, "small")
    # Rarest first, so that of two words that differ only in accents the commoner counts.
    return {fold(word): frequency for word, frequency in reversed(listed.items())}
