"""Updates: a later statement that changes an earlier one outranks it, in a version and in a recall."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from memfold_engine.text.claims import Claim
from memfold_engine.text.cues import CHANGE, HYPOTHETICAL
from memfold_engine.text.language import is_plainly_english
from memfold_engine.values import Vector

# A term that more statements than this share says nothing about which of them is being changed.
_MOST_SHARING = 40
_MOST_TERMS = 5
_MOST_HABITS = 1000
_SAME_SUBJECT = 0.45
_SAME_SUBJECT_IN_OTHER_WORDS = 0.42
_SAME_FRAME = 0.6
_I = r"(?:I|we)(?:'m|'re|'ve| am| are| have)?(?: (?:now|just|recently|finally|currently|still|actually))? "
# What a person has one of at a time, so that naming it again replaces it. A group's name starts with its slot's.
_SLOTS = re.compile(
    rf"\b(?:{_I}(?:"
    r"(?P<home>(?:live|living|based|reside|settled) in|"
    r"(?:moved|relocated)(?: back| house| from \w+)? to(?= (?-i:[A-Z\d])))|"
    r"(?P<job>(?:started )?work(?:ing)? (?:at|for|as)|employed|joined (?-i:[A-Z])\w+|"
    r"(?:started|got|took|have|accepted|quit|left|lost) (?:a|my) (?:new )?job)|"
    r"(?P<car>drive an?)|"
    r"(?P<partner>(?:got )?(?:single|married|engaged|divorced|separated|broke up))"
    r")|my (?:new )?(?:(?P<home_named>home|address)|(?P<car_named>car)) is)\b",
    re.I,
)
_ATTRIBUTE = re.compile(r"(?:my|our|the) (?:new |current )?((?:\w+ ){1,3}?)(?:is|are) (.*)", re.I)
_HABIT = re.compile(r"(?:I|we)(?:'m|'re| am| are| (?!\w+ed\b|went|was|had|got|saw|think)\w+) |my ", re.I)
# A number that says which thing is meant, as in "order 103 was", and not how much of it there is.
_LABEL = re.compile(r"(?<=[A-Za-z] )#?\d+(?= (?:is|are|was|were|has|have|had|will|[a-z]+ed)\b)")
_OWN = re.compile(r"\b(?:I|we|my|our)\b", re.I)


class Statement(NamedTuple):
    text: str
    claim: Claim
    speaker: str | None
    event: str
    vector: Vector
    whole: bool = True
    """The vector is of this text alone, and not of a passage that says other things too."""


def updates(oldest_first: Sequence[Statement]) -> Iterator[tuple[int, int]]:
    """Pairs of positions: a statement, and a later one that changes it."""
    yield from sorted({*_by_words(oldest_first), *_by_slot(oldest_first), *_by_meaning(oldest_first)})


def announces_a_change(text: str) -> bool:
    return CHANGE.search(text) or _SLOTS.search(text) is not None


def _by_words(oldest_first: Sequence[Statement]) -> Iterator[tuple[int, int]]:
    earlier: dict[tuple[str | None, str], list[int]] = defaultdict(list)
    for at, new in enumerate(oldest_first):
        lists = [earlier[new.speaker, term] for term in new.claim.subject]
        sharing = {before for sharers in lists if len(sharers) <= _MOST_SHARING for before in sharers}
        announced = bool(sharing) and CHANGE.search(new.text)
        if not (announced or new.claim.numbers or new.claim.negated):
            sharing = {before for before in sharing if oldest_first[before].claim.negated}
        yield from ((before, at) for before in sharing if _changes(new, oldest_first[before], announced))
        for sharers in lists:
            sharers.append(at)


def _changes(new: Statement, old: Statement, announced: bool) -> bool:
    if new.event == old.event or _LABEL.findall(new.text) != _LABEL.findall(old.text):
        return False
    a, b = new.claim.subject, old.claim.subject
    differs = new.claim.negated != old.claim.negated or bool(
        old.claim.numbers and new.claim.numbers - old.claim.numbers
    )
    if differs and len(a & b) >= _SAME_FRAME * max(len(a), len(b)):
        return new.claim.names == old.claim.names
    return announced and len(a & b) >= min(len(a), len(b)) / 4 and _likeness(new, old) >= _SAME_SUBJECT


def _by_slot(oldest_first: Sequence[Statement]) -> Iterator[tuple[int, int]]:
    """As when "I moved to Porto" follows "I live in Lisbon"."""
    last: dict[tuple[str | None, str], int] = {}
    for at, new in enumerate(oldest_first):
        for slot in _slots(new.text):
            before = last.get((new.speaker, slot))
            if before is not None and oldest_first[before].event != new.event:
                yield before, at
            last[new.speaker, slot] = at


def _slots(text: str) -> set[str]:
    found = {str(match.lastgroup).partition("_")[0] for match in _SLOTS.finditer(text)}
    if attribute := _ATTRIBUTE.match(text):
        name = attribute[1].lower().replace("favorite", "favourite")
        # "My dog is brown" and "my dog is old" are both true. A name, a number or a favourite replaces another.
        if "favourite" in name or re.match(r"(?:(?:now|on|at|in) )*[A-Z\d]", attribute[2]):
            found.add(name)
    return set() if found and HYPOTHETICAL.search(text) else found


def _by_meaning(oldest_first: Sequence[Statement]) -> Iterator[tuple[int, int]]:
    """An announced change may share no word with the habit that it ends, which is then the closest in meaning."""
    # In a long sentence, a word such as "now" is seldom the point.
    changes = {at for at, s in enumerate(oldest_first) if len(s.claim.terms) <= _MOST_TERMS and CHANGE.search(s.text)}
    habits: dict[str | None, list[int]] = defaultdict(list)
    for at, new in enumerate(oldest_first[: max(changes, default=-1) + 1]):
        is_habit = _HABIT.match(new.text)
        if not ((is_habit or at in changes) and new.whole and _OWN.search(new.text) and is_plainly_english(new.text)):
            continue
        if at in changes:
            others = (b for b in habits[new.speaker][-_MOST_HABITS:] if oldest_first[b].event != new.event)
            likeness, closest = max(((_likeness(new, oldest_first[b]), b) for b in others), default=(0.0, 0))
            if likeness >= _SAME_SUBJECT_IN_OTHER_WORDS:
                yield closest, at
        if is_habit:
            habits[new.speaker].append(at)


def _likeness(one: Statement, other: Statement) -> float:
    return float(one.vector @ other.vector) if one.vector.size and other.vector.size else 0.0
