"""Searching one shelf of an Edge shard, by meaning and by terms."""

from collections.abc import Sequence
from typing import Any

import qdrant_edge as edge

from memfold_engine.storage.events import Window
from memfold_engine.storage.index import DENSE, SPARSE, Hits, Shelf, hashed, sparse_query, time_range, wanted_pairs
from memfold_engine.values import Vector

_EVERYTHING = Window()
_FEW_HITS, _DEEPER = 10, 5

_Search = tuple[edge.Query, edge.SearchParams]


def search(
    shard: edge.EdgeShard, shelf: Shelf, vector: Vector, terms: Sequence[str], window: Window, limit: int
) -> Hits:
    searches = [(edge.Query.Nearest(vector.tolist(), DENSE), edge.SearchParams(exact=True))]
    if terms:
        own_idf = edge.SearchParams(idf=edge.IdfParams(corpus=within(shelf)))
        searches.append((edge.Query.Nearest(edge.SparseVector(*sparse_query(terms)), SPARSE), own_idf))
    if not window.since or window.until or limit > _FEW_HITS:
        return Hits.of(_run(shard, searches, within(shelf, window), limit))
    # Checking every point's time takes several times as long as scoring it. So the few best points since a time are
    # first looked for among the best of any time.
    since, found = window.since.timestamp(), []
    of_any_time = _run(shard, searches, within(shelf, window._replace(since=None)), _DEEPER * limit, ["time"])
    for one, best in zip(searches, of_any_time, strict=True):
        later = [hit for hit in best if hit.payload["time"] >= since]
        enough = len(later) >= limit or len(best) < _DEEPER * limit
        found += [later[:limit]] if enough else _run(shard, [one], within(shelf, window), limit)
    return Hits.of(found)


def _run(
    shard: edge.EdgeShard, searches: Sequence[_Search], among: edge.Filter, limit: int, fields: list[str] | None = None
) -> list[list[Any]]:
    requests = [
        edge.QueryRequest(limit, query=query, filter=among, params=params, with_payload=fields or False)
        for query, params in searches
    ]
    return shard.query_batch(edge.QueryBatchRequest(requests))


def within(shelf: Shelf, window: Window = _EVERYTHING) -> edge.Filter:
    must: list[Any] = [edge.FieldCondition("shelf", match=edge.MatchValue(shelf.name))]
    if window.conversation:
        must.append(edge.FieldCondition("conversation", match=edge.MatchValue(hashed(window.conversation))))
    if bounds := time_range(window):
        must.append(edge.FieldCondition("time", range=edge.RangeFloat(**bounds)))
    must += [edge.FieldCondition("pairs", match=edge.MatchAny(either)) for either in wanted_pairs(window)]
    return edge.Filter(must=must)
