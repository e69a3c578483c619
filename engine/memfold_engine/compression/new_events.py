"""Tying the events that no run has read yet to each other and to the version's notes, for a context.

The events have no vectors yet, so only their words are read. The next run does the same with more evidence.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime
from typing import NamedTuple

from memfold_engine.compression.candidates import Candidate
from memfold_engine.compression.extracts import signals_by_sentence
from memfold_engine.compression.material import statements_of
from memfold_engine.compression.standing import find_standing
from memfold_engine.text.caches import text_cache
from memfold_engine.text.claims import claim_of
from memfold_engine.values import Entry, Passage

_MAY_CHANGE = _MAY_FORGET = 0.15
_LAST_NOTES, _MOST_RELATED = 6, 40
# A longer event is a document, and reading it would make a context wait.
_LONGEST_READ = 2000
_ANY_TIME = datetime.min.replace(tzinfo=UTC)


class Tied(NamedTuple):
    notes: list[Entry]
    events: list[Entry]
    urgent: list[Entry]
    """The events that may change a note or set a rule. They go before the notes when not everything fits."""
    rules: Sequence[Candidate] = ()


def tie_new_events(notes: Sequence[Entry], events: Sequence[Entry], all_fit: bool) -> Tied:
    """Copies of the entries with what they need, less those that the user has asked to forget."""
    said = {entry: entry.passage for entry in events if entry.passage and len(entry.note.text) <= _LONGEST_READ}
    if not said or (all_fit and not any(map(may_ask_to_forget, said.values()))):
        return Tied(list(notes), list(events), [])
    signalled = {entry: _changes_and_forgets(p.text, p.speaker) for entry, p in said.items() if not p.is_machine}
    changing = [entry for entry, chances in signalled.items() if max(chances) >= _MAY_CHANGE]
    said |= {note: _as_passage(note) for note in _related(notes, changing)}
    of_passage: dict[Passage, list[Candidate]] = defaultdict(list)
    statements = statements_of(
        sorted(said.values(), key=lambda passage: passage.order), {}, known_model=False, split=False
    )
    for statement in statements:
        of_passage[statement.passage].append(statement)
    copies = {entry: _with_needs(entry, of_passage[passage]) for entry, passage in said.items()}
    rules = find_standing(statements)
    ruled = {rule.passage for rule in rules}

    def kept(entries: Sequence[Entry]) -> list[Entry]:
        return [copy for entry in entries if (copy := copies.get(entry, entry))]

    return Tied(kept(notes), kept(events), kept([e for e in events if e in changing or said.get(e) in ruled]), rules)


def may_ask_to_forget(event: Passage) -> bool:
    is_read = not event.is_machine and len(event.text) <= _LONGEST_READ
    return is_read and _changes_and_forgets(event.text, event.speaker)[1] >= _MAY_FORGET


@text_cache(5000)
def _changes_and_forgets(text: str, speaker: str | None) -> tuple[float, float]:
    found = signals_by_sentence(Passage(0, "", text, _ANY_TIME, speaker))
    return max((one.change for one in found), default=0), max((one.forgetting for one in found), default=0)


def _related(notes: Sequence[Entry], changing: Sequence[Entry]) -> list[Entry]:
    """The last notes, which the new events may go on from, and those that share most terms with a change."""
    short = [note for note in notes if len(note.note.text) <= _LONGEST_READ]
    last = sorted(short, key=lambda note: (note.note.time, note.key))[-_LAST_NOTES:]
    wanted = frozenset().union(*(claim_of(entry.note.text).terms for entry in changing))
    sharing = {note: len(wanted & claim_of(note.note.text).terms) for note in short} if wanted else {}
    return [*last, *sorted(filter(sharing.get, sharing), key=lambda note: -sharing[note])[:_MOST_RELATED]]


def _as_passage(entry: Entry) -> Passage:
    note = entry.note
    return Passage(entry.key, note.sources[-1], note.text, note.time, note.speaker, None, entry.conversation)


def _with_needs(entry: Entry, statements: Sequence[Candidate]) -> Entry | None:
    """A version's entries are shared between contexts, so they are copied and never changed."""
    if any(statement.withdrawn for statement in statements) and not entry.note.pinned:
        return None
    needed = {other.passage.key for statement in statements for other in statement.needs} - {entry.key}
    return replace(entry, needs=tuple(needed.union(entry.needs)))
