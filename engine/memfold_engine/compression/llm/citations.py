"""Finding the lines that a fact comes from. Small models often cite the wrong line, so shared words decide."""

from collections.abc import Collection, Mapping, Sequence

from memfold_engine.text.claims import claim_of
from memfold_engine.values import Passage

_MOST = 4
_NEAR = 3
# A further line is cited only if it supports words of this much weight, which is about that of "camping".
_WORTH_CITING = 1.0


def supporting_lines(weights: Mapping[str, float], cited: Collection[int], lines: Sequence[Passage]) -> list[Passage]:
    """`weights` are the fact's terms, and `cited` the positions that the model gave. The best support comes first."""
    missing = dict(weights)
    chosen: list[int] = []

    def gain(at: int) -> float:
        return sum(missing.get(term, 0) for term in claim_of(lines[at].text).terms)

    def in_reach(at: int) -> bool:
        if not chosen:
            return True
        line, first = lines[at], lines[chosen[0]]
        if at in cited and len(cited) > 1:
            return True
        return abs(at - chosen[0]) <= _NEAR and (line.conversation, line.time.date()) == (
            first.conversation,
            first.time.date(),
        )

    while len(chosen) < _MOST:
        best = max(filter(in_reach, range(len(lines))), key=lambda at: gain(at) * (1.5 if at in cited else 1))
        if gain(best) < (_WORTH_CITING if chosen else 1e-9):
            break
        chosen.append(best)
        for term in claim_of(lines[best].text).terms:
            missing.pop(term, None)
    return [lines[at] for at in chosen]
