"""Turning stream entries into events, and keeping those that cannot be as dead letters."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from pydantic import TypeAdapter, ValidationError

from memfold_engine.engine import Engine
from memfold_engine.ingest import storing
from memfold_engine.runtime.logs import explain
from memfold_engine.storage import dead_letters
from memfold_engine.storage.dead_letters import NO_TENANT
from memfold_engine.storage.stream import StreamEntry
from memfold_engine.storage.users import Owner
from memfold_schemas import limits
from memfold_schemas.errors import InvalidInput, MemfoldError, describe
from memfold_schemas.events import DEFAULT_TENANT, Event, Name, storable

_JSON = json.JSONDecoder(strict=False)
_NAME = TypeAdapter(Name)
_CONFLICT = "id: is already stored with other text"
INVALID_TENANT = "tenant: is not a valid name"


@dataclass(slots=True)
class ParsedEntry:
    """A stream entry with its event, or with the reason why it holds no valid event."""

    entry: StreamEntry
    tenant: str = DEFAULT_TENANT
    fields: Any = None
    event: Event | None = None
    reason: str = ""
    tokens: int = 0
    """The tokens of its event's line. `parse_entries` counts them."""

    def name(self, field: str) -> str | None:
        """Return the entry's `user`, `id` or `conversation`. Erasure uses these to find even an invalid entry."""
        try:
            return _NAME.validate_python(self.fields.get(field)) if isinstance(self.fields, dict) else None
        except ValidationError:
            return None

    def dead(self, reason: str) -> dict[str, Any]:
        raw = self.entry.fields.get(b"event") or b" ".join(b"=".join(pair) for pair in self.entry.fields.items())
        payload = storable(raw.decode(errors="backslashreplace"))
        return {
            "tenant": self.tenant,
            "id": self.entry.id,
            "user": self.name("user"),
            "reason": reason,
            "payload": payload,
        }


def parse_entry(entry: StreamEntry) -> ParsedEntry:
    parsed = ParsedEntry(entry)
    try:
        payload = entry.fields[b"event"]
        if len(payload) > limits.BODY_BYTES:
            raise InvalidInput(f"event: is over the limit of {limits.BODY_BYTES:,} bytes")
        parsed.fields = fields = _JSON.decode(payload.decode(errors="surrogatepass").removeprefix("\ufeff"))
        if isinstance(fields, dict) and (fields.get("id") is None or fields.get("time") is None):
            # Taken from the entry, so that a redelivery gives the same event.
            given = {name: value for name, value in fields.items() if value is not None}
            parsed.fields = {"id": entry.id, "time": entry.added} | given
        parsed.event = Event.model_validate(parsed.fields)
    except KeyError:
        parsed.reason = "the entry has no field named event"
    except ValidationError as error:
        parsed.reason = describe(error.errors())
    except InvalidInput as error:
        parsed.reason = str(error)
    except RecursionError:
        parsed.reason = f"event: is nested past the limit of {limits.METADATA_DEPTH} levels"
    except ValueError:
        parsed.reason = "event: is not JSON in UTF-8"
    try:
        parsed.tenant = (
            _NAME.validate_python(entry.fields[b"tenant"].decode()) if b"tenant" in entry.fields else DEFAULT_TENANT
        )
    except ValueError:
        parsed.tenant, parsed.event, parsed.reason = NO_TENANT, None, INVALID_TENANT
    return parsed


def parse_entries(engine: Engine, entries: Sequence[StreamEntry]) -> list[ParsedEntry]:
    """Parse entries and count their tokens, ready for `deliver`. This needs no server, so intake can do it ahead."""
    batch = [parse_entry(entry) for entry in entries]
    for parsed in batch:
        try:
            parsed.tokens = storing.count_line(engine, parsed.event) if parsed.event else 0
        except MemfoldError:
            raise
        except Exception as error:  # noqa: BLE001
            # One entry must not block the stream.
            parsed.event, parsed.reason = None, explain(error)
    return batch


def deliver(engine: Engine, batch: Sequence[ParsedEntry]) -> None:
    """Store the entries in one transaction. Invalid and conflicting ones become dead letters.

    Duplicates and erased events are dropped.
    """
    good = [(parsed, parsed.event) for parsed in batch if parsed.event]
    deliveries = [(Owner(parsed.tenant, event.user), event) for parsed, event in good]
    sizes = [parsed.tokens for parsed, _ in good]
    with engine.database.write() as connection:
        outcomes = storing.store(engine, connection, deliveries, sizes, restore=False)
        bad = [parsed.dead(parsed.reason) for parsed in batch if not parsed.event]
        clashes = [parsed.dead(_CONFLICT) for (parsed, _), end in zip(good, outcomes, strict=True) if end == "conflict"]
        dead_letters.add(connection, bad + clashes)
    storing.announce(engine, [*outcomes, *["invalid"] * len(bad)])


def set_aside(engine: Engine, parsed: ParsedEntry, reason: str) -> None:
    with engine.database.write() as connection:
        dead_letters.add(connection, [parsed.dead(reason)])
    storing.announce(engine, ["invalid"])
