"""Writing the chosen candidates as notes."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence

from memfold_engine.compression.candidates import Candidate
from memfold_engine.compression.extracts import question_answered
from memfold_engine.compression.selection import note_of
from memfold_engine.values import Entry, Passage, Stretch, centre, verbatim
from memfold_schemas.notes import Kind, Note

MOST_SOURCES = 256
"""A fact told more often than this cites its newest tellings."""


def write_notes(taken: Iterable[Candidate], labels: Mapping[int, str]) -> list[Entry]:
    """Notes in the order in which each was first chosen, which is their order of importance."""
    grouped: dict[Hashable, list[Candidate]] = defaultdict(list)
    for candidate in taken:
        grouped[note_of(candidate)].append(candidate)
    return [_note(sorted(group, key=lambda candidate: candidate.order), labels) for group in grouped.values()]


def pinned_entry(event: Passage, preceding: Passage | None) -> Entry:
    """The event word for word. A short answer has its question before it."""
    entry = verbatim(event)
    if preceding and (question := question_answered(event, preceding)):
        text, sources = f"“{question}” — {event.text}", (preceding.event, event.event)
        note = entry.note.model_copy(update={"text": text, "sources": sources})
        # The question is a part of its own, so that erasing it leaves the answer.
        parts = Stretch(len(text) - len(event.text) - 1, sources), Stretch(len(event.text), (event.event,))
        return Entry(note, event.key, parts, event.conversation, event.vector)
    return entry


def cite(passages: Iterable[Passage], repeats: Iterable[Passage]) -> tuple[str, ...]:
    newest = sorted(repeats, key=lambda passage: passage.order)[-MOST_SOURCES:]
    return tuple(dict.fromkeys(p.event for p in sorted((*passages, *newest), key=lambda passage: passage.order)))


def _note(group: Sequence[Candidate], labels: Mapping[int, str]) -> Entry:
    lead = group[0]
    texts = [_joinable(candidate, following) for candidate, following in zip(group, [*group[1:], None], strict=True)]
    topic = lead.topic if lead.topic in labels else None
    note = Note(
        text=" ".join(texts),
        time=lead.passage.time,
        speaker=lead.speaker,
        sources=cite((p for c in group for p in c.supports), (p for c in group for p in c.repeats)),
        kind=_kind(group),
        topic=labels[topic] if topic else None,
        topic_id=topic,
        period=lead.period,
        pinned=any(candidate.passage.pinned for candidate in group),
    )
    parts = tuple(Stretch(len(text), cite(c.supports, ())) for text, c in zip(texts, group, strict=True))
    conversations = {candidate.passage.conversation for candidate in group}
    conversation = conversations.pop() if len(conversations) == 1 else None
    return Entry(note, lead.passage.key, parts, conversation, centre([candidate.vector for candidate in group]))


def _joinable(candidate: Candidate, following: Candidate | None) -> str:
    """An ellipsis marks a gap before "it" or "they", which would otherwise seem to mean the wrong thing."""
    if following is None:
        return candidate.text
    adjacent = following.passage is candidate.passage and following.position == candidate.position + 1
    if adjacent:
        return (
            candidate.text.removesuffix(".") + ","
            if following.language.relative_clause.match(following.text)
            else candidate.text
        )
    return (
        candidate.text.removesuffix(".") + "..."
        if following.language.refers_back.match(following.text)
        else candidate.text
    )


def _kind(group: Sequence[Candidate]) -> Kind:
    if group[0].period != "day" or len({candidate.passage.seq for candidate in group}) > 1:
        return "digest"
    return group[0].kind


def without_events(entry: Entry, erased: Collection[str]) -> Entry | None:
    """What is left of a note once the words of these events are gone. It has no vector: the old one held them too."""
    texts, parts, start = [], [], 0
    for part in entry.parts:
        if not any(event in erased for event in part.events):
            texts.append(entry.note.text[start : start + part.length])
            parts.append(part)
        start += part.length + 1
    if not parts:
        return None
    dropped = {event for part in entry.parts for event in part.events} - {
        event for part in parts for event in part.events
    }
    sources = tuple(event for event in entry.note.sources if event not in erased and event not in dropped)
    note = entry.note.model_copy(update={"text": " ".join(texts), "sources": sources})
    return Entry(note, entry.key, tuple(parts), entry.conversation)
