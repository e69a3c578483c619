"""Dates in requests and in items, written as headings write them."""

from datetime import datetime

from memfold_engine.prompt.rendering import heading
from memfold_engine.text.languages import any_language

# Spelt out because strftime follows the process's locale.
_WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")


def day_with_weekday(time: datetime) -> str:
    """A model needs the weekday to work out "last Friday"."""
    return f"{_WEEKDAYS[time.weekday()]} {heading(time)}"


def resolve_dates(text: str, said: datetime) -> str:
    return any_language().resolve_dates(text, said, heading)
