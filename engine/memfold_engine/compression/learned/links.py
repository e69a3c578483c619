"""Links: the chance that one statement refers to, changes, frames or accepts another."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from memfold_engine.compression.candidates import Candidate
from memfold_engine.compression.learned import far_pairs, near_pairs
from memfold_engine.compression.learned.traits import Traits
from memfold_engine.compression.learned.weights import Network, shipped

_LEAST_CHANCE = 0.003

Link = tuple[Candidate, Candidate, float]
"""An earlier statement, a later one, and the chance that they are linked."""


class Links(NamedTuple):
    """Each is named for what the later statement does."""

    refers: list[Link]
    corrects: list[Link]
    """It changes a statement of the last few turns."""
    changes: list[Link]
    """It changes a statement of any earlier turn."""
    forgets: list[Link]
    framed: list[Link]
    """It stands in the earlier statement's frame."""
    frames: list[Link]
    accepts: list[Link]


def find_links(statements: Sequence[Candidate]) -> Links:
    """`statements` are oldest first."""
    traits, weights = Traits(statements), shipped()
    refers, corrects, forgets, *others = _scored(statements, near_pairs.near_pairs(traits), weights.near)
    changes, forgets_later = _scored(statements, far_pairs.far_pairs(traits), weights.far)
    return Links(refers, corrects, changes, forgets + forgets_later, *others)


def by_later(links: Sequence[Link]) -> Iterator[list[Link]]:
    """The links of each later statement, likeliest first."""
    return _grouped(links, 1)


def by_earlier(links: Sequence[Link]) -> Iterator[list[Link]]:
    """The links of each earlier statement, likeliest first."""
    return _grouped(links, 0)


def _grouped(links: Sequence[Link], side: int) -> Iterator[list[Link]]:
    groups: dict[object, list[Link]] = defaultdict(list)
    for link in links:
        groups[link[side]].append(link)
    return (sorted(group, key=lambda link: -link[2]) for group in groups.values())


def _scored(statements: Sequence[Candidate], pairs: near_pairs.Pairs, network: Network) -> Iterator[list[Link]]:
    """The links of each kind that the network scores, in the order of its outputs."""
    for chances in network.chances(pairs.rows).T:
        likely = np.flatnonzero(chances >= _LEAST_CHANCE)
        rows = zip(pairs.earlier[likely].tolist(), pairs.later[likely].tolist(), chances[likely].tolist(), strict=True)
        yield [(statements[earlier], statements[later], chance) for earlier, later, chance in rows]
