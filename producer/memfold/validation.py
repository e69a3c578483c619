"""Checks callers' arguments against the models, and raises memfold's errors in place of pydantic's."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, TypeVar

from pydantic import BaseModel, TypeAdapter, ValidationError

from memfold_schemas.errors import InvalidInput, describe
from memfold_schemas.events import Event, Name, PostedEvent

Model = TypeVar("Model", bound=BaseModel)
EventLike = Event | Mapping[str, Any]

_NAME = TypeAdapter(Name)


def valid(model: type[Model], fields: object) -> Model:
    try:
        return model.model_validate(fields)
    except ValidationError as error:
        raise InvalidInput(describe(error.errors())) from None


def valid_name(field: str, name: object) -> str:
    try:
        return _NAME.validate_python(name)
    except ValidationError as error:
        raise InvalidInput(describe({**problem, "loc": [field]} for problem in error.errors())) from None


def as_json(event: PostedEvent, *left_out: str) -> str:
    """Encode an event without its null fields, and without `replaces` if that is empty."""
    return event.model_dump_json(exclude_none=True, exclude={*left_out} if event.replaces else {"replaces", *left_out})


def one_event(first: str | EventLike, text: str | None, fields: Mapping[str, Any]) -> Event:
    """Build the event from the arguments of `send(user, text, **fields)` or `send(event)`."""
    if not isinstance(first, Event | Mapping):
        return valid(Event, {**fields, "user": first, "text": text})
    if text is not None or fields:
        raise InvalidInput("give either a whole event, or a user, a text and other fields")
    return valid(Event, first)


def many_events(events: Iterable[EventLike]) -> Iterable[Event]:
    """Check a list whole, so that nothing is sent if one event is bad. An iterator is checked as it is read."""
    return list(_each(events)) if isinstance(events, Sequence) else _each(events)


def _each(events: Iterable[EventLike]) -> Iterator[Event]:
    for index, event in enumerate(events):
        try:
            yield event if isinstance(event, Event) else valid(Event, event)
        except InvalidInput as error:
            raise InvalidInput(f"events[{index}]: {error}") from None
