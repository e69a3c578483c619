"""Folding: from the passages that a run has read to the notes of a version."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from memfold_engine.compression.candidates import Candidate
from memfold_engine.compression.digests import set_periods
from memfold_engine.compression.extracts import extracts
from memfold_engine.compression.notes import MOST_SOURCES, cite, closed, write_notes
from memfold_engine.compression.repeats import fold_repeats
from memfold_engine.compression.salience import weigh
from memfold_engine.compression.selection import Selection
from memfold_engine.compression.topics import Topics
from memfold_engine.compression.updates import Statement, updates
from memfold_engine.recall.packing import Prompt, line_tokens, trim
from memfold_engine.recall.rendering import GUTTER
from memfold_engine.text.claims import claim_of
from memfold_engine.text.language import language_of
from memfold_engine.values import Count, Entry, Passage, Summary, Vector, centre, verbatim

P = dict(old=0.6, floor=0.3, summary=1.5)
_RECENT_SHARE = 0.4
_POOL_BUDGETS = 8
_SMALLEST_POOL_TOKENS = 20_000
_CHARACTERS_PER_TOKEN = 4


@dataclass
class Material:
    passages: list[Passage]
    """Oldest first."""
    preceding: dict[int, Passage] = field(default_factory=dict)
    """By seq, the last passage of each event that one of them follows."""
    summaries: list[Summary] = field(default_factory=list)
    recent: list[int] = field(default_factory=list)
    """Seqs of the events to keep word for word, newest first."""
    queries: list[Vector] = field(default_factory=list)
    complete: bool = True
    """The passages are the whole history."""
    awaiting: set[int] = field(default_factory=set)
    """Keys of the passages that the LLM is to read in this run."""


@dataclass
class Folded:
    entries: list[Entry]
    """Most important first."""
    tokens: int
    pool: set[int]
    """Keys of the passages that the next run should read again."""


def fits(material: Material, budget: int, count: Count) -> bool:
    prompt = Prompt(budget, count)
    return material.complete and all(prompt.add(verbatim(event)) for event in _whole_events(material).values())


def fold(material: Material, topics: Topics, budget: int, count: Count) -> Folded:
    events = _whole_events(material)
    candidates = _candidates(material, topics, budget, count)
    selection = Selection(candidates, budget, count)
    if fits(material, budget, count):
        # Still ranked, for those who read it with a smaller budget.
        selection.give_each_topic_a_note(budget)
        selection.fill(math.inf)
        ranked = [*material.recent[:1], *(candidate.passage.seq for candidate in selection.taken), *reversed(events)]
        entries = [_word_for_word(events[seq], topics, ()) for seq in dict.fromkeys(ranked) if seq in events]
        pool = {passage.key for passage in material.passages}
    else:
        entries = _compress(material, events, candidates, selection, topics, Prompt(budget, count), count)
        pool = _pool(material, selection, budget)
    entries, _, tokens = trim(entries, budget, count)
    for entry in entries:
        entry.tokens = entry.tokens or line_tokens(entry.note.speaker, entry.note.text, count)
    return Folded(entries, tokens, pool)


def _compress(
    material: Material,
    events: dict[int, Passage],
    candidates: list[Candidate],
    selection: Selection,
    topics: Topics,
    prompt: Prompt,
    count: Count,
) -> list[Entry]:
    of_event: dict[int, list[Candidate]] = defaultdict(list)
    for candidate in candidates:
        of_event[candidate.passage.seq].append(candidate)
    retold = {p.seq for c in candidates for p in c.repeats} - of_event.keys()

    def keep_whole(seqs: Iterable[int], limit: int) -> list[int]:
        kept = []
        for seq in seqs:
            repeats = [passage for candidate in of_event[seq] for passage in candidate.repeats]
            if prompt.add(_word_for_word(events[seq], topics, repeats), limit):
                selection.count_as_said(of_event[seq])
                kept.append(seq)
        return kept

    budget = prompt.budget
    pinned = keep_whole((seq for seq in reversed(events) if events[seq].pinned), budget)
    recent = (seq for seq in material.recent if seq in events and seq not in retold and not events[seq].pinned)
    keep_whole(recent, prompt.spent + round(_RECENT_SHARE * (budget - prompt.spent)))
    selection.spent = prompt.spent
    selection.give_each_topic_a_note(budget)
    selection.fill(budget)
    written = write_notes(selection.taken, topics.labels)
    # For a smaller budget: the pinned, the last turn, an overview of the topics, and only then the other last turns.
    first, overview = len(pinned) + 1, len(set(topics.of_passage.values()))
    whole = prompt.entries
    return [*whole[:first], *written[:overview], *whole[first:], *written[overview:]]


def _whole_events(material: Material) -> dict[int, Passage]:
    """By seq, oldest first, the events whose passages are all there, each joined into one."""
    pieces: dict[int, list[Passage]] = defaultdict(list)
    for passage in material.passages:
        pieces[passage.seq].append(passage)
    return {seq: own[0] if len(own) == 1 else _joined(own) for seq, own in pieces.items() if len(own) == own[0].parts}


def _joined(pieces: Sequence[Passage]) -> Passage:
    return replace(pieces[0], text="".join(p.text for p in pieces), parts=1, vector=centre([p.vector for p in pieces]))


def _word_for_word(event: Passage, topics: Topics, repeats: Iterable[Passage]) -> Entry:
    entry = verbatim(event)
    topic = topics.of_passage.get(event.key)
    known = {"sources": cite([event], repeats), "topic_id": topic, "topic": topics.labels[topic] if topic else None}
    entry.note = entry.note.model_copy(update=known)
    return entry


def _candidates(material: Material, topics: Topics, budget: int, count: Count) -> list[Candidate]:
    speakers = {passage.speaker for passage in material.passages if passage.speaker}
    found: list[Candidate] = []
    for passage in material.passages:
        before = material.preceding.get(passage.previous or 0)
        listeners = [before.speaker.lower()] if before and before.speaker and before.speaker != passage.speaker else []
        found += extracts(passage, before, listeners)
    found += _summaries(material)
    weigh(found, material.preceding, material.queries, speakers)
    found = sorted(fold_repeats(found), key=lambda candidate: candidate.order)
    staying = set(found)
    for candidate in found:
        if candidate.after not in staying:
            candidate.after = None
        if candidate.form != "block":
            candidate.text = closed(candidate.text)
        candidate.topic = topics.of_passage.get(candidate.passage.key)
        candidate.tokens = count(" " + GUTTER.join(candidate.text.splitlines()))
    _rank_updates([candidate for candidate in found if candidate.form in ("statement", "answer")])
    set_periods(found, budget)
    return found


def _summaries(material: Material) -> list[Candidate]:
    by_key = {passage.key: passage for passage in material.passages}
    return [
        Candidate(
            text=summary.text,
            said=summary.text,
            claim=claim_of(summary.text),
            supports=tuple(by_key[key] for key in summary.passages),
            speaker=summary.speaker,
            language=language_of(summary.text),
            kind="summary",
            own_vector=summary.vector,
            importance=summary.importance,
        )
        for summary in material.summaries
        if all(key in by_key for key in summary.passages)
    ]


def _rank_updates(oldest_first: Sequence[Candidate]) -> None:
    statements = [Statement(c.said, c.claim, c.speaker, c.passage.event, c.vector) for c in oldest_first]
    for old_at, new_at in dict(updates(statements)).items():
        old, new = oldest_first[old_at], oldest_first[new_at]
        if old.after is None and not old.passage.pinned:
            old.after = new
            new.salience = max(new.salience, old.salience)
            old.salience *= P["old"]


def _pool(material: Material, selection: Selection, budget: int) -> set[int]:
    """The passages behind the version, and behind what would be chosen next if the budget were several times larger."""
    room = max(_SMALLEST_POOL_TOKENS, _POOL_BUDGETS * budget) * _CHARACTERS_PER_TOKEN
    present = {passage.key: len(passage.text) for passage in material.passages}
    if sum(present.values()) <= room:
        return set(present)
    in_version = len(selection.taken)
    selection.fill(room / _CHARACTERS_PER_TOKEN)
    pool = {passage.key for passage in material.passages if passage.seq in material.recent}
    for rank, candidate in enumerate([*selection.said, *selection.taken]):
        if rank >= len(selection.said) + in_version and room <= 0:
            break
        keys = {p.key for p in (*candidate.supports, *candidate.repeats[:MOST_SOURCES]) if p.key in present} - pool
        room -= sum(present[key] for key in keys)
        pool |= keys
    return pool
