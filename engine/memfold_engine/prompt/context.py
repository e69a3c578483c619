"""What goes into a context when not everything fits."""

from collections.abc import Sequence

from memfold_engine.prompt.packing import Prompt
from memfold_engine.values import Count, Entry

# However much has arrived since the version, the version keeps the rest of the budget.
_SHARE_FOR_EVENTS, _SHARE_WITH_URGENT = 1 / 3, 1 / 2
# So that a small context is not all rules.
_SHARE_FOR_RULES = 0.6


def pack_context(
    notes: Sequence[Entry], events: Sequence[Entry], urgent: Sequence[Entry], budget: int, count: Count
) -> Prompt:
    """`notes` are the version's, most important first. `events` are those since, newest first, and include `urgent`."""
    prompt = Prompt(budget, count, (*notes, *events))
    for entry in (entry for entry in (*events, *notes) if entry.note.pinned):
        # The app asked for a pin, so it comes even if what it needs has no room.
        if not prompt.add(entry):
            prompt.add_together([entry])

    def share(part: float) -> int:
        return prompt.spent + round((budget - prompt.spent) * part)

    prompt.add_all((entry for entry in notes if entry.note.part == "standing"), share(_SHARE_FOR_RULES))
    newest, with_urgent = share(_SHARE_FOR_EVENTS), share(_SHARE_WITH_URGENT)
    prompt.add_all(urgent, newest)
    prompt.add_all(events, max(newest, min(with_urgent, share(_SHARE_FOR_EVENTS))))
    prompt.add_all(entry for entry in notes if entry.note.part != "standing")
    prompt.add_all((*notes, *events))
    prompt.add_the_rest((*notes, *events))
    return prompt
