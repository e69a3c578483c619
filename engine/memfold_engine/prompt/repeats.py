"""Keeping a chat request from telling anything twice."""

from collections import defaultdict
from collections.abc import Iterable, Set
from dataclasses import replace

from memfold_engine.text.languages import any_language
from memfold_engine.text.sentences import sentences
from memfold_engine.text.words import terms
from memfold_engine.values import Entry

_GAP = "..."


def is_within(entry: Entry, events: Set[str]) -> bool:
    """Whether all of the note's words come from these events. A note also cites events that only repeat it."""
    return events >= ({event for part in entry.parts for event in part.events} or set(entry.note.sources))


class Told:
    """What a request says so far: the events that are its messages, and its notes."""

    def __init__(self, events: Set[str]) -> None:
        self._whole = set(events)
        self._lines: set[tuple[str | None, str, object]] = set()
        self._texts: dict[str, list[str]] = defaultdict(list)

    def add(self, entries: Iterable[Entry]) -> None:
        for note in (entry.note for entry in entries):
            self._lines.add((note.speaker, note.text, note.time.date()))
            for event in note.sources:
                self._texts[event].append(note.text)

    def untold(self, entry: Entry) -> Entry | None:
        """The entry less the sentences that notes of the same events have told, or None if nothing is left."""
        note = entry.note
        if is_within(entry, self._whole) or (note.speaker, note.text, note.time.date()) in self._lines:
            return None
        told = "\n".join(text for event in note.sources for text in self._texts.get(event, ()))
        if not told:
            return entry
        if note.text in told or set() < set(terms(note.text)) <= set(terms(told)):
            return None
        if (text := _without(note.text, told)) == note.text:
            return entry
        return replace(entry, note=note.model_copy(update={"text": text, "kind": "extract"}), tokens=0)


def _without(text: str, told: str) -> str:
    """Put an ellipsis for each sentence that was told, unless the next one refers back to it."""
    lines = []
    for line in text.split("\n"):
        own, kept = sentences(line), list[str]()
        for sentence in reversed(own):
            is_needed = bool(kept and any_language().refers_back.match(kept[-1]))
            if is_needed or sentence not in told:
                kept.append(sentence)
            elif kept[-1:] != [_GAP]:
                kept.append(_GAP)
        lines.append(" ".join(reversed(kept)) if _GAP in kept else line)
    return "\n".join(lines)
