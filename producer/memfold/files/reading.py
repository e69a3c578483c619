"""Reads a file of any known format as events."""

import pickle
import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from memfold.files.dates import read_time
from memfold.files.formats import other_text, plain_text, records, slack, table, transcript, whatsapp
from memfold.files.formats.apps import APP_FORMATS
from memfold.files.formats.unknown import UnknownFormat
from memfold.files.identity import UNNAMED_USER, Draft, Identities
from memfold.files.json_records import json_records
from memfold.files.messengers import RECORD_FORMATS, WholeFiles
from memfold.files.resent import without_resent
from memfold.files.sources import ZIP_ERRORS, open_texts
from memfold.files.totals import Totals
from memfold.files.turns import Item, NewChat, Place, Skip
from memfold.validation import valid_name
from memfold_schemas.errors import InvalidInput, TooLarge
from memfold_schemas.events import Event

_HEAD_CHARACTERS = 64 * 1024
_NAMED_FORMATS = *records.FORMATS, *APP_FORMATS, *RECORD_FORMATS, slack, whatsapp, transcript
_SPOOL_BYTES = 16 * 1024**2
# An opening bracket alone does not prove JSON, because notes can open with "[2025-03-02]" or "[ ] buy milk".
_JSON = re.compile(r"""\s*(\{\s*["'}]|\[\s*(\[\s*)?[{"]|\[\s*\]\s*$)""")


def read_events(
    source: str | Path, user: str | None = None, totals: Totals | None = None, *, day_first: bool | None = None
) -> Iterator[Event]:
    """The events in a file, a zip or standard input (`-`), with ids that are the same at every reading.

    `user` becomes the owner of the events or, if the file names several users, picks one of them. `day_first`
    settles dates such as 01/02/2025. The whole file is checked before the first event is yielded, so a broken file
    yields nothing; meanwhile its events wait in an unnamed temporary file.
    """
    totals = Totals() if totals is None else totals
    user = None if user is None else valid_name("user", user)
    name = "standard input" if str(source) == "-" else str(source)
    identities, place = Identities(), Place(name)
    owners: dict[str | None, int] = {}
    with tempfile.SpooledTemporaryFile(_SPOOL_BYTES) as spool:
        with errors_named_by(place):
            for draft in _drafts(source, place, identities, totals, day_first):
                pickle.dump(draft, spool)
                owners[draft.user] = owners.get(draft.user, 0) + 1
                totals.events += 1
        new_owners = _assign(owners, user, name, totals)
        spool.seek(0)
        for _ in range(sum(owners.values())):
            draft = pickle.load(spool)
            if draft.user in new_owners:
                draft.event.user = new_owners[draft.user]
                yield identities.finish(draft)


def _drafts(
    source: str | Path, place: Place, identities: Identities, totals: Totals, day_first: bool | None
) -> Iterator[Draft]:
    messengers = WholeFiles(place, totals, day_first)
    for text in open_texts(source, place, totals):
        identities.start(chat := NewChat())
        for item in messengers.read(text) or without_resent(_items(text, place, totals)):
            if isinstance(item, NewChat):
                identities.start(chat := item)
            elif isinstance(item, Skip):
                totals.skipped[item.reason] += 1
            elif chat.left_out:
                totals.skipped[chat.left_out] += 1
            elif (said := item.fields.get("text")) is None or (isinstance(said, str) and not said.strip()):
                totals.skipped["no text"] += 1
            else:
                item.fields["time"] = read_time(item.fields.get("time"), day_first)
                yield identities.draft(item)


def _items(text: IO[str], place: Place, totals: Totals) -> Iterator[Item]:
    head, suffix = text.read(_HEAD_CHARACTERS), Path(place.file).suffix.lower()
    text.seek(0)
    if "\0" in head[:4] or head.startswith("%PDF-"):
        raise InvalidInput("is not UTF-8 text; save it as UTF-8 JSON, CSV or plain text")
    if not head.strip() and len(head) < _HEAD_CHARACTERS:
        return
    is_json = _JSON.match(head)
    # The content decides the format. The suffix only keeps a broken JSON or CSV file from being read as prose.
    if not is_json and (header := table.find_header(head, expected=suffix in (".csv", ".tsv"))):
        totals.formats.add("CSV")
        yield from table.read(text, header, place, totals)
    elif is_json or suffix in (".json", ".jsonl", ".ndjson"):
        for record in json_records(text, place):
            yield from [record] if isinstance(record, NewChat) else records.read(record, totals)
    elif layout := transcript.find_layout(head):
        totals.formats.add(transcript.NAME)
        yield from transcript.read(text, layout, place, totals)
    else:
        other_text.refuse(head)
        totals.formats.add("plain text")
        yield from plain_text.read(text, place)


def _assign(counts: dict[str | None, int], user: str | None, name: str, totals: Totals) -> dict[str | None, str]:
    """Map each user in the file to the user who gets their events. The events of an unmapped user are skipped."""
    named = sorted(owner for owner in counts if owner is not None)
    totals.users.update(named)
    if len(named) <= 1 and (owner := user or next(iter(named), None)):
        return dict.fromkeys(counts, owner)
    if user is None:
        totals.unnamed += counts.get(None, 0)
        return {owner: owner or UNNAMED_USER for owner in counts}
    if user not in named:
        raise InvalidInput(f"{name} holds {list_users(totals)}, and {user!r} is not one of them")
    others = sum(counts.values()) - counts[user]
    totals.skipped["not this user's"] += others
    totals.events -= others
    return {user: user}


def list_users(totals: Totals, most: int = 5) -> str:
    names = ", ".join(repr(name) for name in sorted(totals.users)[:most])
    return f"the events of {len(totals.users):,} users ({names}{', …' if len(totals.users) > most else ''})"


@contextmanager
def errors_named_by(place: Place) -> Iterator[None]:
    try:
        yield
    except UnknownFormat as error:
        names = dict.fromkeys([*(format.NAME for format in _NAMED_FORMATS), "CSV", "plain text", "Markdown"])
        raise InvalidInput(f"{place}: {error}. The formats are: {', '.join(names)}") from None
    except InvalidInput as error:
        raise type(error)(f"{place}: {error}") from None
    except UnicodeDecodeError:
        raise InvalidInput(f"{place.file}: is not UTF-8 text; save it as UTF-8 (in Excel, as CSV UTF-8)") from None
    except RecursionError:
        raise TooLarge(f"{place}: is nested too deeply") from None
    except ZIP_ERRORS:
        raise InvalidInput(f"{place.file}: the zip is damaged or cut short; download it again") from None
    except OSError as error:
        raise InvalidInput(f"{place.file}: {error.strerror or error}") from None
