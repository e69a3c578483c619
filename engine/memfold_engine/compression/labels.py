"""Naming a group of texts by the words that set it apart."""

import math
from collections import Counter
from collections.abc import Collection, Iterator, Sequence

from memfold_engine.text.detection import language_of
from memfold_engine.text.frequencies import zipf
from memfold_engine.text.language import Language
from memfold_engine.text.words import UNSPACED, terms, terms_of_word, words

UNNAMED = "other"
_WORDS = 3
_STILL_TELLING = 8
_TOO_COMMON = 5.6


def label_groups(groups: Sequence[Sequence[str]], speakers: Collection[str] = (), least: int = 2) -> list[str | None]:
    """Return a label for each group, or None if no distinctive word appears in at least `least` of its texts."""
    return [as_label(found) for found in telling_words(groups, speakers, least)]


def as_label(best_first: Sequence[str]) -> str | None:
    return ", ".join(best_first[:_WORDS]) or None


def still_fits(label: str, best_first: Sequence[str]) -> bool:
    return not set(terms(label)).isdisjoint(terms(" ".join(best_first[:_STILL_TELLING])))


def telling_words(groups: Sequence[Sequence[str]], speakers: Collection[str], least: int = 2) -> list[list[str]]:
    """For each group, the words that set it apart, best first."""
    names = [word for speaker in speakers for word in words(speaker)]
    spellings: dict[str, Counter[str]] = {}
    rarity: dict[str, float] = {}
    counts: list[Counter[str]] = []
    for texts in groups:
        language = language_of(" ".join(text[:200] for text in texts[:5]))
        counts.append(Counter())
        for text in texts:
            found = {t: w for t, w in _telling(text, language) if not any(name.startswith(w) for name in names)}
            counts[-1].update(found.keys())
            for term, word in found.items():
                spellings.setdefault(term, Counter())[word] += 1
                rarity[term] = min(1.3, 6.1 - zipf(word, language))
    ranked = []
    for own in counts:
        scores = {t: n / math.sqrt(spellings[t].total()) * rarity[t] for t, n in own.items() if n >= least}
        best = sorted(scores, key=lambda term: -scores[term])
        ranked.append([spellings[term].most_common(1)[0][0] for term in best])
    return ranked


def _telling(text: str, language: Language) -> Iterator[tuple[str, str]]:
    for word in words(text):
        if UNSPACED.match(word):
            yield from ((term, term) for term in terms_of_word(word) if len(term) > 1)
        elif (
            word.isalpha() and len(word) > 2 and zipf(word, language) < _TOO_COMMON and word not in language.small_talk
        ):
            yield from ((term, word) for term in terms_of_word(word))


def without_words_of(label: str, erased_terms: Collection[str]) -> str:
    kept = [piece for piece in label.split(", ") if not any(term in erased_terms for term in terms(piece))]
    return ", ".join(kept) or UNNAMED
