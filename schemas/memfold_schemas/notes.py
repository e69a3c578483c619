"""Notes, and the two ways to read them: a context and a recall."""

from datetime import datetime
from typing import Annotated, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from memfold_schemas import limits
from memfold_schemas.events import Name, Time, storable
from memfold_schemas.requests import RequestBody

Kind = Literal["verbatim", "extract", "summary", "digest"]
Period = Literal["day", "week", "month"]
Part = Literal["standing", "body", "recent"]
Scope = Literal["all", "notes", "events"]
Budget = Annotated[int, Field(ge=0, le=limits.BUDGET_TOKENS)]

RECALL_TOKENS = 1000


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
    query: Annotated[str, Field(min_length=1, max_length=limits.QUERY_CHARACTERS), BeforeValidator(storable)]
    budget: Budget | None = Field(default=None, description=f"{RECALL_TOKENS} if left out.")
    scope: Scope = "all"
    since: Time | None = Field(default=None, description="Only what happened at or after this time.")
    until: Time | None = Field(default=None, description="Only what happened before this time.")
    conversation: Name | None = None
    top: int | None = Field(default=None, ge=1, le=500, description="Retrieve at most this many memories.")
    clusters: int | None = Field(default=None, ge=1, le=100, description="Merge them into this many groups.")
    dry_run: bool = Field(default=False, description="Do not count this query towards salience.")

    @model_validator(mode="after")
    def _times_in_order(self) -> Self:
        if self.since and self.until and self.since > self.until:
            raise ValueError("since is later than until")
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


class Statement(BaseModel):
    """A sentence or clause of an event, as a run weighs it."""

    text: str
    reasons: dict[str, float] = Field(description="Factors by name. One above 1 favours keeping the statement.")


class Reasons(BaseModel):
    statements: list[Statement]
