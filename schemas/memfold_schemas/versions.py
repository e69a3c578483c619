"""Versions of a user's memory, and the runs that make them."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import BaseModel, Field

from memfold_schemas import limits
from memfold_schemas.notes import Note, Span
from memfold_schemas.requests import RequestBody

Trigger = Literal["tokens", "churn", "idle", "schedule", "request", "erasure", "upgrade"]
State = Literal["queued", "running", "done", "failed"]
VersionNumber = Annotated[int, Field(ge=1, lt=2**31)]


class Version(BaseModel):
    """One user's whole compressed memory at one moment."""

    version: int
    parent: int | None = Field(description="The version that it follows, or for a rollback the one that it copies.")
    created: datetime
    trigger: Trigger | Literal["rollback"]
    budget: int
    tokens: int
    source_tokens: int = Field(description="Tokens of the events that it stands for, with their dates and speakers.")
    events: int
    note_count: int


class Versions(BaseModel):
    versions: list[Version]


class Topic(BaseModel):
    id: int
    label: str
    note_count: int
    tokens: int
    x: float = Field(description="With `y`, from -1 to 1: a place on a map where like topics lie close.")
    y: float


class VersionDetail(Version):
    notes: list[Note]
    topics: list[Topic]


class Rewording(BaseModel):
    """A note and its successor. A note that was split or merged is in several pairs."""

    before: Note
    after: Note
    removed: list[Span] = Field(description="The words of `before` that none of its successors has.")
    added: list[Span] = Field(description="The words of `after` that none of its predecessors has.")


class Diff(BaseModel):
    before: int | None
    after: int
    added: list[Note]
    removed: list[Note]
    unchanged: int
    reworded: list[Rewording] = Field(default_factory=list, description="Removed notes paired with added ones.")
    lost: list[Note] = Field(default_factory=list, description="The removed notes that have no successor.")
    gained: list[Note] = Field(default_factory=list, description="The added notes that have no predecessor.")


class RollbackRequest(RequestBody):
    version: VersionNumber


class CompressRequest(RequestBody):
    budget: int | None = Field(default=None, ge=1, le=limits.BUDGET_TOKENS, description="Becomes the user's target.")
    wait: bool = Field(default=False, description="Reply once the run is done or has failed.")


class Cost(BaseModel):
    """What a run spent."""

    seconds: float = 0
    llm_calls: int = 0
    llm_input_tokens: int = 0
    llm_output_tokens: int = 0
    notes_accepted: int = 0
    notes_refused: dict[str, int] = Field(default_factory=dict, description="LLM notes refused, by reason.")
    replies_refused: dict[str, int] = Field(default_factory=dict, description="Whole LLM replies refused, by reason.")


class Run(BaseModel):
    """The work of making one version."""

    id: str
    user: str
    trigger: Trigger
    state: State
    attempts: int
    created: datetime
    finished: datetime | None
    events_done: int
    events_total: int
    version: int | None
    cost: Cost
    error: str | None
    llm_error: str | None = Field(description="Why extracts took the LLM's place, if it could not be used.")


class Runs(BaseModel):
    runs: list[Run]
