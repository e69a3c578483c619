"""Reads a question file one user at a time, and tells each record's format from its fields."""

import shutil
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

from memfold import InvalidInput, Totals
from memfold.files.json_records import json_records
from memfold.files.reading import errors_named_by
from memfold.files.sources import open_texts
from memfold.files.turns import NewChat, Place
from memfold_engine.evaluation.questions import Case
from memfold_server.cli.question_files import locomo, longmemeval, native


class Cases:
    """The users of a file. Each iteration reads the file again, so only one history is in memory at a time."""

    def __init__(self, path: Path, name: str, folder: Path, day_first: bool | None, most: int | None) -> None:
        self._path, self._name, self._folder, self._day_first, self._most = path, name, folder, day_first, most
        # This first reading reports a mistake in the last record before the slow work starts.
        questions = [len(case.questions) for case in self]
        if not any(questions):
            raise InvalidInput(f"{name} holds no questions")
        self.users = len(questions)

    def __iter__(self) -> Iterator[Case]:
        place = Place(self._name)
        records = (
            record
            for text in open_texts(self._path, place, Totals())
            for record in json_records(text, place)
            if not isinstance(record, NewChat)
        )
        with errors_named_by(place):
            yield from map(self._case, islice(records, self._most))

    def _case(self, record: object) -> Case:
        if not isinstance(record, dict):
            raise InvalidInput("expected an object with user, events and questions")
        if "events" not in record and record.keys() & {"haystack_sessions", "question_id"}:
            return longmemeval.read_case(record, self._day_first)
        if "events" not in record and record.keys() & {"qa", "sample_id"}:
            return locomo.read_case(record, self._day_first)
        return native.read_case(record, self._folder, self._day_first)


@contextmanager
def open_cases(file: str, day_first: bool | None = None, most: int | None = None) -> Iterator[Cases]:
    """Check the first `most` users of a file, or all of them. A pipe can be read only once, so it is copied to disk."""
    path, name = Path(file), "standard input" if file == "-" else file
    with ExitStack() as stack:
        with errors_named_by(Place(name)):
            if file == "-" or not path.is_file():
                pipe = sys.stdin.buffer if file == "-" else stack.enter_context(path.open("rb"))
                path = Path(stack.enter_context(TemporaryDirectory(prefix="memfold-")), "questions")
                with path.open("wb") as copy:
                    shutil.copyfileobj(pipe, copy)
        yield Cases(path, name, Path(file).parent, day_first, most)
