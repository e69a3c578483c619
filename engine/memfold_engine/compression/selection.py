"""Choosing candidates by information per token, with diminishing returns for what is already covered."""

import heapq
import math
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from functools import cache

from memfold_engine.compression.candidates import Candidate
from memfold_engine.prompt.rendering import heading, line
from memfold_engine.values import Count, Passage

# Each time that a term is taken, what it is worth again under the same heading, and anywhere.
_AGAIN_THAT_DAY, _AGAIN_EVER = 0.4, 0.95
# How fast a topic's candidates lose worth as it outgrows an equal share of the budget.
_CROWDING = 0.3
# A candidate within this share of the best is taken. Like candidates all lose a little worth with each one that is
# taken, so insisting on the very best would score them all again every time.
_NEARLY_BEST = 0.99
_LEAST_WORTH = 1e-3


def note_of(candidate: Candidate) -> Hashable:
    """Candidates with the same answer are written as one note, and pay for one speaker's name."""
    if candidate.form == "block" or candidate.kind == "summary":
        return candidate
    title = heading(candidate.passage.time, candidate.period)
    return (title, candidate.speaker, candidate.topic) if candidate.rolled_up else (title, candidate.passage.seq)


class Selection:
    def __init__(self, candidates: Sequence[Candidate], budget: int, count: Count) -> None:
        self.taken: list[Candidate] = []
        self.said: list[Candidate] = []
        self.spent = 0
        self._candidates = candidates
        self._count = cache(count)
        self._title = {c: heading(c.passage.time, c.period) for c in candidates}
        self._note = {c: note_of(c) for c in candidates}
        self._topic_share = max(1, budget) / max(1, len({c.topic for c in candidates}))
        self._open: set[Hashable] = set()
        self._settled: set[Candidate] = set()
        self._ever: dict[str, float] = {}
        self._that_day: dict[str, dict[str, float]] = defaultdict(dict)
        self._told: dict[Passage, set[str]] = {p: set() for c in candidates if c.kind == "summary" for p in c.supports}
        self._topic_spent: Counter[int | None] = Counter()
        # Taking one candidate can make these cheaper or free to be taken, so they are scored again.
        self._helped: dict[Hashable, list[int]] = defaultdict(list)
        for at, candidate in enumerate(candidates):
            for cause in {self._note[candidate], self._title[candidate], candidate.after or self._note[candidate]}:
                self._helped[cause].append(at)

    def count_as_said(self, candidates: Iterable[Candidate]) -> None:
        """Their events are in the version word for word, and have been paid for."""
        for candidate in candidates:
            self.said.append(candidate)
            self._open.add(heading(candidate.passage.time))
            self._cover(candidate)

    def give_each_topic_a_note(self, budget: int) -> None:
        best: dict[int, tuple[float, Candidate]] = {}
        for candidate in self._candidates:
            if candidate.topic is not None and not self._topic_spent[candidate.topic] and self._is_free(candidate):
                score = self._score(candidate)
                if score > best.get(candidate.topic, (0.0,))[0]:
                    best[candidate.topic] = score, candidate
        for _, candidate in sorted(best.values(), key=lambda pair: -pair[0]):
            if candidate.rolled_up and candidate not in self._helped:
                # On a line of its own, its passage still fits a context that is too small for whole digests.
                for own in (other for other in self._candidates if other.passage is candidate.passage):
                    own.rolled_up = False
                    self._note[own] = note_of(own)
            if self.spent + self._price(candidate) <= budget:
                self._take(candidate)

    def fill(self, budget: float) -> None:
        """Lazy greedy: scores only fall, so a stale one is an upper bound and most are never redone."""
        heap = [(-self._score(c), at) for at, c in enumerate(self._candidates) if self._is_free(c)]
        heapq.heapify(heap)
        while heap and self.spent < budget:
            _, at = heapq.heappop(heap)
            candidate = self._candidates[at]
            if not self._is_free(candidate) or self.spent + self._price(candidate) > budget:
                continue
            score = self._score(candidate)
            if not score and candidate.passage in self._told:
                self._settled.add(candidate)
                continue
            if heap and score < -heap[0][0] * _NEARLY_BEST:
                heapq.heappush(heap, (-score, at))
                continue
            causes = [cause for cause in (self._note[candidate], self._title[candidate]) if cause not in self._open]
            self._take(candidate)
            for other in {other for cause in (*causes, candidate) for other in self._helped.get(cause, ())}:
                if self._is_free(self._candidates[other]):
                    heapq.heappush(heap, (-self._score(self._candidates[other]), other))

    def _is_free(self, candidate: Candidate) -> bool:
        return candidate not in self._settled and (candidate.after is None or candidate.after in self._settled)

    def _price(self, candidate: Candidate) -> int:
        price = candidate.tokens
        if self._note[candidate] not in self._open:
            price += self._count(line(candidate.speaker, "").rstrip())
        if self._title[candidate] not in self._open:
            price += self._count(self._title[candidate] + "\n")
        return price

    def _score(self, candidate: Candidate) -> float:
        ever, that_day = self._ever, self._that_day[self._title[candidate]]
        # A summary and an extract of one passage say the same thing, and not just the same words.
        told = self._told.get(candidate.passage, ())
        gain = sum(w * ever.get(t, 1) * that_day.get(t, 1) for t, w in candidate.weights.items() if t not in told)
        crowding = 1 + self._topic_spent[candidate.topic] / self._topic_share if candidate.topic else 1
        return candidate.salience * gain / self._price(candidate) / math.pow(crowding, _CROWDING)

    def _take(self, candidate: Candidate) -> None:
        self.spent += self._price(candidate)
        self._open.update((self._note[candidate], self._title[candidate]))
        self.taken.append(candidate)
        self._cover(candidate)

    def _cover(self, candidate: Candidate) -> None:
        self._settled.add(candidate)
        for passage in self._told.keys() & candidate.supports:
            self._told[passage].update(candidate.weights)
        self._topic_spent[candidate.topic] += candidate.tokens
        that_day = self._that_day[self._title[candidate]]
        for term in candidate.weights:
            self._ever[term] = max(_LEAST_WORTH, self._ever.get(term, 1) * _AGAIN_EVER)
            that_day[term] = max(_LEAST_WORTH, that_day.get(term, 1) * _AGAIN_THAT_DAY)
