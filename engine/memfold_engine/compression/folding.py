"""Folding: from the passages that a run has read to the notes of a version."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from memfold_engine.compression.candidates import Candidate
from memfold_engine.compression.material import Material
from memfold_engine.compression.notes import MOST_SOURCES, cite, pinned_entry, write_notes
from memfold_engine.compression.selection import Selection
from memfold_engine.compression.topics import Topics
from memfold_engine.prompt.packing import Prompt, line_tokens, trim
from memfold_engine.values import Count, Entry, Passage, seq_of, verbatim

# The last turns stay word for word only as far as this share of the budget.
_RECENT_SHARE = 0.4
_POOL_BUDGETS = 8
_SMALLEST_POOL_TOKENS = 20_000
_CHARACTERS_PER_TOKEN = 4


@dataclass
class Folded:
    entries: list[Entry]
    """Most important first."""
    tokens: int
    pool: set[int]
    """Keys of the passages that the next run should read again."""


def fold(material: Material, topics: Topics, budget: int, count: Count) -> Folded:
    events = material.whole_events
    candidates = material.candidates(topics, budget, count)
    selection = Selection(candidates, budget, count)
    if material.fits(budget, count):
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

    def keep_whole(seqs: list[int], limit: int) -> list[int]:
        kept, fitting = [], _fitting([events[seq] for seq in seqs], limit - prompt.spent, count)
        for seq in seqs:
            own = of_event[seq]
            asking = material.preceding.get(events[seq].previous or 0) if events[seq].pinned else None
            entry = _word_for_word(events[seq], topics, [passage for c in own for passage in c.repeats], asking)
            if own and own[0].form == "answer" and own[0].supports[1].seq not in fitting and not events[seq].pinned:
                # Word for word it would be an answer to nothing.
                entry, *others = write_notes(own, topics.labels)
                if others:
                    continue
            if prompt.add(entry, limit):
                selection.count_as_said(of_event[seq])
                kept.append(seq)
        return kept

    budget = prompt.budget
    pinned = keep_whole([seq for seq in reversed(events) if events[seq].pinned], budget)
    recent = [seq for seq in material.recent if seq in events and seq not in retold and not events[seq].pinned]
    keep_whole(recent, prompt.spent + round(_RECENT_SHARE * (budget - prompt.spent)))
    selection.spent = prompt.spent
    selection.give_each_topic_a_note(budget)
    selection.fill(budget)
    written = write_notes(selection.taken, topics.labels)
    written = _restore(written, events, budget - selection.spent, topics, count)
    # For a smaller budget: the pinned, the last turn, an overview of the topics, and only then the other last turns.
    first, overview = len(pinned) + 1, len(set(topics.of_passage.values()))
    whole = prompt.entries
    return [*whole[:first], *written[:overview], *whole[first:], *written[overview:]]


def _fitting(events: list[Passage], room: int, count: Count) -> set[int]:
    trial = Prompt(room, count)
    return {event.seq for event in events if trial.add(verbatim(event))}


def _restore(written: list[Entry], events: dict[int, Passage], spare: int, topics: Topics, count: Count) -> list[Entry]:
    """Spend what is left of the budget on giving the newest events their own words back."""
    telling = Counter(source for entry in written for source in entry.note.sources)
    restored: dict[Entry, Entry] = {}
    for entry in sorted(written, key=lambda entry: entry.note.time, reverse=True):
        note, event = entry.note, events.get(seq_of(entry.key))
        if (
            spare > 0
            and event
            and note.kind == "extract"
            and note.sources == (event.event,)
            and telling[event.event] == 1
        ):
            extra = line_tokens(event.speaker, event.text, count) - line_tokens(note.speaker, note.text, count)
            if extra <= spare:
                restored[entry], spare = _word_for_word(event, topics, ()), spare - extra
    return [restored.get(entry, entry) for entry in written]


def _word_for_word(event: Passage, topics: Topics, repeats: Iterable[Passage], asking: Passage | None = None) -> Entry:
    entry = pinned_entry(event, asking)
    topic = topics.of_passage.get(event.key)
    sources = tuple(dict.fromkeys((*entry.note.sources[:-1], *cite([event], repeats))))
    known = {"sources": sources, "topic_id": topic, "topic": topics.labels[topic] if topic else None}
    entry.note = entry.note.model_copy(update=known)
    return entry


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
