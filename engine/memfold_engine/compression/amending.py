"""Amending a version: adding a few new events to its notes, without choosing the whole memory again.

The notes keep their words and their order. Only the passages of a few are read again: those that the new events may
change or go on from, and a sample by which the new statements are ranked.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from memfold_engine.compression.analysis import areas_in
from memfold_engine.compression.candidates import Candidate
from memfold_engine.compression.folding import Folded, Plan, packed
from memfold_engine.compression.material import Material
from memfold_engine.compression.standing import find_standing
from memfold_engine.compression.topics import Topics
from memfold_engine.compression.updates import A_SITUATION
from memfold_engine.text.claims import claim_of
from memfold_engine.text.words import words
from memfold_engine.values import Count, Entry, Passage, seq_of

_SAMPLE, _CLOSEST, _SHARING = 16, 2, 2
# A term that more notes than this share says nothing about which of them is meant.
_MOST_HOLDERS = 3
# A new statement must be better than this share of the sample to take the place of the weakest notes.
_CLEARLY_BETTER = 0.6
_MAY_BE_A_SITUATION = A_SITUATION / 2


def keys_to_read(notes: Sequence[Entry], new: Sequence[Passage], analyses: Mapping[int, str]) -> set[int]:
    """The keys of the notes whose passages an amendment reads.

    `notes` are the version's, most important first. `analyses` has those of their passages and of the new ones, by key.
    """
    said = [passage for passage in new if passage.is_tool or not passage.is_machine]
    recent = (entry for entry in notes if entry.note.part == "recent")
    related = (*_closest(notes, said), *_sharing(notes, said), *_in_the_same_area(notes, said, analyses))
    return {entry.key for entry in (*recent, *related, *_sample(notes))}


def amend(
    notes: Sequence[Entry], material: Material, first_new: int, topics: Topics, budget: int, count: Count
) -> Folded | None:
    """The notes with the events from seq `first_new` on. None if they call for the whole memory to be chosen."""
    plan = Plan(material, topics, budget, count)
    staying = [entry for entry in notes if entry.note.part != "recent"]
    held = _held(staying, plan.candidates)
    if _rewrites_a_note(material, staying, first_new):
        return None
    scores = sorted(plan.selection.score(held[entry]) for entry in _sample(staying) if held.get(entry))
    plan.selection.settle(statement for own in held.values() for statement in own)
    offered = {entry.key for entry in notes if entry.note.part == "recent"}
    needed = {key for entry in staying for key in entry.needs} & offered
    needs = {entry: [o for one in own for o in one.needs if o.passage.seq >= first_new] for entry, own in held.items()}
    still_said = _held([entry for entry in notes if entry.key in needed], plan.candidates)
    for statement in (one for own in (*needs.values(), *still_said.values()) for one in own):
        if not (plan.selection.has(statement) or plan.selection.take(statement, budget)):
            return None
    others = {p.key for p in material.passages if p.seq < first_new and p.key not in offered}
    first = plan.add_to_a_version(others, least=scores[int(_CLEARLY_BETTER * len(scores))] if scores else 0)
    amended = [_needing(entry, needs.get(entry, ())) for entry in staying]
    return packed(_merged(amended, plan, first, scores), set(), budget, count)


def _sample(notes: Sequence[Entry]) -> list[Entry]:
    body = [entry for entry in notes if entry.note.part == "body"]
    return body[:: max(1, len(body) // _SAMPLE)]


def _closest(notes: Sequence[Entry], said: Sequence[Passage]) -> Iterator[Entry]:
    vectors, speakers = np.stack([entry.vector for entry in notes]), np.array([e.note.speaker or "" for e in notes])
    for passage in said:
        # A tool reports on the user's affairs. A person changes only their own statements.
        likeness = vectors @ passage.vector + 2 * (passage.is_tool | (speakers == (passage.speaker or "")))
        yield from (notes[at] for at in np.argsort(-likeness, kind="stable")[:_CLOSEST])


def _sharing(notes: Sequence[Entry], said: Sequence[Passage]) -> Iterator[Entry]:
    holders: dict[str, list[Entry]] = defaultdict(list)
    for entry in notes:
        for term in claim_of(entry.note.text).terms:
            holders[term].append(entry)
    for passage in said:
        rare = (holders[term] for term in sorted(claim_of(passage.text).terms) if len(holders[term]) <= _MOST_HOLDERS)
        own = (entry for some in rare for entry in some if passage.is_tool or entry.note.speaker == passage.speaker)
        yield from (entry for entry, _ in Counter(own).most_common(_SHARING))


def _in_the_same_area(notes: Sequence[Entry], said: Sequence[Passage], analyses: Mapping[int, str]) -> Iterator[Entry]:
    """News of a job or a move may share no word, and little meaning, with the note that it outdates."""
    told = {
        (passage.speaker, area) for passage in said for area in areas_in(analyses[passage.key], _MAY_BE_A_SITUATION)
    }
    for entry in notes if told else ():
        areas = areas_in(analyses[entry.key], _MAY_BE_A_SITUATION)
        if any((entry.note.speaker, area) in told for area in areas):
            yield entry


def _held(notes: Sequence[Entry], candidates: Sequence[Candidate]) -> dict[Entry, list[Candidate]]:
    """For each note whose passage was read, the statements that it holds."""
    of_event: dict[int, list[Candidate]] = defaultdict(list)
    for candidate in candidates:
        of_event[candidate.passage.seq].append(candidate)
    held = {}
    for entry in (entry for entry in notes if seq_of(entry.key) in of_event):
        text, whole = " ".join(words(entry.note.text)), entry.note.kind == "verbatim"
        held[entry] = [one for one in of_event[seq_of(entry.key)] if whole or " ".join(words(one.text)) in text]
    return held


def _rewrites_a_note(material: Material, notes: Sequence[Entry], first_new: int) -> bool:
    """Whether a new event sets a rule, asks to forget, or repeats or clearly outdates what a note says."""

    def is_new(statement: Candidate) -> bool:
        return statement.passage.seq >= first_new

    if any(is_new(one) and one.withdrawn for one in material.statements):
        return True
    if any(map(is_new, find_standing(material.extracts))):
        return True
    tellings = [[one, *one.absorbed] for one in material.extracts if one.absorbed]
    repeated = [one for own in tellings if any(map(is_new, own)) for one in own]
    changed = [one for one in material.statements if any(map(is_new, one.replaced_by))]
    rules = [entry for entry in notes if entry.note.part == "standing"]
    doubted = [one for one in material.statements if any(map(is_new, one.needed_for("change")))]
    return any((*_held(notes, [*repeated, *changed]).values(), *_held(rules, doubted).values()))


def _needing(entry: Entry, needed: Collection[Candidate]) -> Entry:
    keys = {statement.passage.key for statement in needed}.union(entry.needs)
    return replace(entry, needs=tuple(sorted(keys))) if needed else entry


def _merged(notes: Sequence[Entry], plan: Plan, first: Collection[int], scores: Sequence[float]) -> list[Entry]:
    """Most important first. A new note goes as far up the body as it beats the sample, and those of `first` lead it."""
    head = sum(entry.note.part == "standing" for entry in notes)
    ranked: list[tuple[float, Entry]] = list(enumerate(notes))
    added = plan.entries(fits=False)
    for entry, own in _held(added, plan.selection.taken).items():
        score = math.inf if seq_of(entry.key) in first else plan.selection.score(own)
        beaten = sum(other < score for other in scores) / max(1, len(scores))
        ranked.append((head + (1 - beaten) * (len(notes) - head) - 0.5, entry))
    return [entry for _, entry in sorted(ranked, key=lambda pair: pair[0])]
