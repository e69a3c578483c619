"""The models of the events that apps report, and the checks on their fields."""

import itertools
import json
import math
import re
import secrets
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationInfo,
    field_validator,
    model_validator,
)

from memfold_schemas import limits
from memfold_schemas.requests import RequestBody

STREAM = "memfold:events"
DEFAULT_TENANT = "default"

# Postgres stores neither NUL nor half of a surrogate pair.
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")
_SHORT_NUMBER = re.compile(r"[+-]?\d{1,8}(\.\d*)?")
_METADATA_TOO_LARGE = f"is over the limit of {limits.METADATA_BYTES:,} bytes"


def storable(value: Any) -> Any:
    """Replace each character that a database refuses with U+FFFD."""
    return _UNSTORABLE.sub("\ufffd", value) if _needs_repair(value) else value


def _needs_repair(value: Any) -> bool:
    return isinstance(value, str) and ("\0" in value if value.isascii() else bool(_UNSTORABLE.search(value)))


def _name(value: Any) -> Any:
    # A name with such a character is refused, because replacing the character could give two users the same name.
    if _needs_repair(value):
        raise ValueError("must not hold NUL or half of a surrogate pair")
    return str(value) if type(value) is int else value


def _text(text: str) -> str:
    if not text or text.isspace():
        raise ValueError("must not be blank")
    if len(text.encode()) > limits.TEXT_BYTES:
        raise ValueError(f"is over the limit of {limits.TEXT_BYTES:,} bytes")
    return text


def _not_a_short_number(value: Any) -> Any:
    if isinstance(value, (str, int, float)) and _SHORT_NUMBER.fullmatch(str(value)):
        raise ValueError("is a number too small for Unix time; write it like 2025-03-02T09:30:00Z")
    return value


def _time(time: datetime) -> datetime:
    if not 1000 <= time.year <= 9000:
        raise ValueError("must be between the years 1000 and 9000")
    return time if time.tzinfo else time.replace(tzinfo=UTC)


def _json(value: Any, depth: int, seen: Iterator[int]) -> Any:
    # Each value takes at least a byte, so counting values refuses huge metadata before all of it is walked.
    if next(seen) > limits.METADATA_BYTES:
        raise ValueError(_METADATA_TOO_LARGE)
    if depth > limits.METADATA_DEPTH:
        raise ValueError(f"is nested past the limit of {limits.METADATA_DEPTH} levels")
    if isinstance(value, dict):
        return {storable(str(key)): _json(item, depth + 1, seen) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_json(item, depth + 1, seen) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None
    if value is None or isinstance(value, str | int | float):
        return storable(value)
    raise ValueError(f"holds a {type(value).__name__}, which JSON cannot carry")


def _metadata(value: Any) -> Any:
    cleaned = _json(value, 0, itertools.count())
    if cleaned and len(json.dumps(cleaned, ensure_ascii=False).encode()) > limits.METADATA_BYTES:
        raise ValueError(_METADATA_TOO_LARGE)
    return cleaned


Name = Annotated[str, Field(min_length=1, max_length=limits.NAME_CHARACTERS), BeforeValidator(_name)]
Label = Annotated[str, Field(max_length=limits.NAME_CHARACTERS), BeforeValidator(storable)]
Text = Annotated[str, BeforeValidator(storable), AfterValidator(_text)]
Time = Annotated[datetime, BeforeValidator(_not_a_short_number), AfterValidator(_time)]
Metadata = Annotated[dict[str, Any], BeforeValidator(_metadata)]


def new_id() -> str:
    return secrets.token_hex(16)


class PostedEvent(RequestBody):
    """An event sent over HTTP, where the path gives the user."""

    model_config = ConfigDict(hide_input_in_errors=True)

    user: Name | None = None
    text: Text
    id: Name = Field(default_factory=new_id)
    time: Time = Field(default_factory=lambda: datetime.now(UTC))
    role: Label | None = None
    speaker: Label | None = None
    conversation: Name | None = None
    importance: float | None = Field(default=None, ge=0, le=1)
    pinned: bool = False
    metadata: Metadata = Field(default_factory=dict)
    replaces: list[Name] = Field(
        default_factory=list,
        max_length=limits.REPLACED_EVENTS,
        fail_fast=True,
        description="Ids of the same user's events that this one makes untrue. They need not have arrived yet.",
    )

    @field_validator("replaces")
    @classmethod
    def _other_events(cls, ids: list[str], info: ValidationInfo) -> list[str]:
        if info.data.get("id") in ids:
            raise ValueError("must not name the event's own id")
        return list(dict.fromkeys(ids))

    @model_validator(mode="before")
    @classmethod
    def _null_means_absent(cls, fields: Any) -> Any:
        if type(fields) is dict and None in fields.values():
            return {name: value for name, value in fields.items() if value is not None}
        return fields


class Event(PostedEvent):
    """Something that an app reported. It never changes, and only erasure removes it."""

    user: Name


class EventBatch(RequestBody):
    events: list[PostedEvent] = Field(max_length=limits.BATCH_EVENTS, fail_fast=True)
    restore: bool = Field(default=False, description="Accept events that were erased before.")


class Receipt(BaseModel):
    """The result of storing a batch. Each event is counted in exactly one field."""

    accepted: int = 0
    duplicates: int = 0
    conflicts: list[str] = Field(default_factory=list, description="Ids that are already stored with other text.")
    erased: int = Field(default=0, description="Events refused because they were erased before.")


Order = Literal["asc", "desc"]


class EventQuery(BaseModel):
    """Chooses a page of a user's events."""

    conversation: Name | None = None
    search: Label = Field(default="", description="Only events whose text holds this, whatever its case and accents.")
    since: Time | None = Field(default=None, description="Only what happened at or after this time.")
    until: Time | None = Field(default=None, description="Only what happened before this time.")
    order: Order = Field(default="asc", description="`desc` gives the newest first.")
    cursor: str | None = Field(default=None, description="The `next` of the page before.")
    limit: int = Field(default=1000, ge=1, le=limits.PAGE_EVENTS)
    id: list[Name] = Field(default_factory=list, max_length=500, description="Only these, such as a note's sources.")

    @model_validator(mode="after")
    def _times_in_order(self) -> Self:
        if self.since and self.until and self.since > self.until:
            raise ValueError("since is later than until")
        return self


class EventPage(BaseModel):
    events: list[Event]
    next: str | None


class Pin(RequestBody):
    pinned: bool
