"""Telling which language a text is in."""

from dataclasses import replace
from functools import cache

import regex

from memfold_engine.text.caches import text_cache
from memfold_engine.text.language import Language
from memfold_engine.text.languages import any_language, known_languages
from memfold_engine.text.languages.english.recognition import has_english, is_mostly_english
from memfold_engine.text.words import words

# The classifier often names the wrong language for a text with fewer letters than this.
_FEWEST_LETTERS = 60
_SCRIPTS = regex.compile(r"(?P<cjk>[\p{Han}\p{Hiragana}\p{Katakana}])|(?P<latin>\p{Latin})|(?P<other>\p{L})")


@text_cache(20_000)
def language_of(text: str) -> Language:
    """Most English is known by its words, without loading the classifier.

    A text that is too short to tell, or that has English in it, gets the words and cues of every language.
    """
    found = [word for word in words(text[:1000]) if word[0].isalpha()]
    if is_mostly_english(found) and _mostly_latin(text):
        return known_languages()["en"]
    import py3langid

    code = str(py3langid.classify(text[:1000])[0])
    is_sure = code == "en" or (sum(map(len, found)) >= _FEWEST_LETTERS and not has_english(found))
    return _named(code) if is_sure else _guessed(code)


def name_of(language: Language) -> str:
    """The language's code, with a question mark if it is a guess."""
    return language.code if language is _named(language.code) else f"{language.code}?"


def language_named(name: str) -> Language:
    return _guessed(name[:-1]) if name.endswith("?") else _named(name)


@cache
def _named(code: str) -> Language:
    return known_languages().get(code) or Language(code)


@cache
def _guessed(code: str) -> Language:
    return replace(any_language(), code=code)


def _mostly_latin(text: str) -> bool:
    if text.isascii():
        return True
    kinds = [match.lastgroup for match in _SCRIPTS.finditer(text[:300])]
    return kinds.count("latin") >= 0.7 * len(kinds)
