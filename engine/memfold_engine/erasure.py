"""Erasing an event, a conversation or a user from every place that their words have reached."""

import json
from dataclasses import dataclass

import sqlalchemy as sa

from memfold_engine.compression.labels import UNNAMED, without_words_of
from memfold_engine.compression.notes import without_events
from memfold_engine.engine import Engine
from memfold_engine.indexer import erased_points
from memfold_engine.ingest import echoes, history_tokens, replacing, storing
from memfold_engine.ingest.dead_letters import within_reach
from memfold_engine.ingest.stream_entries import ParsedEntry, parse_entry
from memfold_engine.prompt.copies import Saying
from memfold_engine.prompt.packing import line_tokens, trim
from memfold_engine.runs import leases
from memfold_engine.runs.subjects import rename_subjects
from memfold_engine.runtime import metrics
from memfold_engine.storage import (
    dead_letters,
    events,
    notes,
    outbox,
    passages,
    queries,
    runs,
    scrubs,
    summaries,
    tombstones,
    users,
    versions,
)
from memfold_engine.storage.events import Erased
from memfold_engine.storage.stream import StreamEntry
from memfold_engine.storage.users import Owner, User
from memfold_engine.text.caches import clear_text_caches
from memfold_engine.text.metadata import excerpts, shown, text_values
from memfold_engine.text.words import terms
from memfold_engine.values import Count, Entry
from memfold_schemas.events import PostedEvent


@dataclass(frozen=True)
class Target:
    """With neither an event nor a conversation, the whole user."""

    owner: Owner
    event: str | None = None
    conversation: str | None = None
    by_operator: bool = False

    @property
    def tenants(self) -> list[str]:
        return within_reach(self.owner.tenant, self.by_operator)

    @property
    def scope(self) -> str:
        return "event" if self.event else "conversation" if self.conversation else "user"

    def covers(self, parsed: ParsedEntry) -> bool:
        if parsed.tenant not in self.tenants:
            return False
        wanted = {"user": self.owner.name, "id": self.event, "conversation": self.conversation}
        named = {field: name for field, name in wanted.items() if name}
        if parsed.name("user"):
            return all(parsed.name(field) == name for field, name in named.items())
        # An entry that names no user properly is erased if it has the names in it, as JSON would quote them.
        raw = b" ".join(parsed.entry.fields.values())
        spellings = (
            [json.dumps(name, ensure_ascii=escape).encode() for escape in (True, False)] for name in named.values()
        )
        return all(any(quoted in raw for quoted in either) for either in spellings)


def erase(engine: Engine, target: Target) -> None:
    """Erase the target, and return once no read can show any of it.

    Erasing something that does not exist succeeds, so a caller can safely try again.
    """
    # The stream is read before the transaction. An entry that intake stores in between is then either found in SQL or
    # refused by its tombstone.
    queued = (
        [parsed for parsed in map(parse_entry, engine.stream.everything()) if target.covers(parsed)]
        if engine.stream
        else []
    )
    with engine.database.write() as connection:
        user = users.lock_or_create(connection, [target.owner])[target.owner]
        had_dead_letters = _erase_entries(connection, target, queued)
        erased = _delete_events(connection, target, user)
        if user.last_seq or user.version:
            outbox.add(connection, [user.id], verify=True)
        exists = user.last_seq or user.version or user.has_open_run
        if had_dead_letters or erased or (exists and target.scope == "user"):
            scrubs.owe(connection)
        if target.scope == "user" or not exists:
            echoes.add_tombstones(connection, user.owner, echoes.noted(notes.load(connection, user.id, None).values()))
            users.delete(connection, [user.id])
        elif erased:
            _forget_with_copies(engine, connection, user, erased)
            users.save(connection, engine.thresholds, user)
    erased_points.purge_index(engine, user.id)
    clear_text_caches()
    engine.tokenizer.forget_words()
    if engine.stream:
        engine.stream.settle([parsed.entry.id for parsed in queued])
    _scrub(engine)
    metrics.ERASURES.labels(target.scope).inc()
    engine.wake()


def _scrub(engine: Engine) -> None:
    """Remove the deleted bytes of this erasure and of earlier ones from the database's files.

    An erasure that commits in the meantime keeps its own row in `scrubs`, so it gets a scrub of its own.
    """
    with engine.database.read() as connection:
        owed = scrubs.owed(connection)
    if owed:
        engine.database.scrub()
        with engine.database.write() as connection:
            scrubs.settle(connection, owed)


def _erase_entries(connection: sa.Connection, target: Target, queued: list[ParsedEntry]) -> bool:
    """Delete the target's dead letters, and leave tombstones for them and for its queued stream entries.

    Return True if there were any dead letters.
    """
    owner = target.owner
    dead = []
    dead_letters.lock(connection)
    for tenant in target.tenants:
        for row in dead_letters.of_user_or_nobody(connection, tenant, owner.name):
            parsed = parse_entry(StreamEntry(row.id, {b"event": row.payload.encode(), b"tenant": tenant.encode()}))
            if target.covers(parsed):
                dead_letters.delete(connection, [tenant], row.id)
                dead.append(parsed)
    said = [parsed.event for parsed in (*queued, *dead) if parsed.event]
    tombstones.add(connection, owner, {tombstones.mark_of(owner, event.id, event.text) for event in said})
    tombstones.add_entries(connection, [parsed.entry.id for parsed in queued])
    return bool(dead)


def _delete_events(connection: sa.Connection, target: Target, user: User) -> list[Erased]:
    """Delete the target's events, leave tombstones for them, and return them.

    For a whole user this only leaves tombstones and returns none, since deleting the user's row deletes the events.
    """
    erased: list[Erased] = []
    for batch in events.to_erase(connection, user.id, target.event, target.conversation):
        _add_tombstones(connection, user, batch)
        echoes.add_tombstones(connection, user.owner, _said(batch))
        erased += batch if target.scope != "user" else []
    events.delete(connection, user.id, [event.seq for event in erased])
    return erased


def _add_tombstones(connection: sa.Connection, user: User, found: list[Erased]) -> None:
    tombstones.add(connection, user.owner, [tombstones.mark_of(user.owner, event.id, event.text) for event in found])


def _said(erased: list[Erased]) -> list[Saying]:
    """The events' words, and their metadata as a recall may have shown it."""
    return [Saying(event.speaker, event.body, event.time) for event in erased] + [
        Saying(event.speaker, shown(key, excerpt), event.time)
        for event in erased
        for key, value in text_values(event.metadata)
        for excerpt in excerpts(value)
    ]


def _forget_with_copies(engine: Engine, connection: sa.Connection, user: User, erased: list[Erased]) -> None:
    """Remove the erased words from the memory, and from other events that hold copies of them.

    If an event's copy had been taken for its own words, the rest of that event is stored again as a new event.
    """
    entries = notes.load(connection, user.id, None)
    noted = list(echoes.noted(entries.values(), {event.id for event in erased}))
    echoes.add_tombstones(connection, user.owner, noted)
    cuts = echoes.find_copies(connection, user, [*_said(erased), *noted])
    _add_tombstones(connection, user, [cut.event for cut in cuts])
    replaced = []
    for cut in cuts:
        if cut.in_memory or not cut.rest:
            replaced.append(cut.event)
        else:
            events.set_text(connection, user.id, cut.event.seq, cut.rest)
    rests = {cut.event.id: cut.rest for cut in cuts if cut.in_memory and cut.rest}
    again: list[PostedEvent] = [
        e.model_copy(update={"text": rests[e.id]}) for e in events.by_id(connection, user, rests)
    ]
    events.delete(connection, user.id, [event.seq for event in replaced])
    _forget(connection, user, [*erased, *replaced], entries, engine.tokenizer.count)
    storing.store_again(engine, connection, user, again)


def _forget(
    connection: sa.Connection, user: User, erased: list[Erased], entries: dict[int, Entry], count: Count
) -> None:
    seqs, ids = {event.seq for event in erased}, {event.id for event in erased}
    touched = {number: entry for number, entry in entries.items() if not ids.isdisjoint(_drawn_from(entry))}
    topics = passages.delete_of_events(connection, user.id, seqs) | {e.note.topic_id for e in touched.values()}
    passages.set_awaiting(connection, user.id, summaries.delete_citing(connection, user.id, seqs))
    queries.clear(connection, user.id)
    replacing.withdraw(connection, user, ids)
    _rewrite_labels(connection, user, topics, erased)
    _remove_from_replaced_by(connection, user, entries, ids)
    cut = _cut_notes(connection, user, touched, ids, count)
    remaining = {number: entry for number, entry in entries.items() if number not in touched} | cut
    said = {term for event in erased for term in terms(f"{event.speaker or ''} {event.text}")}
    renamed = rename_subjects(connection, user, remaining, said)
    for number, entry in renamed.items():
        notes.rewrite(connection, user.id, number, entry)
    user.events -= len(erased)
    user.revision += 1
    user.erasures += 1
    user.indexed_version = None
    events.count_new(connection, user)
    user.source_tokens = user.new_tokens
    _rewrite_versions(connection, user, erased, remaining | renamed, {*touched, *renamed}, count)
    leases.revoke(connection, user)
    if user.version and not user.held:
        runs.enqueue(connection, user, "erasure")


def _drawn_from(entry: Entry) -> set[str]:
    """A note's sources, and the events behind its remarks, such as the one that made it outdated."""
    return set(entry.note.sources).union(*(part.events for part in entry.parts))


def _rewrite_labels(connection: sa.Connection, user: User, topics: set[int | None], erased: list[Erased]) -> None:
    """Remove the erased words from the labels of all topics.

    The erased events' own topics lose their whole label, because the LLM may have said the same in other words.
    """
    said = {term for event in erased for term in terms(event.text)}
    labels = notes.labels(connection, user.id)
    changed = {number: UNNAMED if number in topics else without_words_of(text, said) for number, text in labels.items()}
    notes.set_labels(connection, user.id, changed)


def _remove_from_replaced_by(connection: sa.Connection, user: User, entries: dict[int, Entry], ids: set[str]) -> None:
    changed = {
        number: tuple(event for event in entry.note.replaced_by if event not in ids)
        for number, entry in entries.items()
        if not ids.isdisjoint(entry.note.replaced_by)
    }
    for number, rest in changed.items():
        entries[number].note = entries[number].note.model_copy(update={"replaced_by": rest})
    notes.set_replaced_by(connection, user.id, changed)


def _cut_notes(
    connection: sa.Connection, user: User, touched: dict[int, Entry], ids: set[str], count: Count
) -> dict[int, Entry]:
    """Cut the erased events' words out of these notes, and return the notes that still have text."""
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
    history_tokens.deduct(connection, user.id, stored, erased, count)
    for version in stored:
        summary = version.summary
        if touched.intersection(version.notes):
            numbers = {entries[number]: number for number in version.notes if number in entries}
            kept, _, summary.tokens = trim(list(numbers), summary.budget, count)
            version.notes, summary.note_count = [numbers[entry] for entry in kept], len(kept)
        versions.rewrite(connection, user.id, version)
        if summary.version == user.version:
            user.version_tokens = summary.tokens
            user.source_tokens += summary.source_tokens
