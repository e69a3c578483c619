"""The items that every format's reader yields. `identity` then makes events of the turns among them."""

from dataclasses import dataclass
from typing import Any

from memfold_schemas.errors import InvalidInput


@dataclass(slots=True)
class Turn:
    """An event's fields as the file gives them, unchecked."""

    fields: dict[str, Any]
    in_chat: bool = False
    """True if the turn belongs to the current chat. The chat then names its conversation, unless `fields` does."""


@dataclass(slots=True)
class NewChat:
    """Marks the start of another chat. Its label, such as a row number, need not be unique across files."""

    label: str | None = None


@dataclass(slots=True)
class Skip:
    reason: str


Item = Turn | NewChat | Skip


@dataclass
class Place:
    """The position that is being read, which error messages name."""

    file: str
    line: int = 0

    def __str__(self) -> str:
        return f"{self.file}, line {self.line}" if self.line else self.file


def as_object(value: object, field: str) -> dict[str, Any]:
    if value is not None and not isinstance(value, dict):
        raise InvalidInput(f"{field}: must be an object")
    return value or {}


def as_list(value: object, field: str) -> list[Any]:
    if value is not None and not isinstance(value, list):
        raise InvalidInput(f"{field}: must be a list")
    return value or []


def first_of(record: dict[str, Any], *names: str) -> Any:
    return next((record[name] for name in names if record.get(name) not in (None, "")), None)
