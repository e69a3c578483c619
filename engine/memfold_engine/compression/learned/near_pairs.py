"""Pairs of statements that stand close together in one sitting, as rows for the model that links them."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

import numpy as np

from memfold_engine.compression.learned.traits import Positions, Traits
from memfold_engine.values import Passage, Vector

LINKS = ("refers", "changes", "forgets", "framed", "frames", "accepts")
"""What the later statement does: refers to the earlier, changes it, asks to forget it, stands in its frame, gives it a
frame, or accepts it."""

_TURNS_BACK = 6
# How many statements at each end of a turn are looked at. A machine's reply is long, and may propose anywhere.
_ENDS, _ENDS_OF_A_REPLY = 3, 12


class Pairs(NamedTuple):
    earlier: Positions
    later: Positions
    rows: Vector


def near_pairs(traits: Traits) -> Pairs:
    found = np.array(list(_positions(traits)), dtype=np.int64).reshape(-1, 5)
    earlier, later, turns, rank, opens_sitting = found.T
    distances = (
        turns == 0,
        turns == 1,
        turns == 2,
        turns.clip(0, _TURNS_BACK) / 3,
        rank == 0,
        np.log1p(rank.clip(0, 8)),
    )
    same_speaker = traits.speaker[earlier] == traits.speaker[later]
    relation = (*distances, same_speaker, opens_sitting, _better_between(traits, earlier, rank))
    rows = np.column_stack([traits.own[earlier], traits.own[later], *relation, traits.shared(earlier, later)])
    return Pairs(earlier, later, rows.astype(np.float32))


def _positions(traits: Traits) -> Iterator[tuple[int, int, int, int, bool]]:
    """The two statements, the turns and the pairs between them, and whether the earlier opens the sitting."""
    for sitting in _sittings(traits):
        for number, (count, turn) in enumerate(sitting):
            before = [(count - n, own) for n, own in sitting[max(0, number - _TURNS_BACK) : number][::-1]]
            in_earlier_turns = _in_earlier_turns(traits, turn[0], before)
            for place, later in enumerate(turn):
                same = [
                    (0, at)
                    for at in dict.fromkeys([*turn[max(0, place - _ENDS) : place][::-1], *turn[: min(1, place)]])
                ]
                others = in_earlier_turns if _looks_back(traits, turn, place) else []
                for rank, (turns, earlier) in enumerate([*same, *others]):
                    yield earlier, later, turns, rank, earlier <= sitting[0][1][-1]


def _looks_back(traits: Traits, turn: list[int], place: int) -> bool:
    """The middle of a machine's reply or of a long document is about itself."""
    later = turn[place]
    return bool(place == 0 or traits.asks[later] if traits.machine[later] else place < _ENDS_OF_A_REPLY)


def _in_earlier_turns(traits: Traits, later: int, before: list[tuple[int, list[int]]]) -> list[tuple[int, int]]:
    found = []
    for turns, own in before:
        if turns <= _TURNS_BACK and (turns == 1 or not traits.machine[own[0]] or (turns <= 3 and len(own) <= _ENDS)):
            ends = _ENDS_OF_A_REPLY if turns == 1 and not traits.machine[later] else _ENDS
            found += [(turns, at) for at in dict.fromkeys([*own[: -ends - 1 : -1], *own[:ends][::-1]])]
    return found


def _sittings(traits: Traits) -> list[list[tuple[int, list[int]]]]:
    """Each sitting's turns, with their numbers in it. A turn that is not among the statements leaves a gap."""
    sittings: list[list[tuple[int, list[int]]]] = []
    latest: dict[str | None, tuple[Passage, list[tuple[int, list[int]]]] | None] = defaultdict(lambda: None)
    for _, group in groupby(range(len(traits.statements)), key=traits.event.__getitem__):
        turn = list(group)
        passage = traits.statements[turn[0]].passage
        last = latest[passage.conversation]
        if last and passage.shares_a_sitting(last[0]):
            sitting = last[1]
            step = (
                1
                if passage.previous == last[0].seq
                else max(1 + bool(passage.previous), abs(passage.seq - last[0].seq))
            )
            sitting.append((sitting[-1][0] + step, turn))
        else:
            sittings.append(sitting := [(0, turn)])
        latest[passage.conversation] = passage, sitting
    return sittings


def _better_between(traits: Traits, earlier: Positions, rank: Positions) -> Vector:
    """How well a nearer statement than the earlier one could give the subject: it is a fact, and is clear alone."""
    anchor = (traits.signal("fact") * (1 - traits.signal("dependent")))[earlier]
    # Each later statement's pairs are consecutive and nearest first, so an offset keeps a running maximum to them.
    offset = 2 * np.cumsum(rank == 0)
    best: Vector = np.where(rank == 0, 0, np.roll(np.maximum.accumulate(anchor + offset) - offset, 1))
    return best
