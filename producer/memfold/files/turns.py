"""The items that every format's reader yields. `identity` then makes events of the turns among them."""

from dataclasses import dataclass
from typing import Any


@dataclass(slots=True)
class Turn:
    """An event's fields as the file gives them, unchecked."""

    fields: dict[str, Any]
    in_chat: bool = False
    """True if the turn belongs to the current chat. The chat then names its conversation, unless `fields` does."""
    dated_by_text: bool = False
    """True if the time was taken from the note's own text or heading. It then adds nothing to the id."""


@dataclass(slots=True)
class NewChat:
    """Marks the start of another chat. Its label, such as a row number, need not be unique across files."""

    label: str | None = None
    left_out: str | None = None
    """The reason to skip every turn of the chat, if there is one."""


@dataclass(slots=True)
class Skip:
    reason: str


Item = Turn | NewChat | Skip


@dataclass
class Place:
    """The position that is being read, which error messages name."""

    file: str
    line: int = 0
    member: str = ""
    """The file's path inside its zip, if it is in one."""

    def __str__(self) -> str:
        return f"{self.file}, line {self.line}" if self.line else self.file
