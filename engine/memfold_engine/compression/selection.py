"""Choosing candidates by information per token. A candidate comes with all that it needs, paid for together."""

import heapq
import math
from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Iterable, Sequence
from functools import cache

from memfold_engine.compression.candidates import Candidate
from memfold_engine.prompt.rendering import heading, line
from memfold_engine.values import Count, Passage

# Each time that a term is taken, what it is worth again under the same heading, and anywhere.
_AGAIN_THAT_DAY, _AGAIN_EVER = 0.4, 0.85
# How fast a topic's candidates lose worth as it outgrows an equal share of the budget.
_CROWDING = 0.3
# A candidate within this share of the best is taken. Like candidates all lose a little worth with each one that is
# taken, so insisting on the very best would score them all again every time.
_NEARLY_BEST = 0.99
_LEAST_WORTH, _LEAST_SHARE = 1e-3, 0.05
# A candidate that needs more than this many others waits until some of them have been taken.
_MOST_TOGETHER = 16
_LINE_TOKENS = 3
# The last few tokens of a budget fit only scraps. They are left unspent rather than given to a far worse candidate.
_SCRAPS_TOKENS, _WORTH_OF_A_SCRAP = 30, 0.4


def note_of(candidate: Candidate) -> Hashable:
    """Candidates with the same answer are written as one note, and pay for one speaker's name."""
    if candidate.form == "block":
        return candidate
    return candidate.passage, candidate.period


class Selection:
    def __init__(self, candidates: Sequence[Candidate], budget: int, count: Count) -> None:
        self.taken: list[Candidate] = []
        """In the order of choice, which is their order of importance."""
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
        self._told: dict[Passage, set[str]] = {}
        self._topic_spent: Counter[int | None] = Counter()
        # Taking a candidate, or opening a note or a heading, makes these cheaper, so they are scored again.
        self._helped: dict[Hashable, list[int]] = defaultdict(list)
        for at, candidate in enumerate(candidates):
            for cause in (self._note[candidate], self._title[candidate], *candidate.needs):
                self._helped[cause].append(at)

    def has(self, candidate: Candidate) -> bool:
        return candidate in self._settled

    def take(self, candidate: Candidate, limit: float) -> list[Candidate]:
        """Take the candidate and what it needs, if the total then stays within `limit`. Returns those that it took."""
        group = self._with_needs([candidate])
        if not group or self.spent + self._price(group) > limit:
            return []
        self._take(group)
        return group

    def take_event(self, event: Passage, own: Sequence[Candidate], tokens: int, limit: float) -> bool:
        """Take a whole event, whose statements are `own` and whose line costs `tokens`, with what they need."""
        group = self._with_needs(own)
        if group is None:
            return False
        title, mine = heading(event.time), set(own)
        others = [candidate for candidate in group if candidate not in mine]
        titled = title in self._open or any(self._title[candidate] == title for candidate in others)
        paid = sum(candidate.tokens for candidate in own if candidate in self._settled)
        price = tokens - paid + (0 if titled else self._count(title + "\n"))
        if self.spent + price + self._price(others) > limit:
            return False
        for candidate in group:
            if candidate in mine:
                self._cover(candidate)
        self._take(others)
        self._open.add(title)
        self.spent += price
        return True

    def settle(self, candidates: Iterable[Candidate]) -> None:
        """Record that notes which are already written hold these, so that they cost nothing and are not taken."""
        self._settled.update(candidates)

    def score(self, group: Sequence[Candidate]) -> float:
        """What the candidates would tell for each token, if nothing had been taken yet."""
        return sum(c.salience * sum(c.weights.values()) for c in group) / (sum(c.tokens for c in group) + _LINE_TOKENS)

    def end_the_standing_part(self) -> None:
        """The body starts its headings and its notes afresh."""
        self._open.clear()

    def discount(self, passages: Iterable[Passage], terms: Iterable[str]) -> None:
        """Record that an item of a summary has told these terms of these passages."""
        for passage in passages:
            self._told.setdefault(passage, set()).update(terms)

    def give_each_topic_a_note(self, budget: float) -> None:
        """The candidates that have no topic count as one, since the rarest subjects are among them."""
        best: dict[int | None, tuple[float, Candidate]] = {}
        for candidate in self._candidates:
            if candidate.salience and (candidate.topic is None or not self._topic_spent[candidate.topic]):
                score = self._score(self._with_needs([candidate]))
                if score > best.get(candidate.topic, (0.0,))[0]:
                    best[candidate.topic] = score, candidate
        for _, candidate in sorted(best.values(), key=lambda pair: -pair[0]):
            self.take(candidate, budget)

    def fill(self, budget: float, without: Collection[int] = (), least: float = 0) -> None:
        """Lazy greedy: a stale score is an upper bound, so most candidates are never scored a second time.

        The passages whose keys are in `without` give only what other candidates need. A candidate is passed over if
        its `score`, with what it needs, is below `least`.
        """
        offered = {at: c for at, c in enumerate(self._candidates) if c.passage.key not in without}
        heap = [(-self._score(self._with_needs([c])), at) for at, c in offered.items()]
        heapq.heapify(heap)
        last = 0.0
        while heap and self.spent < budget:
            _, at = heapq.heappop(heap)
            group = self._with_needs([self._candidates[at]])
            if not group or self.spent + self._price(group) > budget or not (score := self._score(group)):
                continue
            if heap and score < -heap[0][0] * _NEARLY_BEST:
                heapq.heappush(heap, (-score, at))
                continue
            if group[1:] and self._worth(group[0]) < _LEAST_SHARE * sum(map(self._worth, group)):
                continue  # It would only ride on what it needs, which can be taken without it.
            if least and self.score(group) < least:
                continue
            if budget - self.spent < _SCRAPS_TOKENS and score < last * _WORTH_OF_A_SCRAP:
                return
            causes = {cause for c in group for cause in (self._note[c], self._title[c])} - self._open
            self._take(group)
            last = score
            for other in {other for cause in (*causes, *group) for other in self._helped.get(cause, ())}:
                if other in offered and (wanted := self._with_needs([offered[other]])):
                    heapq.heappush(heap, (-self._score(wanted), other))

    def _with_needs(self, wanted: Iterable[Candidate]) -> list[Candidate] | None:
        """Those of the candidates and of all that they need which are not taken yet. None if they cannot come."""
        group = [candidate for candidate in wanted if candidate not in self._settled]
        seen, most = set(group), len(group) + _MOST_TOGETHER
        for candidate in group:
            if candidate.withdrawn or len(group) > most:
                return None
            for other in candidate.needs:
                if other not in seen and other not in self._settled:
                    seen.add(other)
                    group.append(other)
        return group

    def _price(self, group: Sequence[Candidate]) -> int:
        price, opened = 0, set()
        for candidate in group:
            price += candidate.tokens
            note, title = self._note[candidate], self._title[candidate]
            if note not in self._open and note not in opened:
                price += self._count(line(candidate.speaker, "").rstrip())
            if title not in self._open and title not in opened:
                price += self._count(title + "\n")
            opened |= {note, title}
        return price

    def _score(self, group: Sequence[Candidate] | None) -> float:
        return sum(map(self._worth, group)) / self._price(group) if group else 0.0

    def _worth(self, candidate: Candidate) -> float:
        ever, that_day = self._ever, self._that_day[self._title[candidate]]
        # An item and an extract of one passage say the same thing, and not just the same words.
        told = self._told.get(candidate.passage, ())
        gain = sum(w * ever.get(t, 1) * that_day.get(t, 1) for t, w in candidate.weights.items() if t not in told)
        crowding = 1 + self._topic_spent[candidate.topic] / self._topic_share if candidate.topic else 1
        return candidate.salience * gain / math.pow(crowding, _CROWDING)

    def _take(self, group: Sequence[Candidate]) -> None:
        self.spent += self._price(group)
        for candidate in group:
            self._open.update((self._note[candidate], self._title[candidate]))
            self._cover(candidate)

    def _cover(self, candidate: Candidate) -> None:
        self.taken.append(candidate)
        self._settled.add(candidate)
        self._topic_spent[candidate.topic] += candidate.tokens
        that_day = self._that_day[self._title[candidate]]
        for term in candidate.weights:
            self._ever[term] = max(_LEAST_WORTH, self._ever.get(term, 1) * _AGAIN_EVER)
            that_day[term] = max(_LEAST_WORTH, that_day.get(term, 1) * _AGAIN_THAT_DAY)
