"""The values that pass between storage and the pure folders."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from memfold_schemas.notes import Note

Vector = NDArray[np.float32]
"""One embedding of unit length, or a matrix with one in each row."""

Count = Callable[[str], int]
"""Counts a text's tokens."""

PART_BITS = 16
# The longest silence within a sitting. A conversation's id is evidence too, so with one a reply may come the next day.
PAUSE, _PAUSE_IN_A_CONVERSATION = timedelta(hours=3), timedelta(hours=24)
_MACHINE_ROLES = frozenset(("assistant", "ai", "bot", "model", "system", "developer", "tool", "function"))
_TOOL_ROLES, _USER_ROLES = frozenset(("tool", "function")), frozenset(("user", "human"))


def is_machine(role: str | None) -> bool:
    return role is not None and role.lower() in _MACHINE_ROLES


def passage_key(seq: int, part: int = 0) -> int:
    return seq << PART_BITS | part


def seq_of(key: int) -> int:
    return key >> PART_BITS


def unit(vectors: Vector) -> Vector:
    scaled: Vector = vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-9)
    return scaled.astype(np.float32, copy=False)


def centre(vectors: Sequence[Vector]) -> Vector:
    return vectors[0] if all(vector is vectors[0] for vector in vectors) else unit(np.mean(vectors, axis=0))


NO_VECTOR: Vector = np.zeros(0, dtype=np.float32)


class Matched(NamedTuple):
    """The part of an event's metadata that matches a query where the event's text does not."""

    text: str = ""
    terms: frozenset[str] = frozenset()


@dataclass(slots=True, eq=False)
class Passage:
    """A whole event, or a piece of a long one that is short enough to embed."""

    key: int
    """The event's place in its user's order of arrival, then the piece's place in the event."""
    event: str
    text: str
    time: datetime
    speaker: str | None = None
    role: str | None = None
    conversation: str | None = None
    importance: float | None = None
    pinned: bool = False
    parts: int = 1
    """How many passages the event has."""
    previous: int | None = None
    """The seq of the event before it in its conversation."""
    vector: Vector = field(default_factory=lambda: NO_VECTOR)
    replaced_by: tuple[str, ...] = ()
    """The ids of the events that name this one in `replaces`."""
    metadata: str | None = None
    """The event's metadata as JSON. Only recall and the indexer read it from SQL."""
    matched: Matched = Matched()  # noqa: RUF009 - it cannot change.
    analysis: str = ""
    """Its sentences as a run stored them, if one has."""

    # These follow from the fields above. Linking reads them so often that properties would be slow.
    seq: int = field(init=False)
    part: int = field(init=False)
    order: tuple[datetime, int] = field(init=False)
    is_machine: bool = field(init=False)
    is_tool: bool = field(init=False)
    is_user: bool = field(init=False)
    """Whether the app says that the user wrote it. An event with no role may be a document or anyone's words."""

    def __post_init__(self) -> None:
        self.seq, self.part = divmod(self.key, 1 << PART_BITS)
        self.order = self.time, self.key
        role = (self.role or self.speaker or "").lower()
        self.is_machine, self.is_tool, self.is_user = role in _MACHINE_ROLES, role in _TOOL_ROLES, role in _USER_ROLES

    def shares_a_sitting(self, other: "Passage") -> bool:
        pause = _PAUSE_IN_A_CONVERSATION if self.conversation else PAUSE
        return self.conversation == other.conversation and abs(self.time - other.time) <= pause


class Stretch(NamedTuple):
    """A stretch of a note's text, with the events that its words came from, so that erasure can take just that."""

    length: int
    events: tuple[str, ...]


class Opening(NamedTuple):
    """Text that several notes share, and that is paid for once: a heading, or the subject of a line of items."""

    standing: bool
    text: str


class Rendered(NamedTuple):
    """How and where a note stands in a prompt."""

    place: tuple[int, str, float, int]
    """Orders the notes: by part and heading, then by subject, time and key. Plain values sort fastest."""
    heading: str
    line: str
    """For an item of a summary, only its own stretch of its subject's line."""
    openings: frozenset[Opening]


@dataclass(slots=True, eq=False)
class Entry:
    """A note with what the engine knows of it besides."""

    note: Note
    key: int
    """The key of its first passage, which orders notes of the same moment."""
    parts: tuple[Stretch, ...] = ()
    conversation: str | None = None
    vector: Vector = field(default_factory=lambda: NO_VECTOR)
    tokens: int = 0
    """Of its rendered line; 0 if not counted yet."""
    passage: Passage | None = None
    """Set if the note is this passage word for word."""
    needs: tuple[int, ...] = ()
    """The keys of the passages whose notes must be shown with this one."""
    rendered: Rendered | None = field(default=None, init=False)
    """Kept once worked out, since a version's entries go into every context."""
    json: bytes = field(default=b"", init=False)
    """The note as a context's reply spells it, kept for the same reason."""

    def with_note(self, **changes: object) -> "Entry":
        """A copy, with these changes to its note. Its tokens are not counted yet."""
        note = self.note.model_copy(update=changes) if changes else self.note
        return Entry(note, self.key, self.parts, self.conversation, self.vector, 0, self.passage, self.needs)


@dataclass(slots=True, eq=False)
class Summary:
    """One item of a topic's summary, which the LLM wrote and the checks accepted."""

    text: str
    speaker: str | None
    """Only a summary without a subject may have one."""
    passages: tuple[int, ...]
    """Keys of the passages that support it, oldest first."""
    importance: float
    supersedes: tuple[int, ...] = ()
    """Keys of passages whose statement it replaces."""
    vector: Vector = field(default_factory=lambda: NO_VECTOR)
    subject: str | None = None
    """Who and what it is about, such as "Noor, running". The first release wrote whole sentences, which have none."""
    place: int = 0
    """Its place among the items of its subject, most important first."""
    standing: bool = False
    budget: int = 0
    """The user's budget when it was written."""


def verbatim(passage: Passage, tokens: int = 0) -> Entry:
    """A passage word for word. Only a whole event is `verbatim`; a piece of one is an extract."""
    note = Note(
        text=passage.text if passage.parts == 1 else passage.text.strip(),
        time=passage.time,
        speaker=passage.speaker,
        sources=(passage.event,),
        kind="verbatim" if passage.parts == 1 else "extract",
        pinned=passage.pinned,
        part="standing" if passage.pinned else "body",
        replaced_by=passage.replaced_by,
    )
    return Entry(
        note,
        passage.key,
        (Stretch(len(note.text), note.sources),),
        passage.conversation,
        passage.vector,
        tokens,
        passage,
    )
