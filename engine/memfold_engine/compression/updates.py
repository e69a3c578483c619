"""Updates: a later statement that changes an earlier one outranks it, in a version and in a recall."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from memfold_engine.compression.cues import CHANGE
from memfold_engine.text.claims import Claim
from memfold_engine.values import Vector

# A term that more statements than this share says nothing about which of them is being changed.
_MOST_SHARING = 40
_SAME_SUBJECT = 0.45
_SAME_FRAME = 0.6


class Statement(NamedTuple):
    text: str
    claim: Claim
    speaker: str | None
    event: str
    vector: Vector


def updates(oldest_first: Sequence[Statement]) -> Iterator[tuple[int, int]]:
    """Pairs of positions: a statement, and a later one that changes it."""
    earlier: dict[tuple[str | None, str], list[int]] = defaultdict(list)
    for at, new in enumerate(oldest_first):
        subject = new.claim.terms - new.claim.numbers
        lists = [earlier[new.speaker, term] for term in subject]
        announced = CHANGE.search(new.text) is not None
        if announced or new.claim.numbers or new.claim.negated:
            sharing = {before for sharers in lists if len(sharers) <= _MOST_SHARING for before in sharers}
            yield from ((before, at) for before in sorted(sharing) if _changes(new, oldest_first[before], announced))
        for sharers in lists:
            sharers.append(at)


def _changes(new: Statement, old: Statement, announced: bool) -> bool:
    if new.event == old.event:
        return False
    a, b = (statement.claim.terms - statement.claim.numbers for statement in (new, old))
    differs = new.claim.negated != old.claim.negated or bool(
        old.claim.numbers and new.claim.numbers - old.claim.numbers
    )
    if differs and len(a & b) >= _SAME_FRAME * max(len(a), len(b)):
        return new.claim.names == old.claim.names
    comparable = new.vector.size and old.vector.size
    on_the_subject = len(a & b) >= min(len(a), len(b)) / 4
    return bool(announced and on_the_subject and comparable and float(new.vector @ old.vector) >= _SAME_SUBJECT)
