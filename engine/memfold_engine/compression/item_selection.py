"""Choosing the items of topic summaries. They are taken by the LLM's ranks, from the same budget as the extracts."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from statistics import median

from memfold_engine.compression.items import Item
from memfold_engine.compression.selection import Selection
from memfold_engine.prompt.packing import entry_tokens
from memfold_engine.prompt.rendering import openings
from memfold_engine.text.claims import claim_of
from memfold_engine.values import Count, Entry, Opening

# The share of a few passages is less than one line, so a telling one is given room for a line or two.
_TWO_LINES_TOKENS, _MOST_FOR_TWO_LINES = 60, 0.4


def room_for_extracts(telling: Mapping[int, float], summarised: Collection[int], room: int) -> float:
    """The part of `room` that is due to the passages that no item stands for, by how much they have to tell."""
    rest = [own for key, own in telling.items() if key not in summarised]
    share = room * sum(rest) / (sum(telling.values()) or 1)
    if rest and max(rest) >= median(telling.values()):
        return max(share, min(_TWO_LINES_TOKENS, _MOST_FOR_TWO_LINES * room))
    return share


class ItemSelection:
    def __init__(self, selection: Selection, count: Count) -> None:
        self.ranks: dict[Entry, float] = {}
        """The places of the items that were taken, among the candidates that were taken."""
        self._selection, self._count = selection, count
        self._open: set[Opening] = set()

    def take_all(self, items: Iterable[Item], limit: float, told: Collection[int], first: int) -> None:
        """Take the items that fit, and spread their ranks among those of the candidates from place `first` on.

        `told` has the seqs of the events that are there in their own words, which an item would only repeat.
        """
        before = len(self.ranks)
        for item in items:
            if any(source.seq not in told for source in item.sources):
                self._take([one for one in (item, *item.successors) if one.entry not in self.ranks], limit)
        new, span = list(self.ranks)[before:], len(self._selection.taken) - first
        self.ranks |= {entry: first - 0.25 + (span + 0.2) * at / len(new) for at, entry in enumerate(new)}

    def _take(self, group: Sequence[Item], limit: float) -> None:
        selection = self._selection
        opened = {opening for item in group for opening in openings(item.entry)} - self._open
        price = sum(entry_tokens(item.entry, self._count) for item in group)
        price += sum(self._count(opening.text) for opening in opened)
        changes = [change for item in group for change in item.changes]
        if selection.spent + price > limit or not all(
            selection.has(change) or selection.take(change, limit - price) for change in changes
        ):
            return
        selection.spent += price
        self._open |= opened
        for item in group:
            self.ranks[item.entry] = 0
            selection.discount(item.sources, claim_of(item.entry.note.text).terms)
