"""The traits of each statement of a history as arrays, from which the rows of both pair models are made."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from memfold_engine.compression.candidates import Candidate
from memfold_engine.compression.learned.signals import Signals
from memfold_engine.text.frequencies import zipf
from memfold_engine.text.words import UNSPACED
from memfold_engine.values import Vector

_RARITY_OF_CHARACTERS = 0.7

Positions = NDArray[np.int64]


class Traits:
    """`statements` are oldest first. Every array has one row for each of them."""

    def __init__(self, statements: Sequence[Candidate]) -> None:
        self.statements = statements
        self.signals = np.array([one.signals for one in statements], dtype=np.float32)
        self.event = np.array([one.passage.seq for one in statements])
        self.machine = np.array([one.passage.is_machine for one in statements])
        self.asks = np.array([one.form == "question" for one in statements])
        numbers: dict[str | None, int] = {}
        self.speaker = np.array([numbers.setdefault(one.speaker, len(numbers)) for one in statements])
        self.holders: dict[str, list[int]] = defaultdict(list)
        """By term, the statements that have it."""
        for at, one in enumerate(statements):
            for term in one.claim.terms:
                self.holders[term].append(at)
        self.own = self._own()

    def signal(self, name: str) -> Vector:
        return self.signals[:, Signals._fields.index(name)]

    def shared(self, earlier: Positions, later: Positions) -> Vector:
        """For each pair: how rare the terms are that both have, their share of each, and how their values differ."""
        rows = np.zeros((len(earlier), 6), dtype=np.float32)
        claims = [one.claim for one in self.statements]
        for row, (first, second) in enumerate(zip(earlier.tolist(), later.tolist(), strict=True)):
            old, new = claims[first], claims[second]
            if not old.terms.isdisjoint(new.terms):
                rows[row, :5] = self._shared(self.statements[first], self.statements[second])
            if old.numbers and not new.numbers <= old.numbers:
                rows[row, 5] = 1
        return rows

    def _shared(self, earlier: Candidate, later: Candidate) -> tuple[float, ...]:
        old, new = earlier.claim, later.claim
        both = old.terms & new.terms
        rarities = [self._rarity(term, earlier) for term in both]
        shares = len(both) / len(old.terms), len(both) / len(new.terms)
        named = not both.isdisjoint(old.names | new.names)
        return math.log1p(sum(rarities)), max(rarities) / 2, *shares, named

    def _rarity(self, term: str, statement: Candidate) -> float:
        in_language = (
            _RARITY_OF_CHARACTERS * len(term) if UNSPACED.match(term) else 6.5 - zipf(term, statement.language)
        )
        return min(3.0, max(0.3, in_language)) / math.sqrt(self._spread[term])

    def _own(self) -> Vector:
        """What is known of each statement alone, and of the turn that it is in."""
        statements, event = self.statements, self.event.tolist()
        self._spread = Counter({t: len({event[at] for at in own}) for t, own in self.holders.items()})
        logits = np.clip(np.log((self.signals + 1e-4) / (1 - self.signals + 1e-4)), -7, 4) / 3
        opens = np.append(True, self.event[1:] != self.event[:-1])
        starts, turn = np.flatnonzero(opens), np.cumsum(opens) - 1
        size = np.diff(starts, append=len(statements))[turn]
        place = np.arange(len(statements)) - starts[turn]
        wording = [
            (
                math.log1p(min(len(s.said.encode()), 300)) - 4,
                bool(s.claim.numbers),
                bool(s.claim.names),
                s.claim.negated,
            )
            for s in statements
        ]
        in_turn = np.maximum.reduceat(np.column_stack([logits, self.asks]), starts)[turn]
        layout = self.machine, self.asks, opens, place == size - 1, np.log(size.clip(1, 6)), place.clip(0, 4) / 4
        return np.column_stack([logits, in_turn, *layout, np.array(wording)]).astype(np.float32)
