"""Writes events in forms that `read_events` reads back whole."""

import csv
import json
from collections.abc import Iterable
from typing import IO

from memfold.files.cells import escape
from memfold.validation import as_json
from memfold_schemas.events import Event


def write_json_lines(events: Iterable[Event], out: IO[str]) -> None:
    for event in events:
        out.write(as_json(event) + "\n")


def write_csv(events: Iterable[Event], out: IO[str]) -> None:
    # Excel needs the byte-order mark to read the file as UTF-8.
    out.write("\ufeff")
    writer = csv.writer(out, lineterminator="\n", quoting=csv.QUOTE_ALL)
    writer.writerow(Event.model_fields)
    for event in events:
        writer.writerow(_cell(value) for value in event.model_dump(mode="json").values())


def _cell(value: object) -> str:
    if value in (None, {}, []):
        return ""
    return escape(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False))
