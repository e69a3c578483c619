"""The interface of an index. An index holds ids and vectors but no text, so every hit is read back from SQL."""

import hashlib
import zlib
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from datetime import datetime
from typing import Any, Literal, NamedTuple, Protocol, Self
from uuid import UUID

from memfold_engine.storage.events import Window
from memfold_engine.text.metadata import pairs
from memfold_engine.values import Vector

DENSE, SPARSE = "dense", "terms"
_K1, _B, _USUAL_LENGTH = 1.2, 0.75, 20
_NOTE_BIT = 1 << 63
ANY_PAIR = "*"
"""Stands in a point for more metadata than is worth repeating. It passes every filter, and SQL then decides."""
_METADATA_IN_A_BATCH = 50_000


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
    metadata_terms: Sequence[str] = ()
    metadata_pairs: Sequence[str] = ()
    """The hashes that `where` is compared with."""

    def payload(self, shelf: Shelf) -> dict[str, Any]:
        place = {"shelf": shelf.name, "time": self.time.timestamp(), "conversation": hashed(self.conversation or "")}
        return place | ({"pairs": list(self.metadata_pairs)} if self.metadata_pairs else {})

    def sparse(self) -> tuple[list[int], list[float]]:
        """BM25's weights, less the IDF, which the index adds for the shelf that is searched."""
        # The text is weighed by itself, so that large metadata does not make it harder to find.
        weights = _weights(self.metadata_terms) | _weights(self.terms)
        return list(weights), list(weights.values())


def _weights(terms: Sequence[str]) -> dict[int, float]:
    damping = _K1 * (1 - _B + _B * len(terms) / _USUAL_LENGTH)
    counts = Counter(zlib.crc32(term.encode()) for term in terms)
    return {index: count * (_K1 + 1) / (count + damping) for index, count in counts.items()}


def batches(points: Sequence[Point], most: int) -> Iterator[Sequence[Point]]:
    """Yield at most so many points at a time, and fewer if their metadata is large."""
    start = size = 0
    for end, point in enumerate(points, 1):
        size += len(point.metadata_terms) + len(point.metadata_pairs)
        if end - start == most or size >= _METADATA_IN_A_BATCH or end == len(points):
            yield points[start:end]
            start, size = end, 0


def sparse_query(terms: Iterable[str]) -> tuple[list[int], list[float]]:
    indices = sorted({zlib.crc32(term.encode()) for term in terms})
    return indices, [1.0] * len(indices)


def hashed(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def wanted_pairs(window: Window) -> list[list[str]]:
    """A point is in the window if its `pairs` hold one string of each list."""
    return [[hashed(pair), ANY_PAIR] for pair in pairs(window.where or {})]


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
