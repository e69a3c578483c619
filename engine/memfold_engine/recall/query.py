"""A query as recall has read it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime, tzinfo
from typing import NamedTuple

from memfold_engine.recall.days import Span
from memfold_engine.text.language import Language
from memfold_engine.values import NO_VECTOR, Vector


class Meaning(NamedTuple):
    vector: Vector = NO_VECTOR
    unrelated: float = 0.0
    """The cosine that the embedder gives to two texts that have nothing in common."""
    trust: float = 0.0
    """From 0 to 1, how far the embedder has understood the query."""


@dataclass(slots=True)
class Query:
    text: str
    """The query less its relative dates."""
    language: Language
    is_about_the_present: bool
    days: Sequence[Span] = ()
    zone: tzinfo | None = UTC
    """The user's UTC offset, at which those days begin and end."""
    meaning: Meaning = field(default_factory=Meaning)

    def names_the_day(self, time: datetime) -> bool:
        return any(span.first <= time.date() <= span.last for span in self.days)
