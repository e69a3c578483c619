"""The embedded index: one Qdrant Edge shard, owned by one process."""

import logging
import shutil
import threading
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import qdrant_edge as edge
from filelock import FileLock, Timeout

from memfold_engine.runtime.logs import log
from memfold_engine.storage import disk, edge_rewrite, edge_search
from memfold_engine.storage.events import Window
from memfold_engine.storage.index import (
    DENSE,
    SPARSE,
    Hits,
    Point,
    Shelf,
    batches,
    number_of,
    user_of,
)
from memfold_engine.values import Vector
from memfold_schemas.errors import Misconfigured, Unavailable
from memfold_schemas.events import new_id

_PAGE = 10_000
_SPARE = "spare-"
"""How the name of a shard's copy starts, and the name of a shard that a copy has replaced."""
# Edge holds Python's global lock while it works, which delays every request. So updates are kept small.
_UPDATED_AT_ONCE = 100
# A recall searches three times. On one thread, the later searches find the vectors in that core's cache.
_SEARCH_THREADS = 1
# Loading and deleting need a little free space. They still work below the level at which new points are refused.
_LEAST_FREE_BYTES = disk.RESERVE_BYTES // 4


class EdgeIndex:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._name_file = folder / "name"
        self._owner = FileLock(f"{folder}.lock", thread_local=False)
        self._turn = threading.RLock()
        self._writing = threading.RLock()
        """Whoever changes the shard takes this before `_turn`. A scrub holds it throughout, and searches go on."""
        self._may_hold_deleted, self._scrub_failed = True, False
        self._shard: edge.EdgeShard | None = None
        try:
            self._owner.acquire(timeout=0)
        except Timeout:
            raise Misconfigured(
                f"Another memfold process is using {folder.parent}. Stop it, or set another MEMFOLD_HOME."
            ) from None
        self._remove_spares()
        if self._name_file.exists() and self._keep_if_room(_LEAST_FREE_BYTES):
            try:
                self._shard = _load(folder / "shard")
            except Exception as error:  # noqa: BLE001
                # The library raises nothing narrower. It will be rebuilt from SQL.
                log("index_unreadable", logging.WARNING, error)

    def identity(self) -> str | None:
        with self._turn:
            return self._name_file.read_text() if self._shard and self._name_file.exists() else None

    def create(self, dimensions: int) -> None:
        config = edge.EdgeConfig(
            # One byte for each dimension scans three times as fast as floats. Hits are ranked again with the vectors in
            # SQL.
            vectors={
                DENSE: edge.EdgeVectorParams(dimensions, edge.Distance.Dot, datatype=edge.VectorStorageDatatype.Turbo8)
            },
            sparse_vectors={SPARSE: edge.EdgeSparseVectorParams(modifier=edge.Modifier.Idf)},
            # The outbox does the job of a write-ahead log, because its row stays until the points have been flushed.
            wal_enabled=False,
            max_search_threads=_SEARCH_THREADS,
        )
        with self._writing, self._turn:
            self.destroy()
            self._require_room()
            (self._folder / "shard").mkdir(parents=True)
            self._shard = edge.EdgeShard.create(str(self._folder / "shard"), config)
            self._add([edge_rewrite.indexing("shelf")])
            self._index_times()
            self._name_file.write_text(new_id())
            self._may_hold_deleted = self._scrub_failed = False

    def check(self) -> str:
        disk.require_room(self._folder.parent, "the index")
        return "embedded"

    def abandon(self) -> None:
        """Remove the files, which would fall behind from now on. Without an index, recall scans SQL."""
        self.destroy()

    def maintain(self) -> None:
        """Index the points' times, and try again a scrub that has failed."""
        self._index_times()
        if self._scrub_failed:
            try:
                self.scrub()
            except Unavailable as error:
                # New points can still be added.
                log("index_scrub_failed", logging.WARNING, error)

    def _index_times(self) -> None:
        """Index the points' times if they are not yet. Without that, a search of a span of time reads every point."""
        with self._open() as shard:
            is_indexed = "time" in shard.info().payload_schema
        if not is_indexed and disk.has_room(self._folder.parent, disk.RESERVE_BYTES):
            self._add([edge_rewrite.indexing("time")])

    def destroy(self) -> None:
        with self._writing, self._turn:
            self._close_shard()
            shutil.rmtree(self._folder, ignore_errors=True)

    def upsert(self, shelf: Shelf, points: Sequence[Point]) -> None:
        def row(point: Point) -> edge.Point:
            vectors: dict[str, Any] = {DENSE: point.vector.tolist(), SPARSE: edge.SparseVector(*point.sparse())}
            return edge.Point(shelf.point_id(point.number), vectors, point.payload(shelf))

        steps = batches(points, _UPDATED_AT_ONCE)
        self._add([edge.UpdateOperation.upsert_points(list(map(row, step))) for step in steps])

    def delete(self, shelf: Shelf, numbers: Collection[int]) -> None:
        if numbers and self._keep_if_room(_LEAST_FREE_BYTES):
            with self._writing, self._open() as shard:
                self._may_hold_deleted = True
                shard.update(edge.UpdateOperation.delete_points([shelf.point_id(number) for number in numbers]))
                shard.flush()

    def scrub(self) -> None:
        """Replace the shard with a copy of its remaining points. Deleting a point only marks it."""
        with self._writing:
            size = sum(path.stat().st_size for path in self._folder.rglob("*"))
            # The copy's segments are themselves rewritten, so there are two more of each for a moment.
            if not (self._may_hold_deleted and self._keep_if_room(2 * size + _LEAST_FREE_BYTES)):
                return
            with self._open() as shard:
                shard.flush()
            place, new, old = (self._folder / name for name in ("shard", _SPARE + new_id(), _SPARE + new_id()))
            try:
                edge_rewrite.rewrite(place, new, SPARSE)
                with self._open():
                    # After a crash between the two moves there is no shard, and it is rebuilt from SQL.
                    self._close_shard()
                    place.rename(old)
                    self._shard = _load(new.rename(place))
            except OSError as error:
                self._scrub_failed = True
                raise Unavailable(f"The index in {self._folder} could not be rewritten ({error}).") from error
            finally:
                self._remove_spares()
            self._may_hold_deleted = self._scrub_failed = False

    def numbers(self, shelf: Shelf) -> set[int]:
        found: set[int] = set()
        offset = None
        while True:
            with self._open() as shard:
                records, offset = shard.scroll(
                    edge.ScrollRequest(offset, _PAGE, edge_search.within(shelf), with_payload=False)
                )
            found.update(number_of(record.id) for record in records)
            if offset is None:
                return found

    def user_after(self, user_id: int) -> int | None:
        first = Shelf(user_id + 1, "passages").point_id(0)
        with self._open() as shard:
            records, _ = shard.scroll(edge.ScrollRequest(first, 1, with_payload=False))
        return user_of(records[0].id) if records else None

    def search(self, shelf: Shelf, vector: Vector, terms: Sequence[str], window: Window, limit: int) -> Hits:
        with self._open() as shard:
            return edge_search.search(shard, shelf, vector, terms, window, limit)

    def close(self) -> None:
        with self._writing, self._turn:
            self._close_shard()
            self._owner.release()

    def _remove_spares(self) -> None:
        for spare in self._folder.glob(f"{_SPARE}*"):
            shutil.rmtree(spare)

    def _close_shard(self) -> None:
        if self._shard:
            self._shard.close()
            self._shard = None

    def _require_room(self) -> None:
        disk.require_room(self._folder.parent, "the index")

    def _keep_if_room(self, size: int) -> bool:
        """Remove the index if the disk has no room for it to work, and return whether it was kept.

        Removing it also removes any erased points, and it can be rebuilt from SQL.
        """
        if disk.has_room(self._folder.parent, size):
            return True
        log("index_removed_for_lack_of_disk", logging.WARNING)
        self.destroy()
        return False

    def _add(self, operations: Sequence[edge.UpdateOperation]) -> None:
        for operation in operations:
            self._require_room()
            with self._writing, self._open() as shard:
                shard.update(operation)
                if operation is operations[-1]:
                    shard.flush()

    @contextmanager
    def _open(self) -> Iterator[edge.EdgeShard]:
        with self._turn:
            if self._shard is None:
                raise Unavailable(f"The index in {self._folder} is not built yet.")
            try:
                yield self._shard
            except Exception as error:  # The library raises nothing narrower.
                raise Unavailable(f"The index in {self._folder} failed ({error}). Run `memfold reindex`.") from error


def _load(shard: Path) -> edge.EdgeShard:
    # What the configuration leaves out stays as it was stored, but it must name a vector.
    sparse = {SPARSE: edge.EdgeSparseVectorParams(modifier=edge.Modifier.Idf)}
    return edge.EdgeShard.load(str(shard), edge.EdgeConfig(sparse_vectors=sparse, max_search_threads=_SEARCH_THREADS))
