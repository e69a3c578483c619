"""The two parts of the memory in a chat request.

The start holds the version's notes, and is the same on every turn so that a provider can cache it. The ending holds
what changes: the events since the version, and what was recalled for this turn.
"""

from collections.abc import Iterable, Sequence, Set
from typing import NamedTuple

from memfold_engine.prompt.messages import TEMPLATE_TOKENS, memory_text, recalled_messages, tokens_of, wrapping_tokens
from memfold_engine.prompt.packing import Needs, Prompt, trim
from memfold_engine.prompt.repeats import Told, is_within
from memfold_engine.values import Count, Entry

_MEMORY_SHARE, _START_SHARE, _SMALL_ENDING_SHARE = 0.75, 0.55, 0.4
_SMALLEST_ENDING = 350


class Offer(NamedTuple):
    """The entries that a request can draw on."""

    stored: Sequence[Entry] = ()
    """The version's notes, most important first. They do not depend on the events since, unless those remove one."""
    notes: Sequence[Entry] = ()
    """The same notes in the same order, each with what it needs of the events since."""
    events: Sequence[Entry] = ()
    """The events since the version, newest first."""
    urgent: Sequence[Entry] = ()
    """The rules among those events, then the events that may change a note."""
    wishes: Set[Entry] = frozenset()


def room_for(memory: int) -> int:
    """The room of which the start and the ending together take at most `memory` tokens."""
    return int(memory / _MEMORY_SHARE)


def start_tokens(room: int) -> int:
    """The start's fixed share of the room that the app's instructions leave."""
    return int(min(_START_SHARE * room, _MEMORY_SHARE * room - min(_SMALL_ENDING_SHARE * room, _SMALLEST_ENDING)))


def reserved_tokens(room: int, start: int) -> int:
    """The most that the ending takes before the earlier turns have their room."""
    return int(_MEMORY_SHARE * room) - start


def ending_tokens(room: int, start: int) -> int:
    """The ending is paid for in full on every turn. So it is small, unless the start holds little of the memory."""
    return max(_SMALLEST_ENDING, start // 4, int(_MEMORY_SHARE * room) - 3 * start)


def pack_start(offer: Offer, live: Set[str], budget: int, count: Count) -> list[Entry]:
    """`live` are the version's events that the request may hold as turns. Their notes are left to the ending."""
    offered = [entry for entry in offer.stored if entry.note.part == "standing" or not is_within(entry, live)]
    prompt = Prompt(budget - wrapping_tokens(not offer.wishes.isdisjoint(offered), count), count, offered)
    for entry in offered:
        if entry.note.pinned and not prompt.add(entry):
            prompt.add_together([entry])
    prompt.add_all(entry for entry in offered if entry.note.part == "standing")
    prompt.add_all(offered)
    return trim(prompt.entries, budget, count, lambda kept: memory_text(kept, offer.wishes))[0]


class Ending:
    """Collects the ending's entries. Each comes with what it needs, less what the request already says."""

    def __init__(self, offer: Offer, start: Sequence[Entry], shown: Set[str], count: Count) -> None:
        self._offer, self._start, self._count = offer, start, count
        self._tied = dict(zip(offer.stored, offer.notes, strict=True))
        self._needs = Needs((*offer.notes, *offer.events))
        self._shown, self._told = shown, Told(shown)
        self._told.add(start)
        self._present = {self._tied[entry] for entry in start}
        self._origins: dict[Entry, Entry] = {}
        self._wishes: set[Entry] = set()
        self._prompt = Prompt(0, count)
        self._overhead = tokens_of(recalled_messages(" ")[1:], count) + TEMPLATE_TOKENS

    def add_essentials(self, unanswered: Sequence[Entry], budget: int) -> None:
        """Add the pins, the rules, and what corrects a note of the start."""
        offer = self._offer
        owed = [need for entry in self._start for need in self._needs.of(self._tied[entry])]
        standing = [entry for entry in (*offer.events, *offer.notes) if entry.note.pinned]
        standing += [entry for entry in (*offer.urgent, *offer.notes) if entry in offer.wishes]
        self.add((*unanswered, *standing, *owed), budget)

    def add_recalled(self, hits: Sequence[Entry], budget: int) -> None:
        self.add(hits, budget, Needs(hits))

    def add(self, entries: Iterable[Entry], budget: int, needs: Needs | None = None) -> None:
        """Add each entry that keeps the ending's two messages within the budget."""
        wrapping = [self._overhead + wrapping_tokens(has_wishes, self._count) for has_wishes in (False, True)]
        for entry in entries:
            group = (needs or self._needs).missing(entry, self._is_present)
            untold = {new: one for one in group if (new := self._told.untold(one))}
            wishes = {new for new, one in untold.items() if one in self._offer.wishes}
            self._prompt.budget = budget - wrapping[bool(wishes or self._wishes)]
            if self._prompt.add_together(list(untold)):
                self._present.update(group)
                self._told.add(untold)
                self._origins |= untold
                self._wishes |= wishes
            elif entry.note.pinned and len(group) > 1:
                self.add([entry], budget, Needs())

    def finish(self, budget: int) -> tuple[str, list[Entry]]:
        """Return the ending's text, and the start less any note whose correction found no room."""
        room = max(0, budget - self._overhead)
        kept, text, _ = trim(self._prompt.entries, room, self._count, lambda kept: memory_text(kept, self._wishes))
        self._present -= {self._origins[entry] for entry in self._origins.keys() - set(kept)}
        start = list(self._start)
        while stale := set(filter(self._lacks_a_need, start)):
            self._present -= {self._tied[entry] for entry in stale}
            start = [entry for entry in start if entry not in stale]
        return text, start

    def _lacks_a_need(self, entry: Entry) -> bool:
        return not entry.note.pinned and not all(map(self._is_present, self._needs.of(self._tied[entry])))

    def _is_present(self, entry: Entry) -> bool:
        return entry in self._present or is_within(entry, self._shown)
