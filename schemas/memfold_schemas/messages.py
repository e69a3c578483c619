"""Messages for an OpenAI-style chat API, with the memory in them."""

import itertools
from collections.abc import Iterator
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BaseModel, Field, model_validator

from memfold_schemas import limits
from memfold_schemas.content import whole_text
from memfold_schemas.errors import InvalidInput
from memfold_schemas.events import Name, Text, storable
from memfold_schemas.notes import Budget
from memfold_schemas.requests import RequestBody


def _repaired(value: Any, depth: int, seen: Iterator[int]) -> Any:
    if next(seen) > limits.MESSAGES_VALUES:
        raise ValueError(f"is over the limit of {limits.MESSAGES_VALUES:,} JSON values")
    if depth > limits.MESSAGES_DEPTH:
        raise ValueError(f"is nested past the limit of {limits.MESSAGES_DEPTH} levels")
    if isinstance(value, dict):
        return {storable(key): _repaired(item, depth + 1, seen) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_repaired(item, depth + 1, seen) for item in value]
    if value is None or isinstance(value, str | int | float):
        return storable(value)
    raise ValueError(f"holds a {type(value).__name__}, which JSON cannot carry")


def _readable(given: list[dict[str, Any]]) -> list[dict[str, Any]]:
    messages: list[dict[str, Any]] = _repaired(given, 0, itertools.count())
    characters = 0
    for position, message in enumerate(messages):
        if not isinstance(message.get("role"), str):
            raise ValueError(f"message {position} has no role")
        try:
            characters += len(whole_text(message))
        except InvalidInput as error:
            raise ValueError(f"message {position}: {error}") from None
    if characters > limits.MESSAGES_CHARACTERS:
        raise ValueError(f"is over the limit of {limits.MESSAGES_CHARACTERS:,} characters of text")
    return messages


_OwnMessages = Annotated[
    list[dict[str, Any]], Field(min_length=1, max_length=limits.MESSAGES, fail_fast=True), AfterValidator(_readable)
]


class MessagesRequest(RequestBody):
    text: Text | None = Field(
        default=None, description="The user's new turn. It is the last message, and the query for recall."
    )
    messages: _OwnMessages | None = Field(default=None, description="The app's own messages, in place of `text`.")
    system: Text | None = Field(default=None, description="The app's own instructions.")
    budget: Budget | None = Field(
        default=None,
        description="Tokens for all messages. By default it is a context's, and `messages` is never shortened.",
    )
    memory_budget: Budget | None = Field(
        default=None, description="With `messages`, in place of `budget`: tokens for the memory alone."
    )
    conversation: Name | None = Field(default=None, description="The conversation that the recent turns come from.")
    recent: int = Field(
        default=10, ge=0, le=200, description="With `text`, at most this many earlier turns stay whole messages."
    )

    @model_validator(mode="after")
    def _text_or_messages(self) -> Self:
        if (self.text is None) == (self.messages is None):
            raise ValueError("give exactly one of text and messages")
        if self.memory_budget is not None and (self.messages is None or self.budget is not None):
            raise ValueError("memory_budget goes with messages, and in place of budget")
        return self


class Messages(BaseModel):
    messages: list[dict[str, Any]] = Field(description="Each has a `role`. The app's own keep all their fields.")
    tokens: int = Field(description="The tokens of the messages' text, plus five for each for the chat template.")
