"""Whether one English statement says all that another does.

Close vectors only suggest it: "5 mg" and "50 mg" are as close as any. The words decide, and in doubt they say no,
because a repeat that is missed costs a few tokens and a wrong one costs a fact.
"""

import re
from dataclasses import dataclass

from memfold_engine.text.caches import text_cache
from memfold_engine.text.claims import claim_of
from memfold_engine.text.language import word_set
from memfold_engine.text.languages import any_language
from memfold_engine.text.languages.english.cues import HAPPENED
from memfold_engine.text.languages.english.relations import LINKING, VERB_OF_AGENT, plainly, relations
from memfold_engine.text.languages.english.word_classes import FIRST_PERSON, NUMBER_WORDS, PREPOSITIONS
from memfold_engine.text.words import normalise, terms, terms_of_word, terms_of_words, words

# Two sentences that differ in one of these words make different claims.
_DECISIVE = word_set(
    "if unless will would might may could should must was were had did he she they you his her their your "
    "before after from until over under against off out up down above below only except maybe perhaps probably think "
    "guess hope wish want wants used almost nearly rarely seldom hardly sometimes former ex less i'll we'll"
)
_EQUIVALENT = [word_set(group) for group in ("a an the my our", "each every", "i i'm i've", "have own got drive")]
_NO_CLAIM = re.compile(
    r"\b(?:suffers? from|these days|now|a living|my living|gives?(?= me an? \w+ reaction)|(?<=allergic )reaction)\b|"
    r"^(?:please )?(?:remember|note|keep in mind) that\b|(?<=\bI've )got\b",
    re.I,
)
# The same things may come in another order only where the sentence says what one of them is, or is about the speaker.
_INVERTED = re.compile(r"\b(?:is|are) (?:the name of|where|my|our)\b|\bme\b", re.I)
_SIGN = re.compile(r"[$€£¥%#+<>=°]|(?<!\w)-(?=\d)|(?<=\b[A-Z])-(?!\w)")
_NAME = re.compile(r"(?<=[\w,] )(?!I\b)[A-Z]\w*")
_OWNERS = word_set("my our")
_SAME_START, _LONGEST_ENDING = 5, 2
_MOST_ADDED = 2


@dataclass(frozen=True, slots=True)
class _Wording:
    words: list[str]
    things: frozenset[str]
    relations: frozenset[str]
    names: list[str]
    links: dict[str, str]
    """Each thing in the order of its first mention, with the preposition that leads to it, if one does."""
    frame: tuple[object, ...]
    """All that two wordings of one fact must have exactly alike."""


@text_cache(20_000)
def _wording(text: str) -> _Wording:
    things, text = things_in(text), plainly(text)
    claim, text = claim_of(text), _NO_CLAIM.sub("", text)
    said, stems = words(text), frozenset(terms(text))
    frame = (
        [NUMBER_WORDS.get(word, word) for word in said if word[0].isdigit() or word in NUMBER_WORDS],
        claim.numbers,
        claim.negated,
        _denied(said),
        _SIGN.findall(text),
        _DECISIVE.intersection(said),
        {word for word in said if VERB_OF_AGENT.get(word, word) != word},
        FIRST_PERSON.isdisjoint(said),
        any_language().change.search(text),
        HAPPENED.search(text),
    )
    return _Wording(said, things, relations(stems), _NAME.findall(text), _links(said, things), frame)


def _denied(said: list[str]) -> list[str]:
    """The first term after each negation."""
    after = (said[at + 1 :] for at, word in enumerate(said) if word in any_language().negations)
    return [next(terms_of_words(rest), "") for rest in after]


def _links(said: list[str], things: frozenset[str]) -> dict[str, str]:
    links: dict[str, str] = {}
    preposition = ""
    for word in said:
        preposition = word if word in PREPOSITIONS else preposition
        for term in terms_of_word(word):
            if term in things:
                links.setdefault(term, preposition)
            preposition = ""
    return links


def _relates_differently(a: _Wording, b: _Wording, inverted: bool) -> bool:
    """ "Trains to planes" is not "planes to trains", nor is "for Greta" "with Greta"."""
    mine, theirs = ([term for term in one.links if term in other.links] for one, other in ((a, b), (b, a)))
    if any(a.links[term] != b.links[term] for term in mine if a.links[term] and b.links[term]):
        return True
    of_the_speaker = "i" in a.words and "i" in b.words and not any(a.links[term] for term in mine)
    rotated = any(mine[at:] + mine[:at] == theirs for at in range(len(mine)))
    return mine != theirs and not (rotated and (inverted or of_the_speaker))


@text_cache(20_000)
def things_in(text: str) -> frozenset[str]:
    stems = set(terms(_NO_CLAIM.sub("", plainly(text)))) - LINKING
    return frozenset(term for term in stems if not term.isdigit() and term not in NUMBER_WORDS)


def says_all_of(full: str, other: str) -> bool:
    a, b = _wording(full), _wording(other)
    if a.frame != b.frame or not b.things or _lacking(b.things, a.things) or _swaps_words(a.words, b.words):
        return False
    if not (_has_names(full, a, b) and _has_names(other, b, a)):
        return False
    if _relates_differently(a, b, inverted=bool(_INVERTED.search(f"{full}\n{other}"))):
        return False
    if added := _lacking(a.things, b.things):
        return b.relations <= a.relations and _only_details(added, a.words)
    return a.relations <= b.relations or b.relations <= a.relations


def _lacking(these: frozenset[str], those: frozenset[str]) -> set[str]:
    """The stemmer leaves "allergy" and "allergic" apart, so a slightly different ending is let through."""

    def alike(one: str, other: str) -> bool:
        start = max(_SAME_START, max(len(one), len(other)) - _LONGEST_ENDING)
        return one[:start] == other[:start]

    return {term for term in these - those if not (term.isalpha() and any(alike(term, other) for other in those))}


def _has_names(text: str, own: _Wording, other: _Wording) -> bool:
    """Whether both wordings have the same names in the same order. The order says who owes whom."""
    if any(len(name) == 1 and name not in own.names and not text.startswith(name) for name in other.names):
        return False
    names = {normalise(name) for name in (*own.names, *other.names) if len(name) > 1}
    mine, theirs = (
        [bare for word in wording.words if (bare := word.removesuffix("'s")) in names] for wording in (own, other)
    )
    return mine == theirs


def _only_details(added: set[str], said: list[str]) -> bool:
    """To "I like jazz", "music" adds a detail. "My sister likes jazz" and "I try to like jazz" say something else."""
    for at, word in enumerate(said):
        if added.intersection(terms_of_word(word)) and (
            _OWNERS.intersection(said[max(0, at - 2) : at])
            or word.endswith("'s")
            or (at and said[at - 1] in ("i", "we"))
            or said[at + 1 : at + 2] in (["to"], ["that"], ["i"])
            or (at == 0 and FIRST_PERSON.isdisjoint(said))
        ):
            return False
    return len(added) <= _MOST_ADDED


def _swaps_words(first: list[str], second: list[str]) -> bool:
    """Whether the two differ only in a word or two that change the meaning: "voted for it" and "voted on it"."""
    if len(first) != len(second):
        return False
    swapped = [(a, b) for a, b in zip(first, second, strict=True) if a != b]
    return len(swapped) <= 2 and not all(_interchangeable(a, b) for a, b in swapped)


def _interchangeable(one: str, other: str) -> bool:
    a, b = (relations(frozenset(terms_of_word(word))) for word in (one, other))
    equivalent = any({one, other} <= group for group in _EQUIVALENT)
    return bool(a & b) or equivalent or NUMBER_WORDS.get(one, one) == NUMBER_WORDS.get(other, other)
