"""Naming a group of texts by the nouns and names that its texts repeat and other groups lack."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from memfold_engine.text.detection import language_of
from memfold_engine.text.phrases import Phrase, phrases
from memfold_engine.text.words import terms, words

UNNAMED = "other"
_MOST_PIECES = 2
_STILL_TELLING = 8
_READ_CHARACTERS = 400
_LARGE_GROUP = 12
_RUNNER_UP = 0.4
_LEAST_SCORE = 0.11
_A_NAMES_WORTH = 0.75
_BELONG_TOGETHER = 0.5

Weighted = tuple[str, float]
"""A text, and how much say it has in its group's label."""
_Key = tuple[str, ...]


@dataclass
class _Uses:
    """A phrase's uses in all groups."""

    found: list[Phrase] = field(default_factory=list)
    weight: float = 0

    @property
    def spelling(self) -> str:
        inside = [phrase.text for phrase in self.found if not phrase.opens_sentence]
        return Counter(inside or (phrase.text for phrase in self.found)).most_common(1)[0][0]

    @property
    def fitness(self) -> float:
        """Common nouns make the best labels, then names, then other words. Rare words beat frequent ones."""
        as_noun = sum(phrase.noun for phrase in self.found) / (len(self.found) + 1)
        kind = _A_NAMES_WORTH if all(phrase.text[0].isupper() for phrase in self.found) else 1
        return kind * (0.1 + min(0.9, 2 * as_noun)) * min(1.5, 6 - self.found[0].zipf)


def label_groups(groups: Sequence[Sequence[str]], speakers: Collection[str] = (), least: int = 2) -> list[str | None]:
    """Return a label for each group, or None if no distinctive word appears in at least `least` of its texts."""
    weighted = [[(text, 1.0) for text in group] for group in groups]
    return [as_label(found) for found in telling_phrases(weighted, speakers, least)]


def as_label(best_first: Sequence[tuple[str, float]]) -> str | None:
    close = [text for text, score in best_first if score >= _RUNNER_UP * best_first[0][1]]
    return ", ".join(close[:_MOST_PIECES]) or None


def still_fits(label: str, best_first: Sequence[tuple[str, float]]) -> bool:
    return not set(terms(label)).isdisjoint(terms(" ".join(text for text, _ in best_first[:_STILL_TELLING])))


def telling_phrases(
    groups: Sequence[Sequence[Weighted]], speakers: Collection[str], least: int = 2
) -> list[list[tuple[str, float]]]:
    """For each group, the phrases that could name it, with their scores, best first. Small talk has none."""
    names = {word[:size] for speaker in speakers for word in words(speaker) for size in range(2, len(word) + 1)}
    everywhere: dict[_Key, _Uses] = defaultdict(_Uses)
    said = [_phrase_weights(group, names, everywhere) for group in groups]
    ranked = []
    for found, group in zip(said, groups, strict=True):
        fewest = least + (len(group) >= _LARGE_GROUP)
        ranked.append(_ranked({key: sum(own) for key, own in found.items() if len(own) >= fewest}, group, everywhere))
    return ranked


def _phrase_weights(
    group: Sequence[Weighted], names: Collection[str], everywhere: dict[_Key, _Uses]
) -> dict[_Key, list[float]]:
    """For each phrase, the weights of the texts that have it. Its uses are added to `everywhere`."""
    language = language_of(" ".join(text[:200] for text, _ in group[:5]))
    weights = defaultdict(list)
    for text, weight in group:
        for key, phrase in {p.terms: p for p in phrases(text[:_READ_CHARACTERS], language)}.items():
            if not any(word in names for word in words(phrase.text)):
                weights[key].append(weight)
                everywhere[key].found.append(phrase)
                everywhere[key].weight += weight
    return weights


def _ranked(
    own: dict[_Key, float], group: Sequence[Weighted], everywhere: dict[_Key, _Uses]
) -> list[tuple[str, float]]:
    total = sum(weight for _, weight in group)
    scores = {key: w / total * (w / everywhere[key].weight) ** 0.5 * everywhere[key].fitness for key, w in own.items()}
    best = sorted(scores, key=lambda key: -scores[key])[: 4 * _STILL_TELLING]
    ranked: list[tuple[str, float]] = []
    taken: set[str] = set()
    for key in best:
        # "Marathon" gives way to "half marathon" if that is how it is mostly said.
        longer = (other for other in best if set(key) < set(other) and own[other] > _BELONG_TOGETHER * own[key])
        whole = next(longer, key)
        if taken.isdisjoint(whole):
            ranked.append((everywhere[whole].spelling, scores[key]))
            taken.update(whole)
    return ranked if ranked and ranked[0][1] >= _LEAST_SCORE else []


def without_words_of(label: str, erased_terms: Collection[str]) -> str:
    kept = [piece for piece in label.split(", ") if not any(term in erased_terms for term in terms(piece))]
    return ", ".join(kept) or UNNAMED
