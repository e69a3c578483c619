"""A language's words for dates. `recall/days.py` reads a query with them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

Unit = Literal["day", "week", "weekend", "month", "year"]


@dataclass(frozen=True, eq=False)
class Calendar:
    """Every value is a regular expression in lower case, or a list of them with spaces between."""

    months: str = ""
    """From January to December."""
    weekdays: str = ""
    """From Monday to Sunday."""
    units: str = ""
    """Day, week, month and year, as they stand after a number."""
    counts: str = ""
    """The spelt numbers, from one upwards."""
    forms: tuple[str, ...] = ()
    """Ways to name days, made of <day>, <month>, <year> and <weekday>, or of <count> and <unit> for "3 days ago"."""
    phrases: Mapping[str, tuple[Unit, int]] = field(default_factory=dict)
    """Each phrase with its unit, and how many of those it lies from today."""
    present: str = ""
    """What shows that a query asks how things stand now."""
