"""The words and two-word phrases of a text that could name a subject, with the signs that each is a noun."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

import regex

from memfold_engine.text.caches import text_cache
from memfold_engine.text.frequencies import frequencies, zipf
from memfold_engine.text.language import Language
from memfold_engine.text.languages import any_language
from memfold_engine.text.words import UNSPACED, normalise, terms

_LETTER = UNSPACED.pattern
_TOKEN = regex.compile(rf"{_LETTER}+|[\w--{_LETTER}]+(?:['’.-][\w--{_LETTER}]+)*|\S|\n", regex.V1)
_PARTS = regex.compile(r"[\p{Katakana}ー]+|\p{Han}+|\p{Hiragana}+|.+")
_ELIDED_ARTICLE = regex.compile(r"(?i)^((?:l|d|un|dell|all|nell)['’])")
_POSSESSIVE = regex.compile(r"['’]s$")
_GRAMMAR_ZIPF = 5.7
_LONGEST_NOUN_PHRASE = 3
_MAYBE = 0.3
_LONGEST_UNSPACED, _LONGEST = 5, 24


@dataclass(frozen=True, slots=True)
class Phrase:
    text: str
    """As the text spells it."""
    terms: tuple[str, ...]
    zipf: float
    """How common its rarest word is."""
    noun: float = 0
    """From 0 to 1, how surely it is a noun here. A name is one, and so is the last word of a run after an article."""
    opens_sentence: bool = False
    """Its capital, if it has one, says nothing."""

    @property
    def is_name(self) -> bool:
        return self.text[0].isupper() and not self.opens_sentence


def phrases(text: str, language: Language) -> Iterator[Phrase]:
    for run, after_article, opens in _runs(text, language):
        found = [replace(run[0], opens_sentence=opens), *run[1:]]
        if after_article and len(found) <= _LONGEST_NOUN_PHRASE:
            found = [*(replace(word, noun=_MAYBE) for word in found[:-1]), replace(found[-1], noun=1)]
        elif not language.before_nouns:
            found = [replace(word, noun=_MAYBE) for word in found]
        found = [replace(word, noun=1) if word.is_name else word for word in found]
        yield from found
        space = "" if UNSPACED.match(run[0].text) and language.code != "ko" else " "
        for one, two in pairwise(found):
            # What stands before a name is mostly a verb, as in "tell Gareth".
            if one.is_name or not two.is_name:
                both = f"{one.text}{space}{two.text}"
                yield Phrase(both, one.terms + two.terms, min(one.zipf, two.zipf), two.noun, one.opens_sentence)


def _runs(text: str, language: Language) -> Iterator[tuple[list[Phrase], bool, bool]]:
    """Runs of telling words, each with whether it follows an article and whether it opens a sentence."""
    run: list[Phrase] = []
    before = "."
    for token in (*_tokens(text, language), "."):
        if word := _telling(token, language):
            run.append(word)
            continue
        if run:
            after_article = before.lower() in language.before_nouns or _ELIDED_ARTICLE.match(before) is not None
            yield run, after_article, not (before[0].isalnum() or before == ",")
        run, before = [], token


def _tokens(text: str, language: Language) -> Iterator[str]:
    for token in _TOKEN.findall(text):
        if token.isascii() and token.isalpha():
            yield token
        elif UNSPACED.match(token):
            yield from _segments(token, language)
        else:
            yield from filter(None, _ELIDED_ARTICLE.split(_POSSESSIVE.sub("", token)))


def _segments(run: str, language: Language) -> Iterator[str]:
    """Split a run without spaces into the longest words of the language's frequency list."""
    listed = frequencies(language.code)
    for part in _PARTS.findall(run):
        if not listed or regex.match(r"\p{Katakana}", part):
            yield part
            continue
        while part:
            size = next((n for n in range(min(len(part), _LONGEST_UNSPACED), 1, -1) if part[:n] in listed), 1)
            yield part[:size]
            part = part[size:]


@text_cache(100_000)
def _telling(token: str, language: Language) -> Phrase | None:
    word, every = normalise(token), any_language()
    shortest = 2 if UNSPACED.match(token) or token.isupper() else 3
    if (
        not shortest <= len(token) <= _LONGEST
        or not (token[0].isalpha() and token[-1] not in "'’")
        or regex.match(r"\p{Hiragana}", token)
    ):
        return None
    classes = (language.first_person, language.second_person, language.third_person, language.negations)
    if any(word in own for own in (*classes, language.small_talk, language.before_nouns, language.vague_words)):
        return None
    if regex.match(r"\p{Han}", word) and not language.vague_words.isdisjoint((word[0], word[-1])):
        return None
    found, how_common = tuple(terms(token)), zipf(word, language)
    if not found or how_common >= _GRAMMAR_ZIPF or every.relative_time.search(token):
        return None
    return Phrase(token, found, how_common)
