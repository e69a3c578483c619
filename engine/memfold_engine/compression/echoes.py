"""Apps sometimes send memfold's own context back as an event. Left in, it would fill the memory with copies."""

from collections.abc import Iterator, Set

from memfold_engine.recall.rendering import GUTTER, HEADING


def may_echo(text: str) -> bool:
    return "\n" in text and any(HEADING.match(_bare(row)) for row in text.splitlines())


def lines_of(text: str) -> set[str]:
    """Each line that the text might be echoing."""
    return {line for row in _rows(text) for line in _readings(row)}


def without_echo(text: str, known_lines: Set[str]) -> str | None:
    """The text less the lines that the memory already renders, or None if it has none of them."""
    rows = _rows(text)
    fresh = [row for row in rows if known_lines.isdisjoint(_readings(row))]
    if len(fresh) == len(rows):
        return None
    return "\n".join(_without_empty_headings(fresh)).replace("\0", GUTTER).strip()


def _rows(text: str) -> list[str]:
    """A note of several lines is one row, with NUL, which no stored text holds, for its gutters."""
    return text.replace("\r\n", "\n").replace(GUTTER, "\0").split("\n")


def _readings(row: str) -> list[str]:
    return [reading.replace("\0", GUTTER) for reading in (row, _bare(row))]


def _bare(row: str) -> str:
    """Without the indent or quotation marker that a prompt's template may add."""
    return row.lstrip("> \t").rstrip()


def _without_empty_headings(rows: list[str]) -> Iterator[str]:
    for row, following in zip(rows, [*rows[1:], ""], strict=False):
        if not HEADING.match(_bare(row)) or (_bare(following) and not HEADING.match(_bare(following))):
            yield row
