"""Search terms: the same word gives the same term whatever its case, accents or ending."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from itertools import chain

import regex
import Stemmer

from memfold_engine.text.caches import text_cache
from memfold_engine.text.languages.english.word_classes import FUNCTION_WORDS, VERB_OF

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}ー\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
UNSPACED = regex.compile(f"[{_UNSPACED}]")
_WORD = regex.compile(rf"[{_UNSPACED}]+|[[\w]--[_{_UNSPACED}]]+(?:'[a-z]+)?|\p{{So}}", regex.V1)
_ASCII_WORD = re.compile(r"[a-z0-9]+(?:'[a-z]+)?")
# People type these marks or leave them out at will. The marks of Thai and Hindi are letters, so they are not here.
_OPTIONAL_MARKS = re.compile("[\u0300-\u036f\u0591-\u05c7\u0640\u064b-\u065f\u0670]")
_PLAIN_LETTERS = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe", "’": "'", "ى": "ي"})
_ARABIC_ARTICLE = re.compile("^(?:[وف]?[بك]?ال|[وف]?لل)(?=..)")
_ELISION = re.compile(r"^(?:[cdjlmnst]|qu|dell|all|nell|un)'(?=..)")
_ENGLISH, _RUSSIAN, _ARABIC = (Stemmer.Stemmer(name, 0) for name in ("english", "russian", "arabic"))
_LONGEST_WORD = 64


def normalise(text: str) -> str:
    """Return the text in lower case, without accents."""
    if text.isascii():
        return text.lower()
    bare = _OPTIONAL_MARKS.sub("", unicodedata.normalize("NFKD", text).casefold())
    return unicodedata.normalize("NFC", bare.translate(_PLAIN_LETTERS))


def words(text: str) -> list[str]:
    """Normalised words. In a script without spaces, a word is a whole run of it."""
    normalised = normalise(text)
    return _ASCII_WORD.findall(normalised) if normalised.isascii() else _WORD.findall(normalised)


def terms(text: str) -> list[str]:
    return list(terms_of_words(words(text)))


def terms_of_words(found: Sequence[str]) -> Iterator[str]:
    plain = max(map(len, found), default=0) <= _LONGEST_WORD and all(map(str.isascii, found))
    return chain.from_iterable(map(_stem if plain else terms_of_word, found))


def terms_of_word(word: str) -> tuple[str, ...]:
    if not word.isascii() and UNSPACED.match(word):
        pairs = (word[at : at + 2] for at in range(len(word) - 1))
        # One Han character can be a word; one kana or Thai letter is not.
        return (*(letter for letter in word if "\u3400" <= letter <= "\u9fff" or len(word) == 1), *pairs)
    return _stem(word[:_LONGEST_WORD])


@text_cache(200_000)
def _stem(word: str) -> tuple[str, ...]:
    """The script chooses the stemmer, because a query is too short to tell its language."""
    word = _ELISION.sub("", word).removesuffix("'s")
    if word in FUNCTION_WORDS:
        return ()
    if "\u0600" <= word[0] <= "\u06ff":
        return (_ARABIC.stemWord(_ARABIC_ARTICLE.sub("", word)),)
    return ((_RUSSIAN if "\u0400" <= word[0] <= "\u04ff" else _ENGLISH).stemWord(VERB_OF.get(word, word)),)
