"""Pairing the notes that a version removed with the notes that say the same in other words."""

from collections import defaultdict
from collections.abc import Sequence
from difflib import SequenceMatcher
from functools import cache

from memfold_engine.text.alignment import Wording
from memfold_engine.text.words import terms, words
from memfold_schemas.notes import Note
from memfold_schemas.versions import Rewording

# The share of the shorter note's terms that two notes must have in common. An LLM may use quite other words for an
# event, while two items that share only their subject must be much alike.
_SAME_EVENT, _SAME_EVENT_BY_AN_LLM, _SAME_SUBJECT = 0.5, 0.3, 0.6
# Comparing words in order takes time in proportion to the product of the two lengths.
_MOST_IN_ORDER = 250_000


def rewordings(removed: Sequence[Note], added: Sequence[Note]) -> list[Rewording]:
    pairs = _pairs(removed, added)
    wording = cache(Wording)
    kept: dict[Note, set[int]] = defaultdict(set)
    for old, new in pairs:
        before, after = _common(wording(old.text).words, wording(new.text).words)
        kept[old] |= before
        kept[new] |= after

    def changed(note: Note) -> list[tuple[int, int]]:
        return wording(note.text).spans(set(range(len(wording(note.text).words))) - kept[note])

    return [Rewording(before=old, after=new, removed=changed(old), added=changed(new)) for old, new in pairs]


def _pairs(removed: Sequence[Note], added: Sequence[Note]) -> list[tuple[Note, Note]]:
    """Each note is paired with its best match on the other side, so a split or merged note is in several pairs."""
    related: dict[tuple[str, str | None], list[int]] = defaultdict(list)
    for at, note in enumerate(added):
        for tie in _ties(note):
            related[tie].append(at)
    old_terms, new_terms = ([set(terms(n.text) or words(n.text)) for n in side] for side in (removed, added))
    alike = []
    for old, note in enumerate(removed):
        for new in {new for tie in _ties(note) for new in related.get(tie, ())}:
            shared = len(old_terms[old] & new_terms[new])
            if shared and shared >= _least(note, added[new]) * min(len(old_terms[old]), len(new_terms[new])):
                same_events = not set(note.sources).isdisjoint(added[new].sources)
                alike.append((same_events, shared / len(old_terms[old] | new_terms[new]), old, new))
    ranked = [(old, new) for _, _, old, new in sorted(alike)]
    successors = set(dict(ranked).items())
    predecessors = {(old, new) for new, old in {new: old for old, new in ranked}.items()}
    # Two notes with no event in common are paired only if neither has a better match.
    of_one_event = {(old, new) for same_events, _, old, new in alike if same_events}
    chosen = (successors & predecessors) | ((successors | predecessors) & of_one_event)
    return [(removed[old], added[new]) for old, new in sorted(chosen)]


def _ties(note: Note) -> list[tuple[str, str | None]]:
    return [*(("event", source) for source in note.sources), *([("subject", note.speaker)] if note.item else [])]


def _least(old: Note, new: Note) -> float:
    if set(old.sources).isdisjoint(new.sources):
        return _SAME_SUBJECT
    return _SAME_EVENT_BY_AN_LLM if "summary" in (old.kind, new.kind) else _SAME_EVENT


def _common(before: Sequence[str], after: Sequence[str]) -> tuple[set[int], set[int]]:
    """Return the places, on each side, of the words that both sides have."""
    if len(before) * len(after) > _MOST_IN_ORDER:
        both = set(before) & set(after)
        return {at for at, w in enumerate(before) if w in both}, {at for at, w in enumerate(after) if w in both}
    blocks = SequenceMatcher(None, before, after, autojunk=False).get_matching_blocks()
    same = [(a + step, b + step) for a, b, size in blocks for step in range(size)]
    return {a for a, _ in same}, {b for _, b in same}
