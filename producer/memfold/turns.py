"""Turns an app's chat messages into events."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from pydantic import BaseModel

from memfold.validation import valid
from memfold_schemas.errors import InvalidInput
from memfold_schemas.events import Event
from memfold_schemas.transcript import transcript

Turn = Mapping[str, Any] | BaseModel
"""A dict, or a reply's message from the openai or the anthropic library."""


def as_dicts(turns: Sequence[Turn]) -> list[dict[str, Any]]:
    messages = [_plain(turn) for turn in turns]
    for position, message in enumerate(messages):
        if not isinstance(message, Mapping) or "role" not in message:
            raise InvalidInput(f"turns[{position}]: must be a message with a role; `record` takes a list as *messages")
    # Apps put the objects of a reply's parts and calls into dicts of their own.
    return [
        {name: list(map(_plain, value)) if isinstance(value, list) else value for name, value in message.items()}
        for message in messages
    ]


def _plain(value: Any) -> Any:
    return value.model_dump(mode="json", exclude_none=True) if isinstance(value, BaseModel) else value


def as_events(user: str, turns: Sequence[Turn], conversation: str | None) -> Iterator[Event]:
    for said in transcript(as_dicts(turns)):
        yield valid(Event, {"user": user, "conversation": conversation} | said._asdict())
