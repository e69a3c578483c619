"""Replacing the relative dates in a note with dates that are written as headings write them."""

from datetime import datetime

from memfold_engine.prompt.rendering import heading
from memfold_engine.text.languages import any_language


def resolve_dates(text: str, said: datetime) -> str:
    return any_language().resolve_dates(text, said, heading)
