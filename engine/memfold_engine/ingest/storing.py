"""Storing events, whether they come from an HTTP request or from the Redis stream."""

from collections import defaultdict
from collections.abc import Mapping, Sequence, Set
from typing import Any, Literal

import sqlalchemy as sa

from memfold_engine.engine import Engine
from memfold_engine.ingest import replacing
from memfold_engine.ingest.echoes import Echoes, without_erased_lines
from memfold_engine.prompt.packing import line_tokens
from memfold_engine.prompt.rendering import heading
from memfold_engine.runtime import metrics
from memfold_engine.storage import events, outbox, tombstones, users
from memfold_engine.storage.columns import now
from memfold_engine.storage.users import Owner, User
from memfold_schemas.errors import InvalidInput
from memfold_schemas.events import PostedEvent, Receipt

Outcome = Literal["accepted", "duplicate", "conflict", "erased"]
Delivery = tuple[Owner, PostedEvent]


def add_events(engine: Engine, owner: Owner, batch: Sequence[PostedEvent], restore: bool = False) -> Receipt:
    for position, event in enumerate(batch):
        if event.user not in (None, owner.name):
            raise InvalidInput(f"events.{position}.user: differs from the user that the request is for")
    engine.database.require_room()
    deliveries = [(owner, event) for event in batch]
    sizes = [count_line(engine, event) for event in batch]
    with engine.database.write() as connection:
        outcomes = store(engine, connection, deliveries, sizes, restore)
    announce(engine, outcomes)
    return Receipt(
        accepted=outcomes.count("accepted"),
        duplicates=outcomes.count("duplicate"),
        erased=outcomes.count("erased"),
        conflicts=[event.id for event, outcome in zip(batch, outcomes, strict=True) if outcome == "conflict"],
    )


def count_line(engine: Engine, event: PostedEvent, text: str | None = None) -> int:
    """Tokens of the event's line, or of its line with another text. Callers count before they take any lock."""
    return line_tokens(event.speaker or event.role, text or event.text, engine.tokenizer.count)


def announce(engine: Engine, outcomes: Sequence[str]) -> None:
    """Count the outcomes and wake the background threads. Call this after the transaction has committed."""
    for outcome in set(outcomes):
        metrics.EVENTS.labels(outcome).inc(outcomes.count(outcome))
    engine.wake()


def store(
    engine: Engine, connection: sa.Connection, deliveries: Sequence[Delivery], sizes: Sequence[int], restore: bool
) -> list[Outcome]:
    if not deliveries:
        return []
    locked = users.lock_or_create(connection, {owner for owner, _ in deliveries})
    unerased = _unerased(connection, deliveries, tombstones.owners_with_any(connection, locked), restore)
    texts = events.stored_texts(connection, {(locked[owner].id, event.id) for owner, event in deliveries})
    outcomes: list[Outcome] = []
    accepted: dict[Owner, list[tuple[PostedEvent, int]]] = defaultdict(list)
    for (owner, sent), event, tokens in zip(deliveries, unerased, sizes, strict=True):
        user = locked[owner]
        if event is None:
            outcomes.append("erased")
        elif (stored := texts.get((user.id, event.id))) is not None:
            outcomes.append("duplicate" if stored in (event.text, sent.text) else "conflict")
        else:
            outcomes.append("accepted")
            texts[user.id, event.id] = event.text
            size = tokens if event.text == sent.text else count_line(engine, event)
            accepted[owner].append((event, size))
    _write(engine, connection, locked, accepted)
    return outcomes


def store_again(engine: Engine, connection: sa.Connection, user: User, cut: Sequence[PostedEvent]) -> None:
    """Store events that an erasure has cut and deleted, so that they are embedded and noted afresh."""
    sized = [(event, count_line(engine, event)) for event in cut]
    if rows := _admit_all(engine, connection, user, sized):
        events.insert(connection, rows)
        replacing.record(connection, user, cut)


def _unerased(
    connection: sa.Connection, deliveries: Sequence[Delivery], with_erasures: Set[Owner], restore: bool
) -> list[PostedEvent | None]:
    """Return each event without the erased lines that it echoes, or None for an event that was itself erased."""
    kept: list[PostedEvent | None] = [event for _, event in deliveries]
    by_owner: dict[Owner, dict[int, PostedEvent]] = defaultdict(dict)
    for position, (owner, event) in enumerate(deliveries):
        if owner in with_erasures:
            by_owner[owner][position] = event
    for owner, own in by_owner.items():
        if restore:
            tombstones.lift(connection, owner, {tombstones.mark_of(owner, e.id, e.text) for e in own.values()})
            continue
        texts = {at: without_erased_lines(connection, owner, event.text) for at, event in own.items()}
        marks = {at: {tombstones.mark_of(owner, e.id, t) for t in {e.text, texts[at]}} for at, e in own.items()}
        tombstoned = tombstones.present(connection, owner, set().union(*marks.values()))
        for at, event in own.items():
            alive = texts[at] and tombstoned.isdisjoint(marks[at])
            kept[at] = event.model_copy(update={"text": texts[at]}) if alive else None
    return kept


def _admit_all(
    engine: Engine, connection: sa.Connection, user: User, sized: Sequence[tuple[PostedEvent, int]]
) -> list[dict[str, Any]]:
    echoes = Echoes(connection, user, [event for event, _ in sized])
    fresh = [echoes.fresh_text(event) for event, _ in sized]
    return [_admit(engine, user, event, tokens, text) for (event, tokens), text in zip(sized, fresh, strict=True)]


def _admit(engine: Engine, user: User, event: PostedEvent, tokens: int, fresh_text: str | None) -> dict[str, Any]:
    if fresh_text is not None:
        tokens = count_line(engine, event, fresh_text) if fresh_text else 0
    title = heading(event.time)
    if title != user.last_heading:
        user.last_heading = title
        user.new_tokens += engine.tokenizer.count(title + "\n")
    user.last_seq += 1
    user.events += 1
    user.new_events += 1
    user.new_tokens += tokens
    user.source_tokens += tokens
    return events.to_row(event, user.id, user.last_seq, tokens, fresh_text)


def _write(
    engine: Engine,
    connection: sa.Connection,
    locked: Mapping[Owner, User],
    accepted: Mapping[Owner, Sequence[tuple[PostedEvent, int]]],
) -> None:
    if changed := [user for owner, user in locked.items() if owner in accepted]:
        rows = [row for owner, own in accepted.items() for row in _admit_all(engine, connection, locked[owner], own)]
        events.insert(connection, rows)
        for user in changed:
            user.last_event_at, user.held = now(), False
            replacing.record(connection, user, [event for event, _ in accepted[user.owner]])
        users.save(connection, engine.thresholds, *changed)
        outbox.add(connection, {user.id for user in changed})
    # A redelivery for an erased user must not bring back even their name.
    if empty := [user.id for user in locked.values() if not (user.last_seq or user.version or user.has_open_run)]:
        users.delete(connection, empty)
