"""Filling a budget. Sums of lines are only estimates, so the rendered text is counted again at the end."""

from collections.abc import Callable, Iterable, Sequence

from memfold_engine.prompt.rendering import line, render, rendered
from memfold_engine.values import Count, Entry


class Prompt:
    """Entries, most important first, that fit a budget together with their headings."""

    def __init__(self, budget: int, count: Count) -> None:
        self.budget = budget
        self.entries: list[Entry] = []
        self.spent = 0
        self._count = count
        self._headings: set[str] = set()

    def add(self, entry: Entry, limit: int | None = None) -> bool:
        """Take the entry if the total then stays within `limit`, which defaults to the budget."""
        _, title, text = rendered(entry)
        entry.tokens = entry.tokens or self._count(text + "\n")
        price = entry.tokens + (0 if title in self._headings else self._count(title + "\n"))
        # Each line is counted with a line break, but the last line has none. That leaves one token spare.
        if self.spent + price > (self.budget if limit is None else min(limit, self.budget)) + 1:
            return False
        self.spent += price
        self._headings.add(title)
        self.entries.append(entry)
        return True

    def add_all(self, entries: Iterable[Entry], limit: int | None = None) -> list[Entry]:
        """Take each entry that fits, and return the others."""
        return [entry for entry in entries if not self.add(entry, limit)]

    def finish(self) -> tuple[str, int]:
        self.entries, text, tokens = trim(self.entries, self.budget, self._count)
        return text, tokens


def line_tokens(speaker: str | None, text: str, count: Count) -> int:
    return count(line(speaker, text) + "\n")


def trim(
    entries: Sequence[Entry], budget: int, count: Count, write: Callable[[Sequence[Entry]], str] = render
) -> tuple[list[Entry], str, int]:
    """Drop entries from the end until their text fits. Returns those that stay, the text and its tokens."""
    kept = list(entries)
    while (tokens := count(text := write(kept))) > budget:
        excess = tokens - budget
        while kept and excess > 0:
            note = kept.pop().note
            excess -= line_tokens(note.speaker, note.text, count)
    return kept, text, tokens
