"""Apps sometimes send memfold's own context back as an event. Left in, it would fill the memory with copies."""

from collections.abc import Container, Iterator

from memfold_engine.recall.rendering import GUTTER, HEADING


def may_echo(text: str) -> bool:
    return "\n" in text and HEADING.search(text) is not None


def without_echo(text: str, known_lines: Container[str]) -> str | None:
    """The text less the lines that the memory already renders, or None if it has none of them."""
    rows = text.replace(GUTTER, "\0").split("\n")
    fresh = [row for row in rows if row.replace("\0", GUTTER) not in known_lines]
    if len(fresh) == len(rows):
        return None
    return "\n".join(_without_empty_headings(fresh)).replace("\0", GUTTER).strip()


def _without_empty_headings(rows: list[str]) -> Iterator[str]:
    for row, following in zip(rows, [*rows[1:], ""], strict=False):
        if not HEADING.match(row) or (following.strip() and not HEADING.match(following)):
            yield row
