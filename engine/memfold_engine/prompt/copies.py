"""Deciding which pieces of an echo are copies of what an event said.

A context shows an event whole or shortened, so a copy has no term that the original lacks. Words alone are weak
evidence, since a list of the user's own can look like a context. A copy must also stand under the original's date or
after its speaker's name.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import NamedTuple

from memfold_engine.prompt.echoes import Piece, Row, Terms, pieces_of
from memfold_engine.prompt.rendering import UP_TO, heading, line
from memfold_engine.text.sentences import passages
from memfold_engine.text.words import terms
from memfold_schemas.notes import Period

_DISTINCTIVE_TERMS = 3


class Saying(NamedTuple):
    """The words of an event or of a note, with the speaker and date that a context shows them under."""

    speaker: str | None
    text: str
    time: datetime
    period: Period | None = "day"
    """None for an item of a summary, whose heading has no date of its own."""

    @property
    def name(self) -> str | None:
        """The speaker as a context spells them."""
        return line(self.speaker, "").rpartition(":")[0] or None

    @property
    def headings(self) -> set[str]:
        if self.period is None:
            return {UP_TO}
        return {heading(self.time), heading(self.time, "week"), heading(self.time, "month")}


class _Wording(NamedTuple):
    name: str | None
    terms: Terms
    pieces: set[Terms]
    asks: bool


class Sayings:
    """An index of sayings by date. A date's sayings are cut into terms only when an echo has a row under that date."""

    def __init__(self, sayings: Iterable[Saying] = ()) -> None:
        self._unread: dict[str, list[Saying]] = defaultdict(list)
        self._by_term: dict[str, dict[str, list[_Wording]]] = defaultdict(lambda: defaultdict(list))
        self.add(sayings)

    def add(self, sayings: Iterable[Saying]) -> None:
        for saying in sayings:
            for title in ("", *saying.headings):
                self._unread[title].append(saying)

    def copies(self, text: str, rows: list[Row], any_date: bool = False) -> list[Piece]:
        """With `any_date`, a distinctive piece after its speaker's name is a copy under another date too."""
        return [
            piece
            for row in rows
            if row.is_note
            for piece in row.pieces
            if self._is_dated_copy(text, row, piece)
            or ((any_date or not row.headings) and self._is_named_copy(row, piece))
        ]

    def _is_dated_copy(self, text: str, row: Row, piece: Piece) -> bool:
        # A question, or its subject in brackets, is shown in the note of whoever answered it.
        anyones = row.speaker is None or text[piece.start] in "(["
        found = (wording for title in row.headings for wording in self._holding(title, piece))
        return any(anyones or wording.asks or wording.name == row.speaker for wording in found)

    def _is_named_copy(self, row: Row, piece: Piece) -> bool:
        return _name_suffices(row, piece) and any(
            wording.name == row.speaker and (not row.headings or piece.terms in wording.pieces)
            for wording in self._holding("", piece)
        )

    def _holding(self, title: str, piece: Piece) -> Iterator[_Wording]:
        by_term = self._by_term[title]
        for saying in self._unread.pop(title, []):
            for wording in _wordings(saying):
                for term in wording.terms:
                    by_term[term].append(wording)
        for wording in min((by_term.get(term, []) for term in piece.terms), key=len):
            if piece.terms in wording.pieces if piece.is_opening else piece.terms <= wording.terms:
                yield wording


def _wordings(saying: Saying) -> Iterator[_Wording]:
    """The terms of each passage of a saying.

    Passages are kept apart because a whole long document would hold the terms of almost any sentence. The speaker's
    name counts as a term, because a summary of the saying includes it.
    """
    name, parts = saying.name, passages(saying.text)
    named = frozenset(terms(name or ""))
    for part in parts:
        pieces = {piece.terms for piece in pieces_of(part)}
        yield _Wording(name, named.union(*pieces), pieces, any(mark in part for mark in "?？؟"))
    # A passage may end in the middle of a sentence.
    for piece in pieces_of(saying.text) if len(parts) > 1 else ():
        yield _Wording(name, piece.terms, {piece.terms}, False)


def _name_suffices(row: Row, piece: Piece) -> bool:
    """Whether a piece can be a copy without a matching date.

    Two of three things must hold: the row names a speaker, the row has no date, and the piece has several terms.
    """
    return (row.speaker is not None) + (not row.headings) + (len(piece.terms) >= _DISTINCTIVE_TERMS) >= 2


def keys_of_saying(saying: Saying) -> Iterator[str]:
    """The keys from which an erased saying's tombstones are made.

    The words themselves are erased, so a later piece is recognised only if it has exactly the same terms.
    """
    title, name = heading(saying.time, saying.period) if saying.period else UP_TO, saying.name
    places = {(title, name), (title, None), ("", name)}
    return (_key(*place, piece) for piece in pieces_of(saying.text) for place in places)


def keys_of_piece(row: Row, piece: Piece) -> set[str]:
    titles = row.headings | {""} if _name_suffices(row, piece) else row.headings
    return {_key(title, row.speaker, piece) for title in titles}


def _key(title: str, name: str | None, piece: Piece) -> str:
    return "\0".join((title, name or "", *sorted(piece.terms)))
