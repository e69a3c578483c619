"""Levels: when date headings would eat the budget, old days share one for their week or month."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from datetime import date, datetime

from memfold_engine.compression.candidates import Candidate
from memfold_engine.prompt.rendering import first_day
from memfold_engine.text.language import NO_CUE
from memfold_engine.values import Passage
from memfold_schemas.notes import Period

# A heading costs about seven tokens, so this keeps them to a sixth of the budget.
_TOKENS_PER_HEADING = 42
_PERIODS: tuple[Period, ...] = ("day", "week", "month")


def set_periods(candidates: Sequence[Candidate], budget: int) -> None:
    days = sorted({c.passage.time.date(): c.passage.time for c in candidates}.values(), key=datetime.date, reverse=True)
    periods = _periods(days, budget // _TOKENS_PER_HEADING)
    dated = {candidate.passage for candidate in candidates if _needs_its_day(candidate)} if periods else set()
    _keep_ties_under_one_heading(candidates, dated)
    for candidate in candidates:
        period = periods.get(candidate.passage.time.date())
        if period and candidate.passage not in dated:
            candidate.period = period


def _needs_its_day(candidate: Candidate) -> bool:
    """ "Yesterday" needs its own day above it, and so does any text in a language whose word for it is not known."""
    relative = candidate.language.relative_time
    return relative is NO_CUE or relative.search(candidate.said) or candidate.passage.pinned


def _keep_ties_under_one_heading(candidates: Sequence[Candidate], dated: set[Passage]) -> None:
    """A month's notes are shown before its days' notes, which could part two tied statements or put a change first."""
    tied: dict[Passage, list[Passage]] = defaultdict(list)
    for candidate in candidates if dated else ():
        for other in candidate.needs:
            if first_day(other.passage.time, "month") == first_day(candidate.passage.time, "month"):
                tied[candidate.passage].append(other.passage)
                tied[other.passage].append(candidate.passage)
    waiting = list(dated)
    for passage in waiting:
        waiting += [other for other in dict.fromkeys(tied[passage]) if other not in dated]
        dated.update(tied[passage])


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
