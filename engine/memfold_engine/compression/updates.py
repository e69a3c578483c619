"""Changes that the words show by themselves, with no learned model."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from memfold_engine.compression.candidates import Candidate
from memfold_engine.text.words import words

# A term that more statements than this share says nothing about which of them is being changed.
_MOST_SHARING = 40
_MOST_TERMS = 12
_SAME_FRAME = 0.6
# In a longer sentence, a word such as "now" is seldom the point.
_ONE_THOUGHT_TERMS, _MOST_COMPARED, _SAME_SUBJECT = 5, 1000, 0.42


def updates(oldest_first: Sequence[Candidate]) -> Iterator[tuple[int, int]]:
    """Pairs of positions: a statement, and a later one that changes it."""
    yield from sorted({*_by_words(oldest_first), *_by_slot(oldest_first), *_announced(oldest_first)})


def _by_words(oldest_first: Sequence[Candidate]) -> Iterator[tuple[int, int]]:
    earlier: dict[tuple[str | None, str], list[int]] = defaultdict(list)
    for at, new in enumerate(oldest_first):
        if len(new.claim.subject) > _MOST_TERMS:
            continue
        lists = [earlier[new.speaker, term] for term in new.claim.subject]
        sharing = {before for sharers in lists if len(sharers) <= _MOST_SHARING for before in sharers}
        if not (new.claim.numbers or new.claim.negated):
            sharing = {before for before in sharing if oldest_first[before].claim.negated}
        yield from ((before, at) for before in sharing if _changes(new, oldest_first[before]))
        for sharers in lists:
            sharers.append(at)


def _changes(new: Candidate, old: Candidate) -> bool:
    if new.passage.event == old.passage.event:
        return False
    a, b = new.claim.subject, old.claim.subject
    differs = new.claim.negated != old.claim.negated or bool(
        old.claim.numbers and new.claim.numbers - old.claim.numbers
    )
    return differs and len(a & b) >= _SAME_FRAME * max(len(a), len(b)) and new.claim.names == old.claim.names


def _by_slot(oldest_first: Sequence[Candidate]) -> Iterator[tuple[int, int]]:
    """As when "I moved to Porto" follows "I live in Lisbon"."""
    last: dict[tuple[str | None, str], int] = {}
    for at, new in enumerate(oldest_first):
        for slot in new.language.slots(new.said):
            before = last.get((new.speaker, slot))
            if before is not None and oldest_first[before].passage.event != new.passage.event:
                yield before, at
            last[new.speaker, slot] = at


def _announced(oldest_first: Sequence[Candidate]) -> Iterator[tuple[int, int]]:
    """A short turn that tells of a change in the speaker's life changes their closest such turn before it."""
    earlier: dict[str | None, list[int]] = defaultdict(list)
    for at, new in enumerate(oldest_first):
        short = new.alone and new.vector.size and len(new.claim.terms) <= _ONE_THOUGHT_TERMS
        if not short or new.language.first_person.isdisjoint(words(new.said)):
            continue
        if new.language.change.search(new.said):
            others = earlier[new.speaker][-_MOST_COMPARED:]
            likeness, closest = max(((float(new.vector @ oldest_first[b].vector), b) for b in others), default=(0.0, 0))
            if likeness >= _SAME_SUBJECT:
                yield closest, at
        earlier[new.speaker].append(at)
