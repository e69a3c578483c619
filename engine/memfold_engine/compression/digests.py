"""Levels: when date headings would eat the budget, old days share one for their week or month."""

from collections import Counter
from collections.abc import Sequence
from datetime import date, datetime

from memfold_engine.compression.candidates import Candidate
from memfold_engine.compression.salience import WHEN
from memfold_engine.recall.rendering import first_day
from memfold_schemas.notes import Period

# A heading costs about seven tokens, so this keeps them to a sixth of the budget.
_TOKENS_PER_HEADING = 42


def set_periods(candidates: Sequence[Candidate], budget: int) -> None:
    days = sorted({c.passage.time.date(): c.passage.time for c in candidates}.values(), key=datetime.date, reverse=True)
    periods = _periods(days, budget // _TOKENS_PER_HEADING)
    for candidate in candidates:
        # "Yesterday" needs its own day above it.
        if not (WHEN.search(candidate.said) or candidate.passage.pinned or candidate.form == "block"):
            candidate.period = periods.get(candidate.passage.time.date(), "day")


def _periods(newest_first: list[datetime], headings: int) -> dict[date, Period]:
    if len(newest_first) <= headings:
        return {}
    old = newest_first[headings // 2 :]
    weeks = sorted({first_day(time, "week") for time in old}, reverse=True)
    room = headings - headings // 2
    kept_weeks = set(weeks if len(weeks) <= room else weeks[: room // 2])
    chosen: dict[datetime, Period] = {
        time: "week" if first_day(time, "week") in kept_weeks else "month" for time in old
    }
    sharing = Counter((period, first_day(time, period)) for time, period in chosen.items())
    return {time.date(): period for time, period in chosen.items() if sharing[period, first_day(time, period)] > 1}
