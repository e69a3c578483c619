"""Levels: when date headings would eat the budget, old days share one for their week or month."""

from collections import Counter
from collections.abc import Sequence
from datetime import date, datetime

from memfold_engine.compression.candidates import Candidate
from memfold_engine.prompt.rendering import first_day
from memfold_schemas.notes import Period

# A heading costs about seven tokens, so this keeps them to a sixth of the budget.
_TOKENS_PER_HEADING = 42
_PERIODS: tuple[Period, ...] = ("day", "week", "month")


def set_periods(candidates: Sequence[Candidate], budget: int) -> None:
    days = sorted({c.passage.time.date(): c.passage.time for c in candidates}.values(), key=datetime.date, reverse=True)
    periods = _periods(days, budget // _TOKENS_PER_HEADING)
    for candidate in candidates:
        period = periods.get(candidate.passage.time.date())
        # "Yesterday" needs its own day above it.
        if period and not (
            candidate.language.relative_time.search(candidate.said)
            or candidate.passage.pinned
            or candidate.form == "block"
        ):
            candidate.period, candidate.rolled_up = period, True
        if candidate.kind == "summary":
            candidate.period = max(candidate.period, _span(candidate), key=_PERIODS.index)


def _span(summary: Candidate) -> Period:
    """The shortest period that holds all its sources. The checks refuse one that spans months."""
    times = [passage.time for passage in summary.supports]
    return next((period for period in _PERIODS if len({first_day(time, period) for time in times}) == 1), "month")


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
    shared = {time for time, period in chosen.items() if sharing[period, first_day(time, period)] > 1}
    return {time.date(): period if time in shared else "day" for time, period in chosen.items()}
