"""Turns an app's OpenAI-style messages into events."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from pydantic import BaseModel

from memfold.files.formats.messages import text_of
from memfold.validation import valid
from memfold_schemas.errors import InvalidInput
from memfold_schemas.events import Event

Turn = Mapping[str, Any] | BaseModel
"""A dict, or the `message` of a reply from the openai library."""


def as_events(user: str, turns: Sequence[Turn], conversation: str | None) -> Iterator[Event]:
    for position, turn in enumerate(turns):
        message = turn.model_dump() if isinstance(turn, BaseModel) else turn
        if not isinstance(message, Mapping) or "role" not in message:
            raise InvalidInput(f"turns[{position}]: must be a message with a role; pass a list as *messages")
        text = text_of(message.get("content"))
        # A system message holds the app's instructions and memfold's own memory, neither of which the user said.
        if message["role"] in ("user", "assistant") and text.strip():
            fields = {"role": message["role"], "speaker": message.get("name"), "conversation": conversation}
            yield valid(Event, {"user": user, "text": text} | fields)
