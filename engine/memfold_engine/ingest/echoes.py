"""Events that repeat a context, and so hold copies of other events' words."""

import re
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

import sqlalchemy as sa

from memfold_engine.prompt.copies import Saying, Sayings, keys_of_piece, keys_of_saying
from memfold_engine.prompt.echoes import Piece, Row, rows_of, unescaped, without
from memfold_engine.prompt.rendering import GUTTER
from memfold_engine.storage import events, notes, tombstones
from memfold_engine.storage.events import Erased
from memfold_engine.storage.users import Owner, User
from memfold_engine.values import Entry
from memfold_schemas.events import PostedEvent
from memfold_schemas.framing import without_framing

_LOOKBACK, _ECHOES_LOOKED_AT = 2000, 10
_ONLY_KEYS = re.compile(r"[{\[](?:[\"'][^\"']*[\"']:|\W)*+")


class Echoes:
    """Guesses what a user's new events repeat of their context. The guess keeps copies out of the memory, and never
    changes an event's text."""

    def __init__(self, connection: sa.Connection, user: User, batch: Collection[PostedEvent]) -> None:
        self._connection, self._user, self._batch = connection, user, batch
        self._sayings: Sayings | None = None

    def fresh_text(self, event: PostedEvent) -> str | None:
        """The text less what the memory already holds, or None if all of it counts. All of a pinned event does."""
        if not (rows := rows_of(event.text)):
            return None
        copies = [] if event.pinned else self._known().copies(event.text, rows)
        self._known().add([Saying(event.speaker or event.role, event.text, event.time)])
        if not copies:
            return None
        rest = without_framing(without(event.text, rows, copies))
        return "" if _ONLY_KEYS.fullmatch(rest) else rest

    def _known(self) -> Sayings:
        if self._sayings is None:
            user = self._user
            said = events.whole(self._connection, user.id, events.between(user.last_seq - _LOOKBACK, user.last_seq))
            self._sayings = Sayings(Saying(event.speaker, event.text, event.time) for event in said)
            # A history that was exported from elsewhere may hold contexts that quote earlier echoes.
            echoes = events.last_echoes(self._connection, user, _LOOKBACK, _ECHOES_LOOKED_AT)
            self._sayings.add(Saying(event.speaker, event.text, event.time) for event in echoes)
            self._sayings.add(noted(notes.load(self._connection, user.id, None).values()))
            self._sayings.add(Saying(e.speaker or e.role, e.text, e.time) for e in self._batch if not rows_of(e.text))
        return self._sayings


def noted(entries: Iterable[Entry], ids: Collection[str] | None = None) -> Iterator[Saying]:
    """Yield the parts of these notes. With `ids`, yield only the parts that came from those events."""
    for entry in entries:
        note, start = entry.note, 0
        for part in entry.parts:
            if ids is None or any(event in ids for event in part.events):
                text = note.text[start : start + part.length]
                yield Saying(note.speaker, text, note.time, None if note.item else note.period)
            start += part.length + 1


def add_tombstones(connection: sa.Connection, owner: Owner, said: Iterable[Saying]) -> None:
    """Leave tombstones for these words, because an app may send back a context that it read before the erasure."""
    tombstones.add_lines(connection, owner, (key for saying in said for key in keys_of_saying(saying)))


def without_erased_lines(connection: sa.Connection, owner: Owner, text: str) -> str:
    rows = rows_of(text)
    keys: dict[Piece, set[str]] = {}
    for row in rows:
        whole = _line(text, row)
        keys |= {piece: {whole, *keys_of_piece(row, piece)} for piece in row.pieces if row.is_note}
    tombstoned = tombstones.erased_lines(connection, owner, {key for own in keys.values() for key in own})
    copies = [piece for piece, own in keys.items() if not tombstoned.isdisjoint(own)]
    return without(text, rows, copies) if copies else text


def _line(text: str, row: Row) -> str:
    """The row as a context rendered it. Stores from the first release hold tombstones of whole lines."""
    body = re.sub(r"\r?\n[> \t]*\| ", GUTTER, text[row.start : row.end].rstrip())
    body = unescaped(body) if text[row.lead] == "\\" else body
    return f"{row.speaker}: {body}" if row.speaker else f"- {body}"


class Cut(NamedTuple):
    """An event that holds copies of erased words."""

    event: Erased
    rest: str
    in_memory: bool
    """True if a copy had been taken for the event's own words, and so may be in passages, notes and the index."""


def find_copies(connection: sa.Connection, user: User, said: Iterable[Saying]) -> list[Cut]:
    """Find the events that hold copies of these words, even those that were not taken for echoes on arrival.

    A copy may itself have been shown in a context and sent back. So each copy gets a tombstone and is searched for too.
    """
    cuts: dict[int, Cut] = {}
    wanted, searched = set(said), set[Saying]()
    while wanted:
        sayings, searched, wanted = Sayings(wanted), searched | wanted, set()
        for event in events.with_markers(connection, user.id):
            cut = cuts.get(event.seq, Cut(event, event.text, False))
            rows = rows_of(cut.rest)
            if copies := sayings.copies(cut.rest, rows, any_date=True):
                copied = {cut.rest[piece.start : piece.end] for piece in copies}
                in_memory = cut.in_memory or any(words in event.body for words in copied)
                cuts[event.seq] = Cut(event, without(cut.rest, rows, copies), in_memory)
                day = event.time.replace(hour=0, minute=0, second=0, microsecond=0)
                wanted |= {Saying(event.speaker, words, day) for words in copied} - searched
        add_tombstones(connection, user.owner, wanted)
    return list(cuts.values())
