"""Writing the chosen candidates as notes."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping, Sequence

from memfold_engine.compression.answers import question_answered
from memfold_engine.compression.candidates import Candidate
from memfold_engine.compression.extracts import capitalised
from memfold_engine.compression.remarks import MOST_SOURCES
from memfold_engine.compression.selection import note_of
from memfold_engine.values import Entry, Passage, Stretch, centre, verbatim
from memfold_schemas.notes import Note

_GOES_ON = 0.1


def grouped(taken: Iterable[Candidate]) -> list[list[Candidate]]:
    """The candidates of each note in their own order. The notes are in the order in which each was first chosen."""
    groups: dict[Hashable, list[Candidate]] = defaultdict(list)
    taken = list(taken)
    rules = {(one.passage, one.position) for one in taken if one.standing}
    for candidate in taken:
        # What goes on from a rule stays beside it, since in the body it would seem to go on from something else.
        follows = (candidate.passage, candidate.position - 1) in rules and max(
            candidate.signals.dependent, candidate.signals.standing
        ) >= _GOES_ON
        beside = any(one.standing and one.passage is candidate.passage for one in candidate.needed_for("subject"))
        # A figure further on, such as a salary, is a fact that may change, and no part of the rule.
        beside &= not candidate.claim.numbers
        groups[note_of(candidate), candidate.standing or follows or beside].append(candidate)
    return [sorted(group, key=lambda candidate: candidate.order) for group in groups.values()]


def write_note(group: Sequence[Candidate], labels: Mapping[int, str]) -> Entry:
    lead = group[0]
    stretches = list(_stretches(group))
    topic = lead.topic if lead.topic in labels else None
    note = Note(
        text=" ".join(text for text, _ in stretches),
        time=lead.passage.time,
        speaker=lead.speaker,
        sources=cite((p for c in group for p in c.supports), (p for c in group for p in c.repeats)),
        kind="extract" if lead.period == "day" else "digest",
        topic=labels[topic] if topic else None,
        topic_id=topic,
        period=lead.period,
        pinned=lead.passage.pinned,
        part="standing" if any(one.standing for one in group) or lead.passage.pinned else "body",
    )
    parts = tuple(Stretch(len(text), events) for text, events in stretches)
    entry = Entry(note, lead.passage.key, parts, lead.passage.conversation, centre([c.vector for c in group]))
    return tied(entry, group)


def whole_entry(event: Passage, preceding: Passage | None) -> Entry:
    """The event word for word. If it is a short answer to the `preceding` turn, the question stands before it."""
    entry = verbatim(event)
    if preceding and (question := question_answered(event, preceding)):
        text, sources = f"“{question}” — {event.text}", (preceding.event, event.event)
        note = entry.note.model_copy(update={"text": text, "sources": sources})
        # The question is a stretch of its own, so that erasing it leaves the answer.
        parts = Stretch(len(text) - len(event.text) - 1, sources), Stretch(len(event.text), (event.event,))
        return Entry(note, event.key, parts, event.conversation, event.vector)
    return entry


def tied(entry: Entry, statements: Sequence[Candidate]) -> Entry:
    """Give the entry what its statements need outside it, and the events that replaced them."""
    own = set(statements)
    needed = {other.passage.key for one in statements for other in one.needs if other not in own}
    asking = (one.supports[1] for one in statements if one.form == "answer")
    entry.needs = tuple(sorted(needed | {turn.key for turn in asking if turn.event not in entry.note.sources}))
    if replaced_by := tuple(dict.fromkeys(new.passage.event for one in statements for new in one.replaced_by)):
        entry.note = entry.note.model_copy(update={"replaced_by": replaced_by})
    return entry


def cite(passages: Iterable[Passage], repeats: Iterable[Passage]) -> tuple[str, ...]:
    newest = sorted(repeats, key=lambda passage: passage.order)[-MOST_SOURCES:]
    return tuple(dict.fromkeys(p.event for p in sorted((*passages, *newest), key=lambda passage: passage.order)))


def _stretches(group: Sequence[Candidate]) -> Iterator[tuple[str, tuple[str, ...]]]:
    """Each piece of the note's text, with the events whose erasure takes it away."""
    for before, candidate, following in zip([None, *group], group, [*group[1:], None], strict=False):
        text = candidate.text
        if candidate.joint and not _continues(before, candidate):
            text = capitalised(text)
        if following and _continues(candidate, following):
            text = text.removesuffix(".") + following.joint.rstrip()
        elif following and following.position != candidate.position + 1 and _may_mislead(following):
            # The ellipsis shows that "it" or "they" may not mean what stands just before.
            text = text.removesuffix(".") + "..."
        yield text, cite(candidate.supports, ())
        if candidate.remark:
            yield (
                candidate.remark,
                cite(candidate.supports, [*candidate.repeats, *(c.passage for c in candidate.replaced_by)]),
            )


def _continues(before: Candidate | None, clause: Candidate) -> bool:
    """Whether the two are neighbouring clauses of one sentence, which are then joined as they were said."""
    return bool(before and clause.joint and before.position + 1 == clause.position and not before.remark)


def _may_mislead(statement: Candidate) -> bool:
    return statement.language.refers_back.match(statement.text) is not None


def without_replaced(entries: Iterable[Entry], replaced: Collection[str]) -> list[Entry]:
    """A version's notes less the words of events that the app has replaced since the version was made."""
    touched = (without_events(e, replaced) if any(s in replaced for s in e.note.sources) else e for e in entries)
    return [entry for entry in touched if entry] if replaced else list(entries)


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
    replaced_by = tuple(event for event in entry.note.replaced_by if event not in erased)
    note = entry.note.model_copy(update={"text": " ".join(texts), "sources": sources, "replaced_by": replaced_by})
    return Entry(note, entry.key, tuple(parts), entry.conversation, needs=entry.needs)
