"""Choosing what goes into a context when not everything fits."""

from collections.abc import Sequence

from memfold_engine.prompt.packing import Prompt
from memfold_engine.values import Count, Entry

# New events take at most this share at first, so that a flood of them cannot push out the version's notes.
_SHARE_FOR_EVENTS = 1 / 3


def pack_context(notes: Sequence[Entry], events: Sequence[Entry], budget: int, count: Count) -> Prompt:
    """`notes` are the version's, most important first; `events` are those since, newest first."""
    prompt = Prompt(budget, count)
    prompt.add_all(entry for entry in (*events, *notes) if entry.note.pinned)
    share = prompt.spent + round((budget - prompt.spent) * _SHARE_FOR_EVENTS)
    older = prompt.add_all((entry for entry in events if not entry.note.pinned), limit=share)
    prompt.add_all(entry for entry in notes if not entry.note.pinned)
    prompt.add_all(older)
    return prompt
