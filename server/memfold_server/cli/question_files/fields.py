"""Checks the fields that every format of question file has. An error names the field."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from memfold import Event, InvalidInput
from memfold.files.dates import read_time
from memfold.files.identity import Identities
from memfold.files.turns import Turn


@contextmanager
def inside(field: str) -> Iterator[None]:
    try:
        yield
    except InvalidInput as error:
        raise InvalidInput(f"{field}: {error}") from None


def require(record: dict[str, Any], *names: str) -> None:
    if absent := [name for name in names if record.get(name) is None]:
        raise InvalidInput(f"{absent[0]}: is missing; each record needs {', '.join(names[:-1])} and {names[-1]}")


def objects(given: object, field: str) -> Iterator[tuple[str, dict[str, Any]]]:
    """Yield each object of a list, after its name for an error message, such as `qa[3]`."""
    if not isinstance(given, list):
        raise InvalidInput(f"{field}: must be a list")
    for at, item in enumerate(given):
        if not isinstance(item, dict):
            raise InvalidInput(f"{field}[{at}]: must be an object")
        yield f"{field}[{at}]", item


def text_of(turn: dict[str, Any], field: str) -> str:
    """A turn's text may be blank, but its field must be there."""
    if field not in turn:
        raise InvalidInput(f"{field}: is missing")
    if not isinstance(turn[field], str | None):
        raise InvalidInput(f"{field}: must be text")
    return (turn[field] or "").strip()


def required_time(given: object, day_first: bool | None) -> object:
    if (time := read_time(given, day_first)) is None:
        raise InvalidInput("is missing")
    return time


def events_of(turns: Iterable[tuple[str, dict[str, Any]]], user: str) -> list[Event]:
    identities, drafts = Identities(), []
    for name, fields in turns:
        with inside(name):
            drafts.append(identities.draft(Turn({"user": user, **fields})))
            if drafts[-1].user not in (None, user):
                raise InvalidInput("user: differs from the user of the record")
    return [identities.finish(draft) for draft in drafts]
