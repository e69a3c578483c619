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
class Letter:
    """A stream entry, read as far as it can be."""

    entry: StreamEntry
    tenant: str = DEFAULT_TENANT
    fields: Any = None
    event: Event | None = None
    reason: str = ""
    tokens: int = 0
    """Of its event's line, once `read_letters` has counted them."""

    def name(self, field: str) -> str | None:
        """The `user`, `id` or `conversation` that it gives, so that erasure can find even a bad entry."""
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


def read_letter(entry: StreamEntry) -> Letter:
    letter = Letter(entry)
    try:
        payload = entry.fields[b"event"]
        if len(payload) > limits.BODY_BYTES:
            raise InvalidInput(f"event: is over the limit of {limits.BODY_BYTES:,} bytes")
        letter.fields = fields = _JSON.decode(payload.decode(errors="surrogatepass").removeprefix("\ufeff"))
        if isinstance(fields, dict) and (fields.get("id") is None or fields.get("time") is None):
            # Taken from the entry, so that a redelivery gives the same event.
            given = {name: value for name, value in fields.items() if value is not None}
            letter.fields = {"id": entry.id, "time": entry.added} | given
        letter.event = Event.model_validate(letter.fields)
    except KeyError:
        letter.reason = "the entry has no field named event"
    except ValidationError as error:
        letter.reason = describe(error.errors())
    except InvalidInput as error:
        letter.reason = str(error)
    except RecursionError:
        letter.reason = f"event: is nested past the limit of {limits.METADATA_DEPTH} levels"
    except ValueError:
        letter.reason = "event: is not JSON in UTF-8"
    try:
        letter.tenant = (
            _NAME.validate_python(entry.fields[b"tenant"].decode()) if b"tenant" in entry.fields else DEFAULT_TENANT
        )
    except ValueError:
        letter.tenant, letter.event, letter.reason = NO_TENANT, None, INVALID_TENANT
    return letter


def read_letters(engine: Engine, entries: Sequence[StreamEntry]) -> list[Letter]:
    """Ready to deliver. This is most of intake's own work, and needs no server."""
    letters = [read_letter(entry) for entry in entries]
    for letter in letters:
        try:
            letter.tokens = storing.count_line(engine, letter.event) if letter.event else 0
        except MemfoldError:
            raise
        except Exception as error:  # noqa: BLE001
            # One entry must not block the stream.
            letter.event, letter.reason = None, explain(error)
    return letters


def deliver(engine: Engine, letters: Sequence[Letter]) -> None:
    """In one transaction, each entry becomes an event or a dead letter, or is known to be neither."""
    good = [(letter, letter.event) for letter in letters if letter.event]
    deliveries = [(Owner(letter.tenant, event.user), event) for letter, event in good]
    sizes = [letter.tokens for letter, _ in good]
    with engine.database.write() as connection:
        outcomes = storing.store(engine, connection, deliveries, sizes, restore=False)
        bad = [letter.dead(letter.reason) for letter in letters if not letter.event]
        clashes = [letter.dead(_CONFLICT) for (letter, _), end in zip(good, outcomes, strict=True) if end == "conflict"]
        dead_letters.add(connection, bad + clashes)
    storing.announce(engine, [*outcomes, *["invalid"] * len(bad)])


def set_aside(engine: Engine, letter: Letter, reason: str) -> None:
    with engine.database.write() as connection:
        dead_letters.add(connection, [letter.dead(reason)])
    storing.announce(engine, ["invalid"])
