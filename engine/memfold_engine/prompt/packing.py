"""Filling a budget with notes. A note comes with the notes that it needs, or does not come.

A budget is a guarantee, so the last step always counts the rendered text.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from itertools import filterfalse, islice

from memfold_engine.prompt.rendering import line, openings, render, rendered
from memfold_engine.values import Count, Entry, Opening, seq_of

_HEADING_TOKENS, _LAST_ENTRIES = 12, 4


class Needs:
    """Finds, among some entries, those that an entry needs. A need that none of them meets is passed over."""

    def __init__(self, entries: Iterable[Entry] = ()) -> None:
        self._by_key: dict[int, list[Entry]] = defaultdict(list)
        self._entries = list(entries)
        for entry in self._entries:
            self._by_key[entry.key].append(entry)

    @cached_property
    def _whole(self) -> dict[int, list[Entry]]:
        found = defaultdict(list)
        for entry in self._entries:
            if entry.note.kind == "verbatim":
                found[seq_of(entry.key)].append(entry)
        return found

    def of(self, entry: Entry) -> list[Entry]:
        found = (self._by_key.get(key) or self._whole.get(seq_of(key), []) for key in entry.needs)
        return [other for own in found for other in own]

    def missing(self, entry: Entry, present: Callable[[Entry], bool]) -> list[Entry]:
        """The entry and all that it needs, less those that are present."""
        group = [] if present(entry) else [entry]
        seen = set(group)
        for member in group:
            for other in self.of(member):
                if other not in seen and not present(other):
                    seen.add(other)
                    group.append(other)
        return group


class Prompt:
    """Entries, most important first, that fit a budget together with their headings."""

    def __init__(self, budget: int, count: Count, offered: Sequence[Entry] = ()) -> None:
        """`offered` are the entries among which the needs of each are looked for."""
        self.budget = budget
        self.entries: list[Entry] = []
        self.spent = 0
        self._count = count
        self._offered = offered
        self._taken: set[Entry] = set()
        self._headings: set[Opening] = set()

    @cached_property
    def _needs(self) -> Needs:
        return Needs(self._offered)

    def add(self, entry: Entry, limit: int | None = None) -> bool:
        """Take the entry with what it needs if the total then stays within `limit`, which defaults to the budget."""
        if entry in self._taken:
            return True
        if entry.needs:
            return self.add_together(self._needs.missing(entry, self._taken.__contains__), limit)
        return self._take((entry,), entry_tokens(entry, self._count), openings(entry), limit)

    def add_together(self, group: Sequence[Entry], limit: int | None = None) -> bool:
        headings = frozenset().union(*map(openings, group))
        return self._take(group, sum(entry_tokens(entry, self._count) for entry in group), headings, limit)

    def _take(self, group: Sequence[Entry], price: int, headings: frozenset[Opening], limit: int | None) -> bool:
        if not headings <= self._headings:
            price += sum(self._count(opening.text) for opening in headings - self._headings)
        # The last line has no line break, which was counted with it.
        if self.spent + price > (self.budget if limit is None else min(limit, self.budget)) + 1 and group:
            return False
        self.spent += price
        self._headings |= headings
        self._taken.update(group)
        self.entries += group
        return True

    def add_all(self, entries: Iterable[Entry], limit: int | None = None) -> None:
        most = (self.budget if limit is None else min(limit, self.budget)) + 1
        for entry in filterfalse(self._taken.__contains__, entries):
            if entry.needs or not entry.tokens or not openings(entry) <= self._headings:
                self.add(entry, limit)
            elif self.spent + entry.tokens <= most:
                # Most of a version's notes cost only their own line.
                self.spent += entry.tokens
                self._taken.add(entry)
                self.entries.append(entry)

    def add_the_rest(self, entries: Iterable[Entry]) -> None:
        """Take all the others if their text fits. Parts that meet on one date share a heading that both paid for."""
        rest = [entry for entry in entries if entry not in self._taken]
        near = self.spent + sum(entry_tokens(entry, self._count) for entry in rest) <= self.budget + _HEADING_TOKENS
        if rest and near and self._count(render([*self.entries, *rest])) <= self.budget:
            self._taken.update(rest)
            self.entries += rest

    def finish(self) -> tuple[str, int]:
        self.entries, text, tokens = trim(self.entries, self.budget, self._count)
        return text, tokens


def entry_tokens(entry: Entry, count: Count) -> int:
    """The tokens of an entry without its openings. They are counted once, and kept in the entry."""
    if not entry.tokens:
        text = rendered(entry).line
        entry.tokens = count(f" {text};" if entry.note.item else f"{text}\n")
    return entry.tokens


def line_tokens(speaker: str | None, text: str, count: Count) -> int:
    return count(line(speaker, text) + "\n")


def in_order_of_need(entries: Sequence[Entry]) -> list[Entry]:
    """The same order of importance, but with each entry's needs moved up to just after it."""
    needs, ordered = Needs(entries), dict[Entry, None]()
    for entry in entries:
        ordered |= dict.fromkeys(needs.missing(entry, ordered.__contains__))
    return list(ordered)


def trim(
    entries: Sequence[Entry], budget: int, count: Count, write: Callable[[Sequence[Entry]], str] = render
) -> tuple[list[Entry], str, int]:
    """Drop entries from the end until their text fits. An entry takes with it those that need it.

    Returns the entries that stay, their text and its tokens.
    """
    kept = dict.fromkeys(entries)
    needed_by: dict[Entry, list[Entry]] | None = None
    while (tokens := count(text := write(list(kept)))) > budget and kept:
        needed_by = _needed_by(entries) if needed_by is None else needed_by
        excess = tokens - budget
        while kept and excess > 0:
            # For a few tokens, one of the last entries that nothing needs goes rather than a whole group.
            last = list(islice(reversed(kept), _LAST_ENTRIES))
            going = [next((one for one in last if not any(other in kept for other in needed_by[one])), last[0])]
            del kept[going[0]]
            for entry in going:
                excess -= entry_tokens(entry, count)
                for other in needed_by[entry]:
                    if other in kept:
                        del kept[other]
                        going.append(other)
    return list(kept), text, tokens


def _needed_by(entries: Sequence[Entry]) -> dict[Entry, list[Entry]]:
    needs, found = Needs(entries), defaultdict(list)
    for entry in entries:
        for other in needs.of(entry):
            found[other].append(entry)
    return found
