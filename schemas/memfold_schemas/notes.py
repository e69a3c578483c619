"""Notes, and the two ways to read them: a context and a recall."""

import math
from collections.abc import Mapping
from datetime import datetime
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from memfold_schemas import limits
from memfold_schemas.events import Name, Time, storable
from memfold_schemas.requests import RequestBody

Kind = Literal["verbatim", "extract", "summary", "digest"]
Period = Literal["day", "week", "month"]
Part = Literal["standing", "body", "recent"]
Scope = Literal["all", "notes", "events"]
Budget = Annotated[int, Field(ge=0, le=limits.BUDGET_TOKENS)]
Span = Annotated[tuple[int, int], Field(description="The start and the end of a part of a text, in code points.")]

RECALL_TOKENS = 1000


def _where(wanted: Any) -> Any:
    """The checks are made here because pydantic's own errors would quote the keys, which are the user's text."""
    if not isinstance(wanted, Mapping):
        return wanted
    if len(wanted) > limits.WHERE_KEYS:
        raise ValueError(f"is over the limit of {limits.WHERE_KEYS} keys")
    for key, value in wanted.items():
        if not isinstance(key, str) or len(key) > limits.NAME_CHARACTERS:
            raise ValueError(f"each key must be a string of at most {limits.NAME_CHARACTERS} characters")
        if not isinstance(value, str | int | float) or (isinstance(value, float) and not math.isfinite(value)):
            raise ValueError("each value must be a string, a finite number or a boolean")
        if isinstance(value, str) and len(value) > limits.WHERE_VALUE_CHARACTERS:
            raise ValueError(f"has a value over the limit of {limits.WHERE_VALUE_CHARACTERS:,} characters")
    return {storable(key): storable(value) for key, value in wanted.items()}


Scalar = str | bool | int | float
Where = Annotated[dict[str, Scalar], BeforeValidator(_where)]


class Note(BaseModel):
    """One dated, attributed statement, citing its events."""

    model_config = ConfigDict(frozen=True)

    text: str
    time: datetime
    speaker: str | None = Field(description="The event's speaker, else its role; null if the text names its subject.")
    sources: tuple[str, ...] = Field(description="Event ids.")
    kind: Kind
    topic: str | None = Field(default=None, description="The topic's label.")
    topic_id: int | None = Field(default=None, description="The topic's identity, the same from version to version.")
    period: Period = Field(default="day", description="The span that the note's heading names.")
    pinned: bool = False
    score: float | None = Field(default=None, description="In a recall, how well the note matches, from 0 to 1.")
    part: Part = Field(
        default="body", description="A context has the standing part, then the body, then the last turns."
    )
    replaced_by: tuple[str, ...] = Field(default=(), description="Ids of the events that changed what it says.")
    item: bool = Field(
        default=False, description="It is an item of a topic's summary. `speaker` is then the subject of its line."
    )


class Omitted(BaseModel):
    """Counts what did not fit a context's budget. All of it is still stored, and recall finds it."""

    notes: int = Field(default=0, description="Notes of the current version.")
    events: int = Field(default=0, description="Events since that version; all events, if it has no note.")
    pinned: list[str] = Field(default_factory=list, description="Ids of pinned events that are not there in full.")


class Context(BaseModel):
    """The current version plus the events since, rendered for a prompt."""

    text: str
    tokens: int
    version: int | None
    notes: list[Note]
    omitted: Omitted = Field(default_factory=Omitted)


class RecallRequest(RequestBody):
    query: Annotated[str, Field(max_length=limits.QUERY_CHARACTERS), BeforeValidator(storable)] = Field(
        default="", description="With `since`, `until` or `where` it may be empty, which gives the newest first."
    )
    budget: Budget | None = Field(default=None, description=f"{RECALL_TOKENS} if left out.")
    scope: Scope = "all"
    since: Time | None = Field(default=None, description="Only what happened at or after this time.")
    until: Time | None = Field(default=None, description="Only what happened before this time.")
    conversation: Name | None = None
    where: Where | None = Field(default=None, description="Only events whose metadata has all of these values.")
    top: int | None = Field(default=None, ge=1, le=500, description="Retrieve at most this many memories.")
    clusters: int | None = Field(default=None, ge=1, le=100, description="Merge them into this many groups.")
    dry_run: bool = Field(default=False, description="Do not count this query towards salience.")

    @model_validator(mode="after")
    def _times_in_order(self) -> Self:
        if self.since and self.until and self.since > self.until:
            raise ValueError("since is later than until")
        return self

    @property
    def is_listing(self) -> bool:
        """Whether it asks for all that its filters let through, and not for what matches a query."""
        return not self.query.strip() and bool(self.since or self.until or self.where)

    @model_validator(mode="after")
    def _asks_for_something(self) -> Self:
        if not self.query and not self.is_listing:
            raise ValueError("query must not be empty unless since, until or where is given")
        return self


class Group(BaseModel):
    """Recalled notes on one subject, merged under a label."""

    label: str
    text: str
    sources: list[str]


class Recall(BaseModel):
    """The notes and events that best answer a query, rendered for a prompt. `notes` is best first."""

    text: str
    tokens: int
    notes: list[Note]
    groups: list[Group] = Field(default_factory=list, description="Filled when `clusters` was given.")
