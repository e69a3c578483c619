"""Exchanges: turns that are read together, so that the LLM can tell what "it" and "there" mean."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import accumulate

import numpy as np

from memfold_engine.compression.answers import last_question
from memfold_engine.compression.clustering import kmeans
from memfold_engine.values import Passage, Vector, centre, unit

Exchange = list[Passage]

_SHORTEST_BYTES, _LONGEST_BYTES = 500, 1500
# One speaker's events in a row are one exchange only if they are this alike.
_SAME_THREAD = 0.35
_TOKENS_PER_TOPIC = 350
_FEWEST_TOPICS, _MOST_TOPICS = 4, 64


def exchanges_of(passages: Sequence[Passage]) -> list[Exchange]:
    """Cut passages that are oldest first into exchanges, at the places where the subject changes most."""
    threads: list[Exchange] = []
    latest: dict[str | None, Exchange] = {}
    for passage in passages:
        thread = latest.get(passage.conversation)
        if thread is None or not _goes_on(thread[-1], passage):
            thread = latest[passage.conversation] = []
            threads.append(thread)
        thread.append(passage)
    return [exchange for thread in threads for exchange in _cut(thread)]


def _goes_on(before: Passage, passage: Passage) -> bool:
    if before.seq == passage.seq:
        return True
    if before.seq != passage.previous or not passage.shares_a_sitting(before):
        return False
    return before.speaker != passage.speaker or float(before.vector @ passage.vector) >= _SAME_THREAD


def _cut(thread: Exchange) -> Iterator[Exchange]:
    ends = [0, *accumulate(len(passage.text.encode()) for passage in thread)]
    start = 0
    while ends[-1] - ends[start] > _LONGEST_BYTES and start < len(thread) - 1:
        first, last = np.searchsorted(ends, [ends[start] + _SHORTEST_BYTES, ends[start] + _LONGEST_BYTES])
        places = range(min(first, len(thread) - 1), min(last + 1, len(thread)))
        end = min(places, key=lambda at: _bond(thread, at))
        yield thread[start:end]
        start = end
    yield thread[start:]


def _bond(thread: Exchange, at: int) -> float:
    """How much would be lost by a cut before this passage. An answer stays with its question."""
    before, after = (centre([p.vector for p in side]) for side in (thread[max(0, at - 2) : at], thread[at : at + 2]))
    replies = thread[at].is_machine or thread[at].part > 0 or bool(last_question(thread[at - 1]))
    return float(before @ after) + replies


def by_topic(exchanges: Sequence[Exchange], budget: int) -> list[list[Exchange]]:
    """Put every exchange in a topic. Like topics follow each other, so that those which share a request are related."""
    if not exchanges:
        return []
    vectors = np.stack([_vector(exchange) for exchange in exchanges])
    wanted = min(_MOST_TOPICS, max(_FEWEST_TOPICS, budget // _TOKENS_PER_TOPIC))
    members: dict[int, list[int]] = defaultdict(list)
    for at, label in enumerate(kmeans(vectors, wanted)):
        members[int(label)].append(at)
    centres = {label: centre(list(vectors[own])) for label, own in members.items()}
    chain = [0]
    while rest := [label for label in members if label not in chain]:
        chain.append(max(rest, key=lambda label: float(centres[label] @ centres[chain[-1]])))
    return [[exchanges[at] for at in members[label]] for label in chain]


def _vector(exchange: Exchange) -> Vector:
    """A person's longer turns say what an exchange is about."""
    weights = [min(len(passage.text), 300) * (0.25 if passage.is_machine else 1) + 1 for passage in exchange]
    return unit(np.average([passage.vector for passage in exchange], axis=0, weights=weights))
