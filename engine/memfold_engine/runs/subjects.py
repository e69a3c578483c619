"""Taking erased words out of the subjects of summaries, which outlive the items that an erasure removes."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace

import sqlalchemy as sa

from memfold_engine.compression.labels import without_words_of
from memfold_engine.storage import events, passages, summaries
from memfold_engine.storage.users import User
from memfold_engine.text.words import terms
from memfold_engine.values import NO_VECTOR, Entry


def rename_subjects(
    connection: sa.Connection, user: User, entries: Mapping[int, Entry], erased_terms: Collection[str]
) -> dict[int, Entry]:
    """Rename the subjects that have an erased word which none of their remaining events has.

    The stored summaries are changed here. Returns those of the notes, `entries`, that must change too.
    """

    def is_touched(subject: str | None) -> bool:
        return any(term in erased_terms for term in terms(subject or ""))

    items = [item for item in summaries.current(connection, user.id, ()) if is_touched(item.subject)]
    noted = {number: entry for number, entry in entries.items() if entry.note.item and is_touched(entry.note.speaker)}
    event_of = {p.key: p.event for p in passages.by_key(connection, user.id, {k for i in items for k in i.passages})}
    cited: dict[str | None, set[str]] = defaultdict(set)
    for item in items:
        cited[item.subject].update(event_of[key] for key in item.passages if key in event_of)
    for entry in noted.values():
        cited[entry.note.speaker].update(entry.note.sources)
    said = {
        event.id: terms(f"{event.speaker or event.role or ''} {event.text}")
        for event in events.by_id(connection, user, set().union(*cited.values()))
    }
    names = {old: _without(old or "", erased_terms, (said.get(id_, ()) for id_ in ids)) for old, ids in cited.items()}
    renamed = [item for item in items if names[item.subject] != item.subject]
    summaries.delete(connection, user.id, renamed)
    summaries.store(connection, user.id, [replace(i, subject=names[i.subject], vector=NO_VECTOR) for i in renamed])
    return {
        number: replace(entry, note=entry.note.model_copy(update={"speaker": name}), vector=NO_VECTOR)
        for number, entry in noted.items()
        if (name := names[entry.note.speaker]) != entry.note.speaker
    }


def _without(subject: str, erased_terms: Collection[str], still_said: Iterable[Iterable[str]]) -> str:
    return without_words_of(subject, set(erased_terms).difference(*still_said))
