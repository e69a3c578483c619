"""Repeats: one fact told several times becomes one candidate that cites every telling."""

from collections import defaultdict
from collections.abc import Sequence
from difflib import SequenceMatcher

import numpy as np

from memfold_engine.compression.candidates import Candidate
from memfold_engine.compression.cues import CHANGE, own_day
from memfold_engine.text.english import word_set
from memfold_engine.text.words import terms, words

_PARAPHRASE = 0.75
_MOST_COMPARED = 20
_SAME_START = 5
# Words that one wording may have and another lack: they link the things that a fact is about, and name none.
_LINKING = frozenset(
    terms(
        "live home based reside city town place work job occupation profession living employed career name named "
        "called call goes own got get make go like love enjoy fond fan favourite favorite prefer best play speak "
        "know drive use pet currently actually really still days remember mention told said way thing kind sort "
        "year old age aged born birthday practise practice learn study take eat suffer severe bad reaction give"
    )
)
# Words without a term of their own that still make another claim.
_DECISIVE = word_set(
    "if unless will would might could should can must was were had did he she they you we his her their your our "
    "before after from until over under"
)


def fold_repeats(candidates: Sequence[Candidate]) -> list[Candidate]:
    """The candidates that stay, in order. Of each set of repeats that is the newest."""
    by_speaker: dict[str | None, list[Candidate]] = defaultdict(list)
    for candidate in _fold_exact(candidates):
        by_speaker[candidate.speaker].append(candidate)
    staying = {candidate for own in by_speaker.values() for candidate in _fold_paraphrases(own)}
    return [candidate for candidate in candidates if candidate in staying]


def _fold_exact(candidates: Sequence[Candidate]) -> list[Candidate]:
    newest: dict[object, Candidate] = {}
    for candidate in _keepers_first(candidates):
        wording = (candidate.speaker, candidate.said.casefold().rstrip(".! "), _day(candidate))
        if (kept := newest.setdefault(wording, candidate)) is not candidate:
            _absorb(kept, candidate)
    return list(newest.values())


def _fold_paraphrases(own: list[Candidate]) -> list[Candidate]:
    # The default embedder reads only English; to it, two unrelated Thai sentences look the same.
    comparable = [c for c in own if (c.alone or c.kind == "summary") and c.language == "en" and c.claim.terms]
    vectors = np.stack([candidate.vector for candidate in comparable]) if comparable else np.zeros((0, 0))
    folded: set[Candidate] = set()
    for at, kept in enumerate(comparable):
        if kept not in folded:
            likeness = vectors[at + 1 :] @ vectors[at]
            close = np.flatnonzero(likeness >= _PARAPHRASE)
            for other in (comparable[at + 1 + i] for i in close[np.argsort(-likeness[close])][:_MOST_COMPARED]):
                if other not in folded and _says_the_same(kept, other):
                    _absorb(kept, other)
                    folded.add(other)
    return [candidate for candidate in own if candidate not in folded]


def _keepers_first(candidates: Sequence[Candidate]) -> list[Candidate]:
    return sorted(candidates, key=lambda candidate: candidate.order, reverse=True)


def _absorb(kept: Candidate, repeat: Candidate) -> None:
    kept.repeats += [repeat.passage, *repeat.repeats]
    kept.salience = max(kept.salience, repeat.salience)


def _day(candidate: Candidate) -> object:
    return own_day(candidate.said, candidate.passage.time)


def _says_the_same(one: Candidate, other: Candidate) -> bool:
    """Close vectors only suggest a repeat: "5 mg" and "50 mg" are as close as any. The words decide."""
    a, b = one.claim, other.claim
    if (a.numbers, a.negated, one.form, _day(one)) != (b.numbers, b.negated, other.form, _day(other)):
        return False
    if bool(CHANGE.search(one.said)) != bool(CHANGE.search(other.said)):
        return False
    first, second = words(one.said), words(other.said)
    if _DECISIVE.intersection(first) != _DECISIVE.intersection(second):
        return False
    if not (_covered(a.terms, b.terms) and _covered(b.terms, a.terms)):
        return False
    return not _swaps_words(first, second)


def _covered(these: frozenset[str], those: frozenset[str]) -> bool:
    starts = {term[:_SAME_START] for term in those if term.isalpha()}
    return all(term in those or term in _LINKING or term[:_SAME_START] in starts for term in these)


def _swaps_words(first: list[str], second: list[str]) -> bool:
    """The same frame with other words in its slots: "I live in Porto" and "I work in Porto", or who owes whom."""
    changes = [step for step in SequenceMatcher(None, first, second).get_opcodes() if step[0] != "equal"]
    same_places = len(first) == len(second) and sum(a != b for a, b in zip(first, second, strict=True)) <= 2
    return bool(changes) and same_places
