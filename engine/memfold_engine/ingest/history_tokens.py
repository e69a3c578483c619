"""The tokens that a history would take word for word, counted as a version's are: with a heading for each day."""

from collections.abc import Sequence
from datetime import date

import sqlalchemy as sa

from memfold_engine.prompt.rendering import heading
from memfold_engine.storage import days, events
from memfold_engine.storage.events import Erased
from memfold_engine.storage.versions import StoredVersion
from memfold_engine.values import Count


def source_tokens(
    connection: sa.Connection, user_id: int, parent: StoredVersion | None, through: int, count: Count
) -> int:
    """Count the history's tokens up to seq `through`, by adding the newer events to the parent version's figure."""
    before, after = (parent.summary.source_tokens, parent.through_seq) if parent else (0, 0)
    headings = sum(count(heading(time) + "\n") for time in days.begun(connection, user_id, after, through))
    return before + headings + events.tokens_between(connection, user_id, after, through)


def deduct(
    connection: sa.Connection, user_id: int, stored: Sequence[StoredVersion], erased: Sequence[Erased], count: Count
) -> None:
    """Take events that have just been deleted out of these versions' figures."""
    remaining = days.first_seqs(connection, user_id, [event.time for event in erased])
    first: dict[date, Erased] = {event.time.date(): event for event in sorted(erased, reverse=True) if event.tokens}
    headings = {day: count(heading(event.time) + "\n") for day, event in first.items()}
    for version in stored:
        through = version.through_seq
        gone = [event.tokens for event in erased if event.seq <= through]
        emptied = [day for day, event in first.items() if event.seq <= through < remaining.get(day, through + 1)]
        version.summary.events -= len(gone)
        version.summary.source_tokens -= sum(gone) + sum(headings[day] for day in emptied)
