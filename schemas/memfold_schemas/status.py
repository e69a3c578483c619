"""The models that operators read: users, the state of components, the backlog and dead letters."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel, Field

from memfold_schemas.versions import Run


class User(BaseModel):
    user: str
    events: int
    source_tokens: int
    version: int | None
    version_tokens: int
    new_events: int = Field(description="Events since the current version.")
    target_tokens: int
    last_event: datetime | None


class UserSummary(User):
    """A user's sizes, with what a prompt gets now."""

    context_tokens: int = Field(description="The size of the context: the version and the new events that fit.")
    context_budget: int = Field(description="The most that a context may take if the caller names no budget.")
    pins_left_out: list[str] = Field(description="Ids of pinned events that the context does not hold in full.")
    rolled_back_to: int | None = Field(
        description="If the current version is a rollback, the version that it copies. The next run undoes it."
    )
    held: bool = Field(description="No run starts until a new event, a pin or a request for a run comes.")
    open_run: Run | None = Field(description="The run that is queued or running.")


class Identity(BaseModel):
    """What the caller's key may reach."""

    tenant: str
    user: str | None = Field(description="The only user that the key may reach; null if it may reach them all.")
    operator: bool = Field(description="The caller may also see figures that span tenants.")


class UserPage(BaseModel):
    users: list[User]
    next: str | None


class Component(BaseModel):
    name: str
    state: Literal["ok", "off", "failing"]
    detail: str


class Backlog(BaseModel):
    due_users: int = Field(description="Users waiting for a worker.")
    oldest_due_seconds: float
    unindexed_users: int
    oldest_unindexed_seconds: float
    stream_entries: int | None = Field(description="Entries not yet in SQL; null without a reachable Redis.")
    dead_letters: int
    events_set_aside: int = Field(description="Events that crash every run. They are stored, and recall finds them.")


class Status(BaseModel):
    components: list[Component]
    backlog: Backlog
    failures: list[Run] = Field(description="The latest runs that had an error.")


class DeadLetter(BaseModel):
    """A stream entry that could not become an event."""

    id: str
    user: str | None
    reason: str
    payload: str
    created: datetime


class DeadLetterPage(BaseModel):
    dead_letters: list[DeadLetter]
    next: str | None
