"""A user's events as the memory sees them: what became of each event, and of each statement in it."""

from typing import Annotated, Literal

from pydantic import BaseModel, Field

from memfold_schemas.events import Event, EventQuery
from memfold_schemas.notes import Note, Span

EventState = Annotated[
    Literal[
        "in_version",
        "new",
        "new_not_fitting",
        "recall_only",
        "replaced",
        "forgotten",
        "set_aside",
        "echo",
        "unprocessed",
    ],
    Field(
        description="`in_version`: a note of the version cites it. `new`: it came after the version, and the prompt "
        "gets it. `new_not_fitting`: it came after the version, and the prompt has no room for it. `recall_only`: the "
        "version left it out. `replaced`: a later event names it in `replaces`. `forgotten`: the user asked to forget "
        "it. `set_aside`: runs skip it, because it made them fail. `echo`: it only repeats a context. "
        "`unprocessed`: the prompt does not get it, and no worker has read it yet."
    ),
]
Verdict = Literal["kept", "summarised", "replaced", "forgotten", "repeat", "left_out", "set_aside", "unprocessed"]


class HistoryQuery(EventQuery):
    limit: int = Field(default=100, ge=1, le=500)
    version: int | None = Field(default=None, ge=1, lt=2**31, description="The current version if left out.")


class HistoryEntry(BaseModel):
    event: Event
    state: EventState
    replaced_by: list[str] = Field(description="Ids of the events that name this one in `replaces`.")
    marks: list[Span] = Field(description="The parts of the text that the version's notes hold, in order.")
    summarised: bool = Field(description="An LLM wrote a note that cites the event. Such a note gives no marks.")
    pin_left_out: bool = Field(description="The event is pinned, but the prompt does not get all of it.")


class HistoryPage(BaseModel):
    entries: list[HistoryEntry]
    next: str | None
    version: int | None = Field(description="The version that the marks are for. States are always as of now.")


class Statement(BaseModel):
    """A sentence or clause of an event, and what the current version did with it."""

    text: str
    reasons: dict[str, float] = Field(description="Factors by name. One above 1 favours keeping the statement.")
    verdict: Verdict = Field(
        description="`kept`: a note holds its words. `summarised`: an LLM's note tells it. `repeat`: a note holds "
        "another telling of it. `unprocessed`: no run has weighed it yet."
    )
    explanation: str = Field(description="The verdict as a sentence. It quotes none of the user's text.")
    note: Note | None = Field(default=None, description="The note that holds it, tells it or stands for it.")
    because_of: list[str] = Field(
        default_factory=list, description="Ids of the events that replaced it, asked to forget it or repeat it."
    )
    budget: int | None = Field(
        default=None, description="If it was left out for lack of room, an estimate of the budget that would keep it."
    )


class Reasons(BaseModel):
    statements: list[Statement]
    state: EventState
    version: int | None = Field(description="The version that the verdicts are for.")
    complete: bool = Field(description="False if the event is so long that only its first statements are listed.")
