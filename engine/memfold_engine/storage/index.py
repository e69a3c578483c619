"""The interface of an index. An index holds ids and vectors but no text, so every hit is read back from SQL."""

import hashlib
import zlib
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from datetime import datetime
from typing import Any, Literal, NamedTuple, Protocol, Self
from uuid import UUID

from memfold_engine.storage.events import Window
from memfold_engine.values import Vector

DENSE, SPARSE = "dense", "terms"
_K1, _B, _USUAL_LENGTH = 1.2, 0.75, 20
_NOTE_BIT = 1 << 63


class Shelf(NamedTuple):
    """One user's passages, or one user's notes. Every call names a shelf, and only that keeps users apart."""

    user_id: int
    kind: Literal["passages", "notes"]

    @property
    def name(self) -> str:
        return f"{self.user_id}:{self.kind}"

    def point_id(self, number: int) -> str:
        return str(UUID(int=self.user_id << 64 | (_NOTE_BIT if self.kind == "notes" else 0) | number))


def number_of(point_id: object) -> int:
    return (point_id if isinstance(point_id, UUID) else UUID(str(point_id))).int & (_NOTE_BIT - 1)


def user_of(point_id: object) -> int:
    return UUID(str(point_id)).int >> 64


class Point(NamedTuple):
    number: int
    vector: Vector
    terms: Sequence[str]
    time: datetime
    conversation: str | None

    def payload(self, shelf: Shelf) -> dict[str, Any]:
        return {"shelf": shelf.name, "time": self.time.timestamp(), "conversation": hashed(self.conversation or "")}

    def sparse(self) -> tuple[list[int], list[float]]:
        """BM25's weights, less the IDF, which the index adds for the shelf that is searched."""
        damping = _K1 * (1 - _B + _B * len(self.terms) / _USUAL_LENGTH)
        counts = Counter(zlib.crc32(term.encode()) for term in self.terms)
        return list(counts), [count * (_K1 + 1) / (count + damping) for count in counts.values()]


def sparse_query(terms: Iterable[str]) -> tuple[list[int], list[float]]:
    indices = sorted({zlib.crc32(term.encode()) for term in terms})
    return indices, [1.0] * len(indices)


def hashed(conversation: str) -> str:
    return hashlib.sha256(conversation.encode()).hexdigest()[:16]


def time_range(window: Window) -> dict[str, float]:
    bounds = {"gte": window.since, "lt": window.until}
    return {bound: time.timestamp() for bound, time in bounds.items() if time}


class Hits(NamedTuple):
    """Scores by point number, best first."""

    dense: dict[int, float]
    sparse: dict[int, float]

    @classmethod
    def of(cls, replies: Iterable[Iterable[Any]]) -> Self:
        """Build the hits from the replies to the dense search and, if there was one, the sparse search."""
        dense, *sparse = ({number_of(hit.id): hit.score for hit in reply} for reply in replies)
        return cls(dense, sparse[0] if sparse else {})


class Index(Protocol):
    def identity(self) -> str | None:
        """Return a name that is unique to this index, or None if the index does not exist yet."""

    def create(self, dimensions: int) -> None: ...

    def check(self) -> str:
        """Raise if the index cannot work now. Otherwise return a short description for the status page."""

    def abandon(self) -> None:
        """Give up this index, because the database now feeds another one."""

    def maintain(self) -> None:
        """Finish what `create` or `scrub` began. Called every few seconds on an index that exists."""

    def destroy(self) -> None: ...

    def upsert(self, shelf: Shelf, points: Sequence[Point]) -> None:
        """Add or replace points. They are on disk when this returns."""

    def delete(self, shelf: Shelf, numbers: Collection[int]) -> None: ...

    def scrub(self) -> None:
        """Take deleted points out of the index's files, as far as it allows."""

    def numbers(self, shelf: Shelf) -> set[int]: ...

    def user_after(self, user_id: int) -> int | None:
        """The next higher id of a user who has points. Points are listed by id, which begins with their user's."""

    def search(self, shelf: Shelf, vector: Vector, terms: Sequence[str], window: Window, limit: int) -> Hits: ...

    def close(self) -> None: ...
