"""The parts of a statement that must never change: its numbers, names and negations."""

import re
import unicodedata
from functools import cached_property

from memfold_engine.text.caches import text_cache
from memfold_engine.text.english import FUNCTION_WORDS, NEGATED_AUXILIARIES, word_set
from memfold_engine.text.words import fold, terms, terms_of_words, words

_COUNTING = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen"
NUMBER_WORDS = {word: str(value) for value, word in enumerate(f"{_COUNTING} seventeen eighteen nineteen".split())}
NUMBER_WORDS |= {
    word: str(tens * 10) for tens, word in enumerate("twenty thirty forty fifty sixty seventy eighty ninety".split(), 2)
}
NUMBER_WORDS |= {word: word for word in word_set("hundred thousand million billion dozen half")}
NUMBER_WORDS |= {"twice": "2", "second": "2", "third": "3", "fourth": "4", "fifth": "5"}
# "One" is more often a pronoun than a count.
del NUMBER_WORDS["one"]

NEGATIONS = NEGATED_AUXILIARIES | word_set(
    fold(
        "not no never none nothing nobody neither nor without "
        "não nunca nem sem nada jamás tampoco pas jamais aucun sans rien nicht nie kein keine keinen ohne niemals "
        "niet geen nooit non mai senza inte ikke не нет никогда без لا ليس لست لم لن לא אין नहीं değil tidak không"
    )
)
_UNSPACED_NEGATION = re.compile("[不没沒无無未别]|ない|ません|なかった|ไม่|않|없|못")
_NUMBER = re.compile(r"\d+(?:[.,:]\d+)*")
_THOUSANDS = re.compile(r",(?=\d{3}(?!\d))")
_CAPITALISED = re.compile(r"(?<![\w'’])(?![a-z]+[ ,.])[^\W\d_][\w'’]*")
_SENTENCE_START = re.compile(r"(?:^|[.!?:\n…])[\s\"'“(\[*-]*$")


class Claim:
    """A recall reads the terms of a hundred texts and the rest of only a few, so the rest is worked out on demand."""

    def __init__(self, text: str) -> None:
        found = words(text)
        self._text = text
        self._spelt_numbers = tuple(NUMBER_WORDS.keys() & found)
        self.terms = frozenset(terms_of_words(found))
        self.negated = not NEGATIONS.isdisjoint(found) or (not text.isascii() and bool(_UNSPACED_NEGATION.search(text)))

    @cached_property
    def numbers(self) -> frozenset[str]:
        digits = (_THOUSANDS.sub("", number) for number in _NUMBER.findall(unicodedata.normalize("NFKC", self._text)))
        return frozenset((*digits, *(NUMBER_WORDS[word] for word in self._spelt_numbers)))

    @cached_property
    def subject(self) -> frozenset[str]:
        """The terms other than numbers."""
        return self.terms - self.numbers if self.numbers else self.terms

    @cached_property
    def names(self) -> frozenset[str]:
        """Terms that are capitalised other than at the start of a sentence."""
        return frozenset(term for name in _names(self._text) for term in terms(name))


@text_cache(20_000)
def claim_of(text: str) -> Claim:
    return Claim(text)


def _names(text: str) -> list[str]:
    return [
        match[0]
        for match in _CAPITALISED.finditer(text)
        if not match[0].islower()
        and match[0].lower() != match[0]
        and fold(match[0]) not in FUNCTION_WORDS
        and not _SENTENCE_START.search(text, max(0, match.start() - 6), match.start())
    ]
