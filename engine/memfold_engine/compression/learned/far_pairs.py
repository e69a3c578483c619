"""Pairs of statements, however far apart, of which the later may change the earlier, as rows for a model."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby, islice

import numpy as np
from numpy.typing import NDArray

from memfold_engine.compression.learned.near_pairs import Pairs
from memfold_engine.compression.learned.traits import Positions, Traits
from memfold_engine.values import Passage, Vector

LINKS = ("changes", "forgets")

_LEAST_SIGNAL, _LEAST_FACT = 0.03, 0.25
_CLOSEST, _SHARING = 6, 4
# A term that more statements than this share says nothing about which of them is being changed.
_MOST_HOLDERS = 40
# With fewer passages than this, the usual likeness among them is no measure of what is unrelated.
_FEWEST_FOR_A_NORM, _USUAL_LIKENESS = 12, 0.08


def far_pairs(traits: Traits) -> Pairs:
    can_change = np.maximum(traits.signal("fact"), traits.signal("standing")) >= _LEAST_FACT
    eligible = np.flatnonzero(can_change & ~traits.machine)
    likeness = _Likeness(traits, eligible)
    found: list[tuple[int, int, float, float, float]] = []
    for _, group in groupby(_possible_changes(traits), key=lambda at: traits.statements[at].passage):
        found += _pairs_of_passage(traits, list(group), eligible, likeness)
    table = np.array(found, dtype=np.float64).reshape(-1, 5)
    earlier, later_ones = table[:, :2].astype(np.int64).T
    closeness = 3 * table[:, 2], 3 * (table[:, 2] - table[:, 3]), table[:, 4]
    rows = np.column_stack(
        [traits.own[earlier], traits.own[later_ones], *closeness, traits.shared(earlier, later_ones)]
    )
    return Pairs(earlier, later_ones, rows.astype(np.float32))


def _pairs_of_passage(
    traits: Traits, changes: list[int], eligible: Positions, likeness: "_Likeness"
) -> Iterator[tuple[int, int, float, float, float]]:
    """For one passage's possible changes: both statements, their lift, the best lift, and whether lifts are known."""
    first = changes[0]
    own = eligible[: eligible.searchsorted(first)]
    own = own[traits.event[own] != traits.event[first]]
    # A tool reports on the user's affairs. A person changes only their own statements.
    own = own if traits.machine[first] else own[traits.speaker[own] == traits.speaker[first]]
    if not own.size:
        return
    lifts = likeness.lifts(first, own)
    best, known = float(lifts.max()), float(lifts.any())
    closest = (own[(-lifts).argsort(kind="stable")[:_CLOSEST]] if known else own[-2:]).tolist()
    is_own, lift_of = np.zeros(len(traits.statements), dtype=np.bool_), np.zeros(len(traits.statements))
    is_own[own], lift_of[own] = True, lifts
    for later in changes:
        for at in sorted({*closest, *_sharing(traits, later, is_own)}):
            yield at, later, lift_of.item(at), best, known


def _possible_changes(traits: Traits) -> list[int]:
    signalled = np.flatnonzero(np.maximum(traits.signal("change"), traits.signal("forgetting")) >= _LEAST_SIGNAL)
    passages = ((at, traits.statements[at].passage) for at in signalled.tolist())
    return [at for at, passage in passages if not passage.is_machine or (passage.is_tool and passage.parts == 1)]


def _sharing(traits: Traits, later: int, is_own: NDArray[np.bool_]) -> Iterator[int]:
    """The statements marked in `is_own` that share most of the later statement's rare terms."""
    weights: dict[int, int] = defaultdict(int)
    for term in sorted(traits.statements[later].claim.terms):
        if len(holders := traits.holders[term]) <= _MOST_HOLDERS:
            for at in holders:
                weights[at] += _MOST_HOLDERS // len(holders)
    return islice(filter(is_own.item, sorted(weights, key=weights.__getitem__, reverse=True)), _SHARING)


class _Likeness:
    """Cosines as the lift above a passage's usual one, which differs from model to model and from script to script."""

    def __init__(self, traits: Traits, eligible: Positions) -> None:
        self._statements = traits.statements
        numbers: dict[Passage, int] = {}
        self._row = np.full(len(traits.statements), -1)
        for at in eligible.tolist():
            if (passage := traits.statements[at].passage).vector.size:
                self._row[at] = numbers.setdefault(passage, len(numbers))
        self._vectors = np.array([passage.vector for passage in numbers])

    def lifts(self, later: int, earlier: Positions) -> Vector:
        passage = self._statements[later].passage
        if not (passage.vector.size and self._vectors.size):
            return np.zeros(len(earlier), dtype=np.float32)
        cosines = self._vectors @ passage.vector
        usual = min(0.95, _median(cosines)) if len(cosines) >= _FEWEST_FOR_A_NORM else _USUAL_LIKENESS
        # The last place serves the statements that have no vector.
        lifts: Vector = np.append((cosines - usual) / (1 - usual), 0)[self._row[earlier]]
        return lifts


def _median(values: Vector) -> float:
    """On a few dozen values, `np.median` spends most of its time on its options."""
    ordered = np.sort(values)
    return float((ordered[(len(values) - 1) // 2] + ordered[len(values) // 2]) / 2)
