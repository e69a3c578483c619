"""Reads the date and time that open each WhatsApp message, which the phone writes in the way of its locale."""

import re
from dataclasses import dataclass
from datetime import UTC, date, datetime, time
from itertools import pairwise

from memfold.files.formats.people import visible
from memfold.files.turns import Place
from memfold_schemas.errors import InvalidInput

Numbers = tuple[int, int, int]
Order = tuple[int, int, int]
"""The positions of the year, the month and the day among a date's numbers."""

_DAY_FIRST, _MONTH_FIRST, _YEAR_FIRST = (2, 1, 0), (2, 0, 1), (0, 1, 2)
_FIRST_YEAR, _LAST_YEAR = 2009, 2059
_LONGEST = 80

_DATE = r"(?P<a>\d{1,4})(?P<separator>[-/.]) ?(?P<b>\d\d?)[-/.] ?(?P<c>\d{1,4})(?:\.| ?г\.)?"
_WORDS = r"[^\W\d_][^\d\[\]:,،–-]{0,17}?"
_CLOCK = (
    rf"(?:(?P<before>{_WORDS}) ?)?(?P<hour>\d\d?)(?:[:.]| h )(?P<minute>\d\d)(?:[:.](?P<second>\d\d))?"
    rf"(?: ?(?P<after>{_WORDS}))?"
)
_FORMS = [
    re.compile(rf"(?P<bracket>\[)?{first}[,،]? {second}(?(bracket)\](?: -)?|(?: [-–]|(?(second):|(?!))))(?: |$)")
    for first, second in ((_DATE, _CLOCK), (_CLOCK, _DATE))
]
_FILLERS = {"", "um", "uhr", "kl", "klo", "à", "às", "alas", "om", "at", "h", "น"}
# Each word for a part of the day gives the hour at which its twelve hours begin.
_PARTS_OF_THE_DAY = {
    word: start
    for start, words in {
        0: "am vorm morgens fm öö sa pg πμ ص 上午 凌晨 清晨 早上 午前 오전 damanhã damadrugada inthemorning",
        6: "mittags 中午 meiodia noon",
        12: "pm nachm abends em ös ch ptg μμ م 下午 傍晚 晚上 午後 오후 datarde intheafternoon intheevening",
        18: "nachts danoite atnight midnight",
    }.items()
    for word in words.split()
}


@dataclass(frozen=True, slots=True)
class Stamp:
    numbers: Numbers
    clock: Numbers
    part_of_day: str
    separator: str
    style: tuple[bool, ...]
    """What all the stamps of one export have in common."""

    @property
    def bracketed(self) -> bool:
        return self.style[0]

    def time(self, order: Order) -> datetime:
        hour, minute, second = self.clock
        if self.part_of_day:
            if (start := _PARTS_OF_THE_DAY.get(self.part_of_day)) is None:
                raise InvalidInput("time: its word for the part of the day is not known; export with a 24-hour clock")
            hour = (start + (hour - start) % 12) % 24 if hour <= 12 else hour
        if not (day := _date(self.numbers, order)) or hour > 23 or minute > 59 or second > 59:
            raise InvalidInput("time: is not a time of day")
        return datetime.combine(day, time(hour, minute, second), UTC)


def split(line: str) -> tuple[Stamp, str] | None:
    """Return the stamp that opens a line, and the rest of the line with its direction marks."""
    opening = re.sub(r"\s", " ", visible(line[:_LONGEST]))
    if not (found := _FORMS[0].match(opening) or _FORMS[1].match(opening)):
        return None
    words = (re.sub(r"[ .]", "", found[side] or "").lower() for side in ("before", "after"))
    part_of_day = "".join(word for word in words if word not in _FILLERS)
    style = bool(found["bracket"]), bool(found["second"]), bool(part_of_day), found.re is _FORMS[0]
    numbers = int(found["a"]), int(found["b"]), int(found["c"])
    clock = int(found["hour"]), int(found["minute"]), int(found["second"] or 0)
    end = found.end()
    while missing := found.end() - len(visible(line[:end])):
        end += missing
    return Stamp(numbers, clock, part_of_day, found["separator"], style), line[end:]


def order_of(first_lines: dict[Numbers, int], day_first: bool | None, place: Place) -> Order:
    """Find the order in which all of a file's dates are dates. `first_lines` maps each to its first line."""
    orders = [order for order in (_DAY_FIRST, _MONTH_FIRST) if all(_date(one, order) for one in first_lines)]
    if len(orders) == 1:
        return orders[0]
    if orders:
        doubtful = next((one for one in first_lines if one[0] != one[1]), None)
        if doubtful and day_first is None:
            place.line = first_lines[doubtful]
            raise InvalidInput(
                f"time: {_shown(doubtful)} could be more than one date, and no other date in this WhatsApp chat "
                "settles it; give --day-first or --month-first"
            )
        return _DAY_FIRST if day_first else _MONTH_FIRST
    # A short year that comes first looks like a day, so there the dates must also run forwards.
    plausible = all(one[0] > 31 for one in first_lines) or all(one < other for one, other in pairwise(first_lines))
    if plausible and all(_date(one, _YEAR_FIRST) for one in first_lines):
        return _YEAR_FIRST
    misfits = [
        next(((line, one) for one, line in first_lines.items() if not _date(one, order)), (0, (0, 0, 0)))
        for order in (_DAY_FIRST, _MONTH_FIRST, _YEAR_FIRST)
    ]
    place.line, misfit = max(misfits)
    raise InvalidInput(
        f"time: {_shown(misfit)} is not a date from {_FIRST_YEAR} to {_LAST_YEAR} in the same order as the others"
    )


def _date(numbers: Numbers, order: Order) -> date | None:
    year, month, day = (numbers[position] for position in order)
    year += 2000 if year < 100 else 0
    try:
        return date(year, month, day) if _FIRST_YEAR <= year <= _LAST_YEAR else None
    except ValueError:
        return None


def _shown(numbers: Numbers) -> str:
    return "/".join(f"{number:02}" for number in numbers)
