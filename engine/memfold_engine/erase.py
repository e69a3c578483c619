"""Erasure: of an event, a conversation or a user, from everywhere that their words have reached."""

import json
from dataclasses import dataclass

import sqlalchemy as sa

from memfold_engine import indexing, leases, metrics
from memfold_engine.compression.labels import without_words_of
from memfold_engine.compression.notes import without_events
from memfold_engine.letters import Letter, read_letter
from memfold_engine.recall.packing import line_tokens, trim
from memfold_engine.storage import (
    dead_letters,
    events,
    notes,
    outbox,
    passages,
    queries,
    runs,
    summaries,
    tombstones,
    users,
    versions,
)
from memfold_engine.storage.events import Erased
from memfold_engine.storage.stream import StreamEntry
from memfold_engine.storage.users import Owner, User
from memfold_engine.text.words import terms
from memfold_engine.values import Count, Entry
from memfold_engine.wiring import Engine


@dataclass(frozen=True)
class Target:
    """With neither an event nor a conversation, the whole user."""

    owner: Owner
    event: str | None = None
    conversation: str | None = None

    @property
    def scope(self) -> str:
        return "event" if self.event else "conversation" if self.conversation else "user"

    def covers(self, letter: Letter) -> bool:
        if letter.tenant != self.owner.tenant:
            return False
        wanted = {"user": self.owner.name, "id": self.event, "conversation": self.conversation}
        named = {field: name for field, name in wanted.items() if name}
        if isinstance(letter.fields, dict):
            return all(letter.name(field) == name for field, name in named.items())
        # An entry that cannot be parsed is erased if it has the names in it, as JSON would quote them.
        raw = b" ".join(letter.entry.fields.values())
        spellings = (
            [json.dumps(name, ensure_ascii=escape).encode() for escape in (True, False)] for name in named.values()
        )
        return all(any(quoted in raw for quoted in either) for either in spellings)


def erase(engine: Engine, target: Target) -> None:
    """Return once no read can give any of it. Erasing what is not there is no error, so a retry is safe."""
    count = engine.tokenizer.count
    # The stream is read first: an entry that leaves it meanwhile is in SQL, or will meet its tombstone there.
    queued = (
        [letter for letter in map(read_letter, engine.stream.everything()) if target.covers(letter)]
        if engine.stream
        else []
    )
    with engine.database.write() as connection:
        user = users.lock_or_create(connection, [target.owner])[target.owner]
        _bury_letters(connection, target, queued)
        erased = _delete_events(connection, target, user)
        if user.last_seq or user.version:
            outbox.add(connection, [user.id], verify=True)
        if target.scope == "user" or not (user.last_seq or user.version or user.has_open_run):
            users.delete(connection, [user.id])
        elif erased:
            _forget(connection, user, erased, count)
            users.save(connection, engine.thresholds, user)
    if engine.stream:
        engine.stream.settle([letter.entry.id for letter in queued])
    engine.database.scrub()
    indexing.sync_next(engine, user.id)
    metrics.ERASURES.labels(target.scope).inc()
    engine.wake()


def _bury_letters(connection: sa.Connection, target: Target, queued: list[Letter]) -> None:
    owner = target.owner
    dead = []
    for row in dead_letters.of_user_or_nobody(connection, owner):
        letter = read_letter(StreamEntry(row.id, {b"event": row.payload.encode(), b"tenant": owner.tenant.encode()}))
        if target.covers(letter):
            dead_letters.delete(connection, owner.tenant, row.id)
            dead.append(letter)
    said = [letter.event for letter in (*queued, *dead) if letter.event]
    tombstones.add(connection, owner, {tombstones.mark_of(owner, event.id, event.text) for event in said})
    tombstones.add_entries(connection, [letter.entry.id for letter in queued if not letter.event])


def _delete_events(connection: sa.Connection, target: Target, user: User) -> list[Erased]:
    """Leave tombstones. A whole user's rows go with the user's own, so they are not returned."""
    erased: list[Erased] = []
    for batch in events.to_erase(connection, user.id, target.event, target.conversation):
        tombstones.add(connection, target.owner, [tombstones.mark_of(target.owner, e.id, e.text) for e in batch])
        erased += batch if target.scope != "user" else []
    events.delete(connection, user.id, [event.seq for event in erased])
    return erased


def _forget(connection: sa.Connection, user: User, erased: list[Erased], count: Count) -> None:
    seqs = {event.seq for event in erased}
    passages.delete_of_events(connection, user.id, seqs)
    passages.set_awaiting(connection, user.id, summaries.delete_citing(connection, user.id, seqs), True)
    queries.clear(connection, user.id)
    said = {term for event in erased for term in terms(event.text)}
    labels = notes.labels(connection, user.id)
    notes.set_labels(connection, user.id, {number: without_words_of(label, said) for number, label in labels.items()})
    _rewrite_versions(connection, user, erased, count)
    user.events -= len(erased)
    user.source_tokens -= sum(event.tokens for event in erased)
    user.revision += 1
    user.erasures += 1
    events.count_new(connection, user)
    leases.revoke(connection, user)
    if user.version and not user.held:
        runs.enqueue(connection, user, "erasure")


def _rewrite_versions(connection: sa.Connection, user: User, erased: list[Erased], count: Count) -> None:
    entries, touched = _rewrite_notes(connection, user, {event.id for event in erased}, count)
    for version in versions.newest_first(connection, user.id):
        summary = version.summary
        gone = [event for event in erased if event.seq <= version.through_seq]
        summary.events -= len(gone)
        summary.source_tokens -= sum(event.tokens for event in gone)
        if touched.intersection(version.notes):
            numbers = [number for number in version.notes if number in entries]
            kept, _, summary.tokens = trim([entries[number] for number in numbers], summary.budget, count)
            version.notes, summary.note_count = numbers[: len(kept)], len(kept)
        versions.rewrite(connection, user.id, version)
        if summary.version == user.version:
            user.version_tokens = summary.tokens


def _rewrite_notes(
    connection: sa.Connection, user: User, ids: set[str], count: Count
) -> tuple[dict[int, Entry], set[int]]:
    """Returns the notes that remain, and the numbers of those changed or deleted."""
    entries = notes.load(connection, user.id, None)
    touched = {number for number, entry in entries.items() if not ids.isdisjoint(entry.note.sources)}
    for number in touched:
        if rest := without_events(entries.pop(number), ids):
            rest.tokens = line_tokens(rest.note.speaker, rest.note.text, count)
            notes.rewrite(connection, user.id, number, rest)
            entries[number] = rest
    notes.delete(connection, user.id, touched - entries.keys())
    return entries, touched
