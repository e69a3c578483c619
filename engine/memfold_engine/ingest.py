"""Storing events. Both ways in end here."""

from collections.abc import Sequence
from typing import Any, Literal

import sqlalchemy as sa

from memfold_engine import metrics
from memfold_engine.compression.echoes import may_echo, without_echo
from memfold_engine.recall.rendering import heading, line
from memfold_engine.storage import events, notes, outbox, tombstones, users
from memfold_engine.storage.columns import now
from memfold_engine.storage.users import Owner, User
from memfold_engine.wiring import Engine
from memfold_schemas.errors import InvalidInput
from memfold_schemas.events import PostedEvent, Receipt

Outcome = Literal["accepted", "duplicate", "conflict", "erased"]
Delivery = tuple[Owner, PostedEvent]

_ECHO_LOOKBACK = 2000


def add_events(engine: Engine, owner: Owner, batch: Sequence[PostedEvent], restore: bool = False) -> Receipt:
    for position, event in enumerate(batch):
        if event.user not in (None, owner.name):
            raise InvalidInput(f"events.{position}.user: differs from the user that the request is for")
    deliveries = [(owner, event) for event in batch]
    sizes = count_lines(engine, deliveries)
    with engine.database.write() as connection:
        outcomes = store(engine, connection, deliveries, sizes, restore)
    announce(engine, outcomes)
    return Receipt(
        accepted=outcomes.count("accepted"),
        duplicates=outcomes.count("duplicate"),
        erased=outcomes.count("erased"),
        conflicts=[event.id for event, outcome in zip(batch, outcomes, strict=True) if outcome == "conflict"],
    )


def count_lines(engine: Engine, deliveries: Sequence[Delivery]) -> list[int]:
    """Apart from `store`, so that no lock is held meanwhile."""
    return engine.tokenizer.count_each([_line(event, event.text) + "\n" for _, event in deliveries])


def announce(engine: Engine, outcomes: Sequence[str]) -> None:
    """Call once the transaction has committed."""
    for outcome in set(outcomes):
        metrics.EVENTS.labels(outcome).inc(outcomes.count(outcome))
    engine.wake()


def store(
    engine: Engine, connection: sa.Connection, deliveries: Sequence[Delivery], sizes: Sequence[int], restore: bool
) -> list[Outcome]:
    if not deliveries:
        return []
    locked = users.lock_or_create(connection, {owner for owner, _ in deliveries})
    erased = _erased(connection, deliveries, restore)
    texts = events.stored_texts(connection, {(locked[owner].id, event.id) for owner, event in deliveries})
    echoes = _Echoes(connection)
    outcomes: list[Outcome] = []
    rows: list[dict[str, Any]] = []
    for position, ((owner, event), tokens) in enumerate(zip(deliveries, sizes, strict=True)):
        user = locked[owner]
        if position in erased:
            outcomes.append("erased")
        elif (stored := texts.get((user.id, event.id))) is not None:
            outcomes.append("duplicate" if stored == event.text else "conflict")
        else:
            outcomes.append("accepted")
            texts[user.id, event.id] = event.text
            rows.append(_admit(engine, user, event, tokens, echoes.fresh_text(user, event)))
    _write(engine, connection, list(locked.values()), rows)
    return outcomes


def erased_positions(connection: sa.Connection, deliveries: Sequence[Delivery]) -> dict[Owner, dict[int, bytes]]:
    """For each owner, the marks of those deliveries that were erased before, by position."""
    marks: dict[Owner, dict[int, bytes]] = {
        owner: {} for owner in tombstones.owners_with_any(connection, {owner for owner, _ in deliveries})
    }
    for position, (owner, event) in enumerate(deliveries):
        if owner in marks:
            marks[owner][position] = tombstones.mark_of(owner, event.id, event.text)
    for owner, own in marks.items():
        buried = tombstones.present(connection, owner, set(own.values()))
        marks[owner] = {position: mark for position, mark in own.items() if mark in buried}
    return marks


def _erased(connection: sa.Connection, deliveries: Sequence[Delivery], restore: bool) -> set[int]:
    found = erased_positions(connection, deliveries)
    if not restore:
        return {position for own in found.values() for position in own}
    for owner, own in found.items():
        tombstones.lift(connection, owner, set(own.values()))
    return set()


def _admit(engine: Engine, user: User, event: PostedEvent, tokens: int, fresh_text: str | None) -> dict[str, Any]:
    if fresh_text is not None:
        tokens = engine.tokenizer.count(_line(event, fresh_text) + "\n") if fresh_text else 0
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


def _write(engine: Engine, connection: sa.Connection, locked: list[User], rows: list[dict[str, Any]]) -> None:
    grown = {row["user_id"] for row in rows}
    if changed := [user for user in locked if user.id in grown]:
        for user in changed:
            user.revision += 1
            user.last_event_at, user.held = now(), False
        events.insert(connection, rows)
        users.save(connection, engine.thresholds, *changed)
        outbox.add(connection, grown)
    # A redelivery for an erased user must not bring back even their name.
    if empty := [user.id for user in locked if not (user.last_seq or user.version or user.has_open_run)]:
        users.delete(connection, empty)


def _line(event: PostedEvent, text: str) -> str:
    return line(event.speaker or event.role, text)


class _Echoes:
    """Finds what an event repeats of the lines that its user's context has shown."""

    def __init__(self, connection: sa.Connection) -> None:
        self._connection = connection
        self._lines: dict[int, set[str]] = {}

    def fresh_text(self, user: User, event: PostedEvent) -> str | None:
        if not may_echo(event.text):
            return None
        if user.id not in self._lines:
            noted = [entry.note for entry in notes.load(self._connection, user.id, None).values()]
            said = events.whole(
                self._connection, user.id, events.between(user.last_seq - _ECHO_LOOKBACK, user.last_seq)
            )
            self._lines[user.id] = {line(n.speaker, n.text) for n in noted} | {line(p.speaker, p.text) for p in said}
        return without_echo(event.text, self._lines[user.id])
