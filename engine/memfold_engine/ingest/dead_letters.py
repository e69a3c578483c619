"""Listing, replaying and discarding the stream entries that could not become events."""

from memfold_engine.engine import Engine
from memfold_engine.ingest import storing
from memfold_engine.ingest.stream_entries import INVALID_TENANT, parse_entry
from memfold_engine.storage import dead_letters, scrubs
from memfold_engine.storage.dead_letters import NO_TENANT
from memfold_engine.storage.stream import StreamEntry
from memfold_engine.storage.users import Owner
from memfold_schemas.errors import InvalidInput, NotFound
from memfold_schemas.events import Event, Receipt
from memfold_schemas.status import DeadLetterPage


def within_reach(tenant: str, operator: bool) -> list[str]:
    """Return the tenants whose dead letters a caller may see.

    An entry without a valid tenant could belong to anyone, so only an operator sees it.
    """
    return [tenant, NO_TENANT] if operator else [tenant]


def list_dead(engine: Engine, tenant: str, cursor: str | None, limit: int, operator: bool = False) -> DeadLetterPage:
    with engine.database.read() as connection:
        found = dead_letters.page(connection, within_reach(tenant, operator), cursor or "", limit + 1)
    return DeadLetterPage(dead_letters=found[:limit], next=found[limit - 1].id if len(found) > limit else None)


def replay(engine: Engine, tenant: str, entry_id: str, corrected: Event | None, operator: bool = False) -> Receipt:
    """Store a dead letter's event, or its correction. The dead letter is deleted unless the event conflicts."""
    with engine.database.read() as connection:
        dead = dead_letters.get(connection, within_reach(tenant, operator), entry_id)
    if dead is None:
        raise NotFound("There is no such dead letter.")
    if dead.reason == INVALID_TENANT and corrected is None:
        raise InvalidInput(f"{dead.reason}. Send the event again for its own tenant, and discard this dead letter.")
    parsed = parse_entry(StreamEntry(dead.id, {b"event": dead.payload.encode()}))
    event = corrected or parsed.event
    if event is None:
        raise InvalidInput(f"{parsed.reason}. Replay it with a corrected event.")
    receipt = storing.add_events(engine, Owner(tenant, event.user), [event])
    if not receipt.conflicts:
        discard(engine, tenant, entry_id, operator)
    return receipt


def discard(engine: Engine, tenant: str, entry_id: str, operator: bool = False) -> None:
    with engine.database.write() as connection:
        if not dead_letters.delete(connection, within_reach(tenant, operator), entry_id):
            raise NotFound("There is no such dead letter.")
        scrubs.owe(connection)
