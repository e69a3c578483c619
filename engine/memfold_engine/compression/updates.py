"""Updates: a later statement that changes an earlier one outranks it, in a version and in a recall."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from memfold_engine.text.claims import Claim
from memfold_engine.text.languages import any_language
from memfold_engine.values import Vector

# A term that more statements than this share says nothing about which of them is being changed.
_MOST_SHARING = 40
_MOST_TERMS = 5
_MOST_HABITS = 1000
_SAME_SUBJECT = 0.45
_SAME_SUBJECT_IN_OTHER_WORDS = 0.42
_SAME_FRAME = 0.6


class Remark(NamedTuple):
    """A candidate or a recalled note, with what is needed to compare it with another."""

    text: str
    claim: Claim
    speaker: str | None
    event: str
    vector: Vector
    whole: bool = True
    """The vector is of this text alone, and not of a passage that says other things too."""


def updates(oldest_first: Sequence[Remark]) -> Iterator[tuple[int, int]]:
    """Pairs of positions: a statement, and a later one that changes it."""
    yield from sorted({*_by_words(oldest_first), *_by_slot(oldest_first), *_by_meaning(oldest_first)})


def announces_a_change(text: str) -> bool:
    return any_language().change.search(text) or any_language().fills_a_slot.search(text) is not None


def _by_words(oldest_first: Sequence[Remark]) -> Iterator[tuple[int, int]]:
    earlier: dict[tuple[str | None, str], list[int]] = defaultdict(list)
    for at, new in enumerate(oldest_first):
        lists = [earlier[new.speaker, term] for term in new.claim.subject]
        sharing = {before for sharers in lists if len(sharers) <= _MOST_SHARING for before in sharers}
        announced = bool(sharing) and any_language().change.search(new.text)
        if not (announced or new.claim.numbers or new.claim.negated):
            sharing = {before for before in sharing if oldest_first[before].claim.negated}
        yield from ((before, at) for before in sharing if _changes(new, oldest_first[before], announced))
        for sharers in lists:
            sharers.append(at)


def _changes(new: Remark, old: Remark, announced: bool) -> bool:
    identifying = any_language().identifying_number
    if new.event == old.event or identifying.findall(new.text) != identifying.findall(old.text):
        return False
    a, b = new.claim.subject, old.claim.subject
    differs = new.claim.negated != old.claim.negated or bool(
        old.claim.numbers and new.claim.numbers - old.claim.numbers
    )
    if differs and len(a & b) >= _SAME_FRAME * max(len(a), len(b)):
        return new.claim.names == old.claim.names
    return announced and len(a & b) >= min(len(a), len(b)) / 4 and _likeness(new, old) >= _SAME_SUBJECT


def _by_slot(oldest_first: Sequence[Remark]) -> Iterator[tuple[int, int]]:
    """As when "I moved to Porto" follows "I live in Lisbon"."""
    last: dict[tuple[str | None, str], int] = {}
    for at, new in enumerate(oldest_first):
        for slot in any_language().slots(new.text):
            before = last.get((new.speaker, slot))
            if before is not None and oldest_first[before].event != new.event:
                yield before, at
            last[new.speaker, slot] = at


def _by_meaning(oldest_first: Sequence[Remark]) -> Iterator[tuple[int, int]]:
    """An announced change may share no word with the habit that it ends, which is then the closest in meaning."""
    language = any_language()
    # In a long sentence, a word such as "now" is seldom the point.
    changes = {
        at for at, s in enumerate(oldest_first) if len(s.claim.terms) <= _MOST_TERMS and language.change.search(s.text)
    }
    habits: dict[str | None, list[int]] = defaultdict(list)
    for at, new in enumerate(oldest_first[: max(changes, default=-1) + 1]):
        is_habit = language.habit.match(new.text)
        if not (
            (is_habit or at in changes)
            and new.whole
            and language.about_oneself.search(new.text)
            and language.is_certain(new.text)
        ):
            continue
        if at in changes:
            others = (b for b in habits[new.speaker][-_MOST_HABITS:] if oldest_first[b].event != new.event)
            likeness, closest = max(((_likeness(new, oldest_first[b]), b) for b in others), default=(0.0, 0))
            if likeness >= _SAME_SUBJECT_IN_OTHER_WORDS:
                yield closest, at
        if is_habit:
            habits[new.speaker].append(at)


def _likeness(one: Remark, other: Remark) -> float:
    return float(one.vector @ other.vector) if one.vector.size and other.vector.size else 0.0
