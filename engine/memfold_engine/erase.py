"""Erasure: of an event, a conversation or a user, from everywhere that their words have reached."""

import json
from collections.abc import Iterable
from dataclasses import dataclass

import sqlalchemy as sa

from memfold_engine import leases, metrics, purge, sizes
from memfold_engine.compression.labels import UNNAMED, without_words_of
from memfold_engine.compression.notes import without_events
from memfold_engine.letters import Letter, read_letter
from memfold_engine.recall.packing import line_tokens, trim
from memfold_engine.recall.rendering import line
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
        if letter.name("user"):
            return all(letter.name(field) == name for field, name in named.items())
        # An entry that names no user properly is erased if it has the names in it, as JSON would quote them.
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
            _bury_notes(connection, user, notes.load(connection, user.id, None).values())
            users.delete(connection, [user.id])
        elif erased:
            _forget(connection, user, erased, count)
            users.save(connection, engine.thresholds, user)
    purge.purge_index(engine, user.id)
    purge.clear_text_caches()
    engine.tokenizer.forget_words()
    if engine.stream:
        engine.stream.settle([letter.entry.id for letter in queued])
    engine.database.scrub()
    metrics.ERASURES.labels(target.scope).inc()
    engine.wake()


def _bury_letters(connection: sa.Connection, target: Target, queued: list[Letter]) -> None:
    owner = target.owner
    dead = []
    dead_letters.lock(connection)
    for row in dead_letters.of_user_or_nobody(connection, owner):
        letter = read_letter(StreamEntry(row.id, {b"event": row.payload.encode(), b"tenant": owner.tenant.encode()}))
        if target.covers(letter):
            dead_letters.delete(connection, owner.tenant, row.id)
            dead.append(letter)
    said = [letter.event for letter in (*queued, *dead) if letter.event]
    tombstones.add(connection, owner, {tombstones.mark_of(owner, event.id, event.text) for event in said})
    tombstones.add_entries(connection, [letter.entry.id for letter in queued])


def _delete_events(connection: sa.Connection, target: Target, user: User) -> list[Erased]:
    """Leave tombstones. A whole user's rows go with the user's own, so they are not returned."""
    erased: list[Erased] = []
    for batch in events.to_erase(connection, user.id, target.event, target.conversation):
        _bury_events(connection, user, batch)
        tombstones.add_lines(connection, user.owner, (line(event.speaker, event.body) for event in batch))
        erased += batch if target.scope != "user" else []
    events.delete(connection, user.id, [event.seq for event in erased])
    return erased + _cut_echoes(connection, user, erased) if erased else []


def _bury_events(connection: sa.Connection, user: User, found: list[Erased]) -> None:
    tombstones.add(connection, user.owner, [tombstones.mark_of(user.owner, event.id, event.text) for event in found])


def _cut_echoes(connection: sa.Connection, user: User, erased: list[Erased]) -> list[Erased]:
    """Later events lose all that they echo, since the notes that they copied may be gone and cannot say whose words
    are whose. Returns those that were nothing but an echo, and are deleted."""
    emptied: list[Erased] = []
    for batch in events.echoes_after(connection, user.id, erased[0].seq):
        _bury_events(connection, user, batch)
        events.drop_echo(connection, user.id, [event.seq for event in batch if event.body])
        emptied += [event._replace(text="") for event in batch if not event.body]
    events.delete(connection, user.id, [event.seq for event in emptied])
    return emptied


def _bury_notes(connection: sa.Connection, user: User, entries: Iterable[Entry]) -> None:
    tombstones.add_lines(connection, user.owner, (line(entry.note.speaker, entry.note.text) for entry in entries))


def _forget(connection: sa.Connection, user: User, erased: list[Erased], count: Count) -> None:
    seqs, ids = {event.seq for event in erased}, {event.id for event in erased}
    entries = notes.load(connection, user.id, None)
    touched = {number: entry for number, entry in entries.items() if not ids.isdisjoint(entry.note.sources)}
    topics = passages.delete_of_events(connection, user.id, seqs) | {e.note.topic_id for e in touched.values()}
    passages.set_awaiting(connection, user.id, summaries.delete_citing(connection, user.id, seqs), True)
    queries.clear(connection, user.id)
    _rewrite_labels(connection, user, topics, erased)
    _bury_notes(connection, user, touched.values())
    cut = _cut_notes(connection, user, touched, ids, count)
    remaining = {number: entry for number, entry in entries.items() if number not in touched} | cut
    user.events -= len(erased)
    user.revision += 1
    user.erasures += 1
    user.indexed_version = None
    events.count_new(connection, user)
    user.source_tokens = user.new_tokens
    _rewrite_versions(connection, user, erased, remaining, set(touched), count)
    leases.revoke(connection, user)
    if user.version and not user.held:
        runs.enqueue(connection, user, "erasure")


def _rewrite_labels(connection: sa.Connection, user: User, topics: set[int | None], erased: list[Erased]) -> None:
    """The events' own topics lose their whole label, as the LLM may have put the matter in other words."""
    said = {term for event in erased for term in terms(event.text)}
    labels = notes.labels(connection, user.id)
    changed = {number: UNNAMED if number in topics else without_words_of(text, said) for number, text in labels.items()}
    notes.set_labels(connection, user.id, changed)


def _cut_notes(
    connection: sa.Connection, user: User, touched: dict[int, Entry], ids: set[str], count: Count
) -> dict[int, Entry]:
    """Returns what remains of the notes."""
    cut = {number: rest for number, entry in touched.items() if (rest := without_events(entry, ids))}
    for number, rest in cut.items():
        rest.tokens = line_tokens(rest.note.speaker, rest.note.text, count)
        notes.rewrite(connection, user.id, number, rest)
    notes.delete(connection, user.id, touched.keys() - cut.keys())
    return cut


def _rewrite_versions(
    connection: sa.Connection,
    user: User,
    erased: list[Erased],
    entries: dict[int, Entry],
    touched: set[int],
    count: Count,
) -> None:
    stored = versions.newest_first(connection, user.id)
    sizes.deduct(connection, user.id, stored, erased, count)
    for version in stored:
        summary = version.summary
        if touched.intersection(version.notes):
            numbers = [number for number in version.notes if number in entries]
            kept, _, summary.tokens = trim([entries[number] for number in numbers], summary.budget, count)
            version.notes, summary.note_count = numbers[: len(kept)], len(kept)
        versions.rewrite(connection, user.id, version)
        if summary.version == user.version:
            user.version_tokens = summary.tokens
            user.source_tokens += summary.source_tokens
