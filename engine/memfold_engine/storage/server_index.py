"""The index on a Qdrant server: one collection, with each shelf a tenant of it."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

from qdrant_client import QdrantClient, models
from qdrant_client.common.client_exceptions import QdrantException, ResourceExhaustedResponse
from qdrant_client.http.exceptions import ApiException, UnexpectedResponse

from memfold_engine.storage.breaker import Breaker
from memfold_engine.storage.events import Window
from memfold_engine.storage.index import (
    DENSE,
    SPARSE,
    Hits,
    Point,
    Shelf,
    batches,
    hashed,
    number_of,
    sparse_query,
    time_range,
    user_of,
    wanted_pairs,
)
from memfold_engine.values import Vector
from memfold_schemas.errors import Unavailable

# Keeps a request under the server's 32 MB, even with 4,096 dimensions.
_BATCH = 256
_PAGE = 10_000
_SEARCH_SECONDS = 1
_SHORTEST_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS = 2, 60
_PAYLOAD_INDEXES: dict[str, models.PayloadSchemaParams] = {
    "shelf": models.KeywordIndexParams(type=models.KeywordIndexType.KEYWORD, is_tenant=True),
    # Searches filter on these fields, but the fields need no search graphs of their own.
    "conversation": models.KeywordIndexParams(type=models.KeywordIndexType.KEYWORD, enable_hnsw=False),
    "pairs": models.KeywordIndexParams(type=models.KeywordIndexType.KEYWORD, enable_hnsw=False),
    "time": models.FloatIndexParams(type=models.FloatIndexType.FLOAT, enable_hnsw=False),
}
# Qdrant accepts no smaller segment than this. Its defaults return afterwards, because every run deletes a few notes.
_VACUUM_ANY_DELETION = models.OptimizersConfigDiff(deleted_threshold=0, vacuum_min_vector_number=100)
_VACUUM_AS_USUAL = models.OptimizersConfigDiff(deleted_threshold=0.2, vacuum_min_vector_number=1000)


class ServerIndex:
    def __init__(self, client: QdrantClient, collection: str, address: str) -> None:
        self._client = client
        self._collection = collection
        self._address = address
        self._searches = Breaker(_pause_after)

    def identity(self) -> str | None:
        with self._named_failures():
            return f"{self._address}/{self._collection}" if self._client.collection_exists(self._collection) else None

    def create(self, dimensions: int) -> None:
        with self._named_failures():
            self._client.create_collection(
                self._collection,
                vectors_config={
                    DENSE: models.VectorParams(size=dimensions, distance=models.Distance.DOT, on_disk=True)
                },
                sparse_vectors_config={SPARSE: models.SparseVectorParams(modifier=models.Modifier.IDF)},
                # A graph for each shelf and none across them: no search spans two.
                hnsw_config=models.HnswConfigDiff(m=0, payload_m=16),
            )
        self.maintain()

    def check(self) -> str:
        return self.identity() or "not built yet"

    def abandon(self) -> None:
        """Leave the collection in place, because other processes share it."""

    def maintain(self) -> None:
        with self._named_failures():
            found = self._client.get_collection(self._collection)
            for field, schema in _PAYLOAD_INDEXES.items():
                if field not in found.payload_schema:
                    self._client.create_payload_index(self._collection, field, schema)
            scrubbing = found.config.optimizer_config.deleted_threshold == _VACUUM_ANY_DELETION.deleted_threshold
            if scrubbing and found.status == models.CollectionStatus.GREEN:
                self._client.update_collection(self._collection, optimizers_config=_VACUUM_AS_USUAL)

    def destroy(self) -> None:
        with self._named_failures():
            self._client.delete_collection(self._collection)

    def upsert(self, shelf: Shelf, points: Sequence[Point]) -> None:
        for batch in batches(points, _BATCH):
            rows = [
                models.PointStruct(
                    id=shelf.point_id(point.number),
                    vector={DENSE: point.vector.tolist(), SPARSE: _sparse(*point.sparse())},
                    payload=point.payload(shelf),
                )
                for point in batch
            ]
            with self._named_failures():
                self._client.upsert(self._collection, rows, wait=True)

    def delete(self, shelf: Shelf, numbers: Collection[int]) -> None:
        ids: list[Any] = [shelf.point_id(number) for number in numbers]
        for start in range(0, len(ids), _PAGE):
            with self._named_failures():
                self._client.delete(self._collection, models.PointIdsList(points=ids[start : start + _PAGE]), wait=True)

    def numbers(self, shelf: Shelf) -> set[int]:
        found: set[int] = set()
        offset = None
        while True:
            with self._named_failures():
                records, offset = self._client.scroll(
                    self._collection, _filter(shelf, Window()), limit=_PAGE, offset=offset, with_payload=False
                )
            found.update(number_of(record.id) for record in records)
            if offset is None:
                return found

    def user_after(self, user_id: int) -> int | None:
        first = Shelf(user_id + 1, "passages").point_id(0)
        with self._named_failures():
            records, _ = self._client.scroll(self._collection, limit=1, offset=first, with_payload=False)
        return user_of(records[0].id) if records else None

    def search(self, shelf: Shelf, vector: Vector, terms: Sequence[str], window: Window, limit: int) -> Hits:
        wanted = _filter(shelf, window)
        requests = [models.QueryRequest(query=vector.tolist(), using=DENSE, filter=wanted, limit=limit)]
        if terms:
            own_idf = models.SearchParams(idf=models.IdfCorpusParams(corpus=_filter(shelf, Window())))
            query = _sparse(*sparse_query(terms))
            requests.append(models.QueryRequest(query=query, using=SPARSE, filter=wanted, limit=limit, params=own_idf))
        return self._searches.call(partial(self._query, requests))

    def _query(self, requests: Sequence[models.QueryRequest]) -> Hits:
        with self._named_failures():
            replies = self._client.query_batch_points(self._collection, requests, timeout=_SEARCH_SECONDS)
        return Hits.of(reply.points for reply in replies)

    def scrub(self) -> None:
        """Has the server rewrite its segments in the background. No request clears its write-ahead log."""
        with self._named_failures():
            self._client.update_collection(self._collection, optimizers_config=_VACUUM_ANY_DELETION)

    def close(self) -> None:
        self._client.close()

    @contextmanager
    def _named_failures(self) -> Iterator[None]:
        try:
            yield
        except QdrantException as error:  # The client raises these for a 429 with Retry-After.
            raise Unavailable(f"Qdrant at {self._address} limits requests (status 429). Raise its limits.") from error
        except ApiException as error:
            cause = f"status {error.status_code}" if isinstance(error, UnexpectedResponse) else "no answer"
            raise Unavailable(
                f"Cannot use Qdrant at {self._address} ({cause}). "
                "Start it, or correct MEMFOLD_QDRANT_URL and MEMFOLD_QDRANT_API_KEY."
            ) from error


def _pause_after(error: Unavailable) -> float:
    asked = error.__cause__.retry_after_s if isinstance(error.__cause__, ResourceExhaustedResponse) else 0
    return min(max(asked, _SHORTEST_PAUSE_SECONDS), _LONGEST_PAUSE_SECONDS)


def _sparse(indices: list[int], values: list[float]) -> models.SparseVector:
    return models.SparseVector(indices=indices, values=values)


def _filter(shelf: Shelf, window: Window) -> models.Filter:
    must: list[Any] = [models.FieldCondition(key="shelf", match=models.MatchValue(value=shelf.name))]
    if window.conversation:
        must.append(
            models.FieldCondition(key="conversation", match=models.MatchValue(value=hashed(window.conversation)))
        )
    if bounds := time_range(window):
        must.append(models.FieldCondition(key="time", range=models.Range(**bounds)))
    must += [models.FieldCondition(key="pairs", match=models.MatchAny(any=either)) for either in wanted_pairs(window)]
    return models.Filter(must=must)
