"""Reads a record of memfold's own format, which has a user, events and questions."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from memfold import InvalidInput, read_events
from memfold.files.dates import read_time
from memfold.validation import valid, valid_name
from memfold_engine.evaluation.questions import Case, Question
from memfold_schemas.events import storable
from memfold_server.cli.question_files.fields import events_of, inside, objects, require


def read_case(record: dict[str, Any], folder: Path, day_first: bool | None) -> Case:
    require(record, "user", "events", "questions")
    user, given = valid_name("user", record["user"]), record["events"]
    questions = list(_questions(record["questions"], day_first))
    if isinstance(given, str):
        with inside("events"):
            events = list(read_events(folder / storable(given), user, day_first=day_first))
    elif isinstance(given, list):
        events = events_of(_turns(given, day_first), user)
    else:
        raise InvalidInput("events: must be a list, or the name of a file")
    if not events:
        raise InvalidInput("events: there are none")
    return Case(user, events, questions)


def _questions(given: object, day_first: bool | None) -> Iterator[Question]:
    if not isinstance(given, list) or not given:
        raise InvalidInput("questions: must be a list of one or more questions")
    for name, fields in objects(given, "questions"):
        with inside(name):
            with inside("asked_at"):
                asked_at = read_time(fields.get("asked_at"), day_first)
            yield valid(Question, fields | {"asked_at": asked_at})


def _turns(given: object, day_first: bool | None) -> Iterator[tuple[str, dict[str, Any]]]:
    for name, fields in objects(given, "events"):
        with inside(name):
            yield name, fields | {"time": read_time(fields.get("time"), day_first)}
