"""Which words of an event a version's notes hold."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from memfold_engine.text.alignment import Wording
from memfold_engine.values import Entry

_ANSWER = re.compile(r"“(.*?)” —(.*)", re.DOTALL)
# What memfold adds is in brackets, and is a stretch of its own or a block's last line.
_REMARK = re.compile(r"^\([^()\n]*\)\Z", re.MULTILINE)


def notes_by_source(entries: Iterable[Entry]) -> dict[str, list[Entry]]:
    citing = defaultdict(list)
    for entry in entries:
        for source in entry.note.sources:
            citing[source].append(entry)
    return dict(citing)


def marks(event_id: str, text: str, citing: Sequence[Entry]) -> list[tuple[int, int]]:
    if not citing:
        return []
    wording = Wording(text)
    if any(entry.note.text == text for entry in citing):
        return [(0, len(text))]
    return wording.spans((place for entry in citing for place in held(entry, event_id, wording)), punctuation=True)


def held(entry: Entry, event_id: str, wording: Wording) -> set[int]:
    """Return the places of the event's words that the note holds. An LLM's note holds none."""
    if entry.note.kind == "summary":
        return set()
    places: set[int] = set()
    for piece, source in _pieces(entry):
        remark = _REMARK.search(piece)
        said = piece[: remark.start()] if remark and remark[0] not in wording.text else piece
        # An event that the note only cites as a repeat must have the very same words.
        if source == event_id or not is_written_from(entry, event_id):
            places.update(wording.find(said, shortened=source == event_id))
    return places


def is_written_from(entry: Entry, event_id: str) -> bool:
    """Whether the note took words from the event. It may also cite an event that only repeats them."""
    return any(source == event_id and not _REMARK.fullmatch(piece) for piece, source in _pieces(entry)) or (
        entry.note.sources == (event_id,)
    )


def without_question(text: str) -> str:
    """The answer's own words, in a statement that has its question written into it."""
    return found[2] if (found := _ANSWER.fullmatch(text)) else text


def _pieces(entry: Entry) -> Iterator[tuple[str, str]]:
    """Each piece of the note's text, with the event that its words came from."""
    start = 0
    for length, events in entry.parts:
        piece, start = entry.note.text[start : start + length], start + length + 1
        if len(events) > 1 and (found := _ANSWER.fullmatch(piece)):
            yield from ((found[1], events[0]), (found[2], events[-1]))
        else:
            yield from ((piece, event) for event in events[:2])
