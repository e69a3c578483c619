"""Reading a context that an app has sent back in an event, and cutting pieces out of it.

The context may be as it was rendered, quoted, escaped in a JSON string, or on one line. Every position here is one in
the event's own text, so what is not cut keeps its form.
"""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from itertools import groupby, islice, pairwise
from typing import NamedTuple

from memfold_engine.prompt.rendering import HEADING, MONTHS, REMARK, UP_TO
from memfold_engine.text.words import terms, words

Terms = frozenset[str]
Span = tuple[int, int]

_DATE = rf"(?:Week of |{UP_TO} )?(?:(?<!\d)\d{{1,2}} )?(?:{'|'.join(MONTHS)}) \d{{4}}"
_NAME = r"(?![{\[\"'])(?:[^:\n\\]|\\{1,8}[ux\"]){1,256}"
_MARKER = re.compile(rf"- |({_NAME}): ")
_ESCAPED_BREAK = r"(?:\\{1,8}r)?(\\{1,8})n"
# The second line of a note starts with a gutter, and belongs to the same row.
_ROW_BREAK = re.compile(rf"\r?\n(?![> \t]*\| )|{_ESCAPED_BREAK}(?![> ]*\| )(?=[> ]*(?:- |{_DATE}|{_NAME}: ))")
_INDENT = re.compile(r"[> \t]*")
_CLOSING_DATE = re.compile(rf"(?:[\"'>]|: |\\n)({_DATE})\s*$")
_INLINE_DATE = re.compile(rf"({_DATE})[ |;]+(?=- |([^\W\d]\w*(?:,? \w+){{0,3}}): )")
_YEAR = re.compile(rf"(?:{'|'.join(MONTHS)}) \d{{4}}")
_QUOTE = re.compile(r'\\{0,8}"')
_END_OF_STRING = re.compile(r'(\\{0,8})"(?=\s*(?:[}\]]|,\s*(?:\\*"|$)|$))')
# A remark that a context adds to a statement belongs to no piece, and is cut with the piece before it.
_REMARK = re.compile(rf" ?{REMARK}")
_PIECE_BREAK = re.compile(
    rf" ?{REMARK} ?|"
    r"(?<=[.!?;:…؟।)\]`”」\u0e01-\u0e4e])\s+|(?<=[。！？])|(?<=\\u(?:3002|ff01|ff1f|2026|201d|061f|0964))|"
    rf"\r?\n|{_ESCAPED_BREAK}|\\{{0,8}}\"|'(?=[,:}}\]])|(?<=[{{\[ ])'|\|| - "
)
_ESCAPE = re.compile(r"\\{1,8}(?:u([0-9a-fA-F]{4})|x([0-9a-f]{2})|([nrt])|(?=[\"'/]))")
_BEFORE_A_CAPITAL = re.compile(r" (?=[A-Z<\[#])")
_LONGEST_UNCLOSED, _MOST_OPENINGS = 400, 2000


class Piece(NamedTuple):
    """A sentence, or as much of one as lies between quotation marks, brackets or colons."""

    start: int
    end: int
    terms: Terms
    is_opening: bool = False
    """True for the first words of a longer piece. On one line, a note without a stop runs into whatever follows it."""


@dataclass(eq=False)
class Row:
    """A heading, a note, or text of the app's own."""

    lead: int
    """Where the break before the row starts."""
    start: int
    end: int
    is_note: bool = False
    speaker: str | None = None
    """None where the row names nobody, and on one line, where a name cannot be told from another word."""
    headings: frozenset[str] = frozenset()
    """The dates that a note may stand under."""
    is_heading: bool = False
    pieces: list[Piece] = field(default_factory=list)


def unescaped(text: str) -> str:
    def character(found: re.Match[str]) -> str:
        code = found[1] or found[2]
        return chr(int(code, 16)) if code else {"n": "\n", None: ""}.get(found[3], " ")

    if "\\" not in text:
        return text
    return _ESCAPE.sub(character, text).encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def pieces_of(text: str, start: int = 0, end: int | None = None) -> Iterator[Piece]:
    end = len(text) if end is None else end
    breaks = [(start, start), *(found.span() for found in _PIECE_BREAK.finditer(text, start, end)), (end, end)]
    for (_, first), (last, _) in pairwise(breaks):
        if found := _terms(text[first:last]):
            yield Piece(first, last, found)


def _terms(raw: str) -> Terms:
    """The terms of a piece. One with only function words, such as "It is.", has those words as its single term."""
    text = unescaped(raw)
    return frozenset(terms(text) or filter(None, [" ".join(words(text))]))


def rows_of(text: str) -> list[Row]:
    """The text's rows, or none if it has no heading and so cannot hold a context."""
    if not (_YEAR.search(text) or HEADING.search(text)):
        return []
    rows: list[Row] = []
    headings: frozenset[str] = frozenset()
    has_heading, outer, outer_depth = False, headings, None
    for lead, start, end, depth in _lines(text):
        # A note may quote an earlier echo, whose rows are escaped more deeply and stand under that note's date too.
        nested = outer_depth is not None and depth > outer_depth
        bare = text[start:end].rstrip()
        if HEADING.fullmatch(bare):
            headings, has_heading = frozenset([_title(bare)] if _YEAR.search(bare) else []), True
            rows.append(Row(lead, start, end, is_heading=True))
        elif bare:
            row = _row(text, lead, start, end, headings)
            if nested and row.is_note:
                row.speaker, row.headings = None, headings | outer
            elif row.is_note and headings:
                outer, outer_depth = headings, depth
            found, dates = _with_dates(text, row)
            rows += found
            has_heading = has_heading or bool(dates)
            # A row that ends in a date may be a note and no heading, so the date before it still holds.
            headings = frozenset(dates) | (outer if dates else headings) if row.is_note else frozenset(dates)
    for row in rows if has_heading else []:
        row.pieces = [] if row.is_heading else [*row.pieces, *pieces_of(text, row.start, row.end)]
    return rows if has_heading else []


def _title(heading: str) -> str:
    """The date over the summaries moves with every new item, so all such headings count as one."""
    return UP_TO if heading.startswith(UP_TO) else heading


def _lines(text: str) -> Iterator[tuple[int, int, int, int]]:
    """Where each line's break, text and end are, and how many backslashes escape the break.

    A line inside a JSON string ends with that string at the latest.
    """
    breaks = [(found.start(), found.end(), len(found[1] or "")) for found in _ROW_BREAK.finditer(text)]
    for (lead, after, depth), (end, _, _) in pairwise([(0, 0, 0), *breaks, (len(text), 0, 0)]):
        indent = _INDENT.match(text, after, end)
        start = indent.end() if indent else after
        closing = next((q.start() for q in _END_OF_STRING.finditer(text, start, end) if len(q[1]) < depth), end)
        yield lead, start, closing, depth
        if closing < end:
            yield closing, closing, end, 0


def _row(text: str, lead: int, start: int, end: int, headings: frozenset[str]) -> Row:
    if marker := _MARKER.match(text, start, end):
        return Row(lead, marker.end(), end, True, marker[1] and unescaped(marker[1]), headings)
    return Row(lead, start, end)


def _with_dates(text: str, row: Row) -> tuple[list[Row], set[str]]:
    """Cut the row at the headings within it. Also return the last of them, which may date the next rows."""
    if closing := _CLOSING_DATE.search(text, row.start, row.end):
        if row.is_note:
            return [row], {_title(closing[1])}
        start, end = closing.span(1)
        return [Row(row.lead, row.start, start), Row(start, start, end, is_heading=True)], {_title(closing[1])}
    start = row.start
    # "2 March 2025 Ana: " has the form of a speaker's marker.
    if row.speaker and _YEAR.search(row.speaker):
        start = row.lead
    dates = list(_INLINE_DATE.finditer(text, start, row.end))
    if not dates:
        return [row], set()
    first = min(row.start, dates[0].start())
    rows = [Row(row.lead, first, dates[0].start(), row.is_note and first == row.start, row.speaker, row.headings)]
    names = "".join(f"{re.escape(name)}|" for name in {date[2] for date in dates[:20] if date[2]})
    markers = re.compile(rf" (?:-|(?:{names}user|assistant|system|tool|[A-Z]\w*|(?<=\. )\w+, \w+(?: \w+)?):) ")
    for date, end in zip(dates, [*(date.start() for date in dates[1:]), row.end], strict=True):
        rows.append(Row(date.start(), *date.span(1), is_heading=True))
        found = [marker.span() for marker in markers.finditer(text, date.end(1), end)] or [(date.end(1), date.end())]
        for (lead, after), (last, _) in pairwise([*found, (end, end)]):
            rows.append(Row(lead, after, last, True, None, row.headings | {_title(date[1])}))
    rows[-1].pieces = list(islice(_openings(text, rows[-1]), _MOST_OPENINGS))
    return rows, {_title(dates[-1][1])}


def _openings(text: str, row: Row) -> Iterator[Piece]:
    for piece in pieces_of(text, row.start, row.end):
        for gap in _BEFORE_A_CAPITAL.finditer(text, piece.start, min(piece.end, piece.start + _LONGEST_UNCLOSED)):
            if found := _terms(text[piece.start : gap.start()]):
                yield Piece(piece.start, gap.start(), found, is_opening=True)


def without(text: str, rows: list[Row], copies: Collection[Piece]) -> str:
    """The text less these pieces, and less the markers and headings under which nothing is left."""
    spans: list[Span] = []
    emptied: set[Row] = set()
    gone = set(copies) | _told_again(text, rows, copies)
    for row in rows:
        cuts = list(_cuts(text, row, gone))
        if cuts and row.is_note and not text[row.start : cuts[0][0]].strip() and cuts[0][1] >= row.end:
            emptied.add(row)
            cuts = [(row.lead, row.end)]
        spans += cuts
    for at, row in enumerate(rows):
        following = at + 1
        while row.is_heading and following < len(rows) and rows[following] in emptied:
            following += 1
        if following > at + 1 and not (following < len(rows) and rows[following].is_note):
            spans.append((row.lead, row.end))
    kept = pairwise([(0, 0), *sorted(spans), (len(text), len(text))])
    return "".join(text[start:end] for (_, start), (end, _) in kept).strip()


def _told_again(text: str, rows: list[Row], copies: Collection[Piece]) -> set[Piece]:
    """Find further copies in an echoed API reply, whose fields repeat each note and its topic's label."""
    cut = {piece.terms for piece in copies}
    every_term = frozenset().union(*cut)
    return {
        piece
        for row in rows
        if not row.is_note and '"' in text[row.start : row.end]
        for piece in row.pieces
        if piece.terms in cut
        or (
            piece.terms & every_term and text[max(0, piece.start - 20) : piece.start].rstrip('\\": ').endswith('"topic')
        )
    }


def _cuts(text: str, row: Row, gone: set[Piece]) -> Iterator[Span]:
    """The spans to cut from a row. A subject in brackets is cut together with the piece that it introduces."""
    openings = {piece.start: piece for piece in row.pieces if piece.is_opening and piece in gone}
    whole = [piece for piece in row.pieces if not piece.is_opening]
    starts = {piece.start for piece in whole if piece in gone} | openings.keys()

    def goes(piece: Piece) -> bool:
        return piece in gone or (piece.end + 1 in starts and text[piece.start] + text[piece.end - 1] in ("()", "[]"))

    for going, group in groupby(whole, goes):
        run = list(group)
        if going:
            yield _widened(text, run[0].start, run[-1].end, row)
        else:
            yield from (_widened(text, p.start, openings[p.start].end, row) for p in run if p.start in openings)


def _widened(text: str, start: int, end: int, row: Row) -> Span:
    """Widen a span to include the matching quotation mark, and the remark and spaces after it."""
    if text.count('"', start, end) % 2:
        if closing := _QUOTE.match(text, end, row.end):
            end = closing.end() + text.startswith(".", closing.end(), row.end)
        elif text.endswith('"', row.start, start):
            start = row.start + len(text[row.start : start - 1].rstrip("\\"))
    if remark := _REMARK.match(text, end, row.end):
        end = remark.end()
    while text.startswith((" ", "\r"), end, row.end):
        end += 1
    return start, end
