"""Pairs of statements, however far apart, of which the later may change the earlier, as rows for a model."""

from collections import Counter

import numpy as np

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
    for later in _possible_changes(traits):
        own = eligible[: np.searchsorted(eligible, later)]
        own = own[traits.event[own] != traits.event[later]]
        # A tool reports on the user's affairs. A person changes only their own statements.
        own = own if traits.machine[later] else own[traits.speaker[own] == traits.speaker[later]]
        if own.size:
            lifts = likeness.lifts(later, own)
            closest = own[np.argsort(-lifts, kind="stable")[:_CLOSEST]] if lifts.any() else own[-2:]
            chosen = np.union1d(closest, _sharing(traits, later, own))
            best, known = float(lifts.max()), float(lifts.any())
            found += [
                (at, later, lift, best, known)
                for at, lift in zip(chosen, lifts[np.searchsorted(own, chosen)], strict=True)
            ]
    table = np.array(found, dtype=np.float64).reshape(-1, 5)
    earlier, later_ones = table[:, :2].astype(np.int64).T
    closeness = 3 * table[:, 2], 3 * (table[:, 2] - table[:, 3]), table[:, 4]
    rows = np.column_stack(
        [traits.own[earlier], traits.own[later_ones], *closeness, traits.shared(earlier, later_ones)]
    )
    return Pairs(earlier, later_ones, rows.astype(np.float32))


def _possible_changes(traits: Traits) -> list[int]:
    signalled = np.flatnonzero(np.maximum(traits.signal("change"), traits.signal("forgetting")) >= _LEAST_SIGNAL)
    passages = ((at, traits.statements[at].passage) for at in signalled.tolist())
    return [at for at, passage in passages if not passage.is_machine or (passage.is_tool and passage.parts == 1)]


def _sharing(traits: Traits, later: int, own: Positions) -> Positions:
    """The statements among `own` that share most of the later statement's rare terms."""
    weights: Counter[int] = Counter()
    for term in sorted(traits.statements[later].claim.terms):
        if len(holders := traits.holders[term]) <= _MOST_HOLDERS:
            weights.update(dict.fromkeys(holders, _MOST_HOLDERS // len(holders)))
    ranked = np.array([at for at, _ in weights.most_common()], dtype=np.int64)
    places = np.searchsorted(own, ranked).clip(0, len(own) - 1)
    among_own: Positions = ranked[own[places] == ranked]
    return among_own[:_SHARING]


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
        self._last: tuple[Passage, Vector] | None = None

    def lifts(self, later: int, earlier: Positions) -> Vector:
        passage = self._statements[later].passage
        if not (passage.vector.size and self._vectors.size):
            return np.zeros(len(earlier), dtype=np.float32)
        if self._last is None or self._last[0] is not passage:
            cosines = self._vectors @ passage.vector
            usual = min(0.95, float(np.median(cosines))) if len(cosines) >= _FEWEST_FOR_A_NORM else _USUAL_LIKENESS
            # The last place serves the statements that have no vector.
            self._last = passage, np.append((cosines - usual) / (1 - usual), 0)
        lifts: Vector = self._last[1][self._row[earlier]]
        return lifts
