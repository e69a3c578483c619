"""What both index adapters must do. Set TEST_QDRANT_URL to try the client adapter on a real server."""

import os
import secrets
from datetime import UTC, datetime

import numpy as np
import pytest
from qdrant_client import QdrantClient

from memfold_engine.storage import edge_index, server_index
from memfold_engine.storage.events import Window
from memfold_engine.storage.index import Point, Shelf
from memfold_engine.values import passage_key, unit
from memfold_schemas.errors import Misconfigured

pytestmark = pytest.mark.filterwarnings("ignore:Payload indexes have no effect", "ignore:Local mode")

ANA, HER_NOTES, BEN = Shelf(2**63 - 1, "passages"), Shelf(2**63 - 1, "notes"), Shelf(2, "passages")


def day(number):
    return datetime(2025, 1, number, tzinfo=UTC)


def vector(lean):
    return unit(np.array([1, lean, 0, 0], dtype=np.float32))


def point(number, words="", lean=0, on=1, conversation=None):
    return Point(number, vector(lean), words.split(), day(on), conversation)


def search(index, words="", shelf=ANA, limit=10, **window):
    return index.search(shelf, vector(0), words.split(), Window(**window), limit)


@pytest.fixture(params=["edge", "client"])
def open_index(request, tmp_path):
    """Opens the same index each time, closing the one before."""
    opened, collection, url = [], f"test-{secrets.token_hex(6)}", os.environ.get("TEST_QDRANT_URL")

    def open_again():
        if opened:
            opened.pop().close()
        if request.param == "edge":
            opened.append(edge_index.EdgeIndex(tmp_path / "index"))
        else:
            key = os.environ.get("TEST_QDRANT_API_KEY")
            client = QdrantClient(url, api_key=key) if url else QdrantClient(path=str(tmp_path / "qdrant"))
            opened.append(server_index.ServerIndex(client, collection, url or "local"))
        return opened[0]

    yield open_again
    opened[0].destroy()
    opened[0].close()


@pytest.fixture
def index(open_index):
    index = open_index()
    index.create(4)
    return index


def test_it_has_an_identity_from_creation_until_it_is_destroyed(open_index):
    index = open_index()
    assert index.identity() is None
    index.create(4)
    assert index.identity()
    index.upsert(ANA, [point(1)])
    index.destroy()
    assert index.identity() is None
    index.create(4)
    assert index.numbers(ANA) == set()


def test_its_identity_and_points_outlast_the_process(index, open_index):
    index.upsert(ANA, [point(1, "bee"), point(2, "bee")])
    index.delete(ANA, [2])
    identity = index.identity()
    again = open_index()
    assert (again.identity(), list(search(again, "bee").sparse)) == (identity, [1])


def test_vectors_rank_by_cosine_and_terms_by_rarity(index):
    index.upsert(ANA, [point(1, "bee hive", 3), point(2, "bee honey", 1), point(3, "bee", 2), point(4, "", 0)])
    hits = search(index, "bee hive")
    assert list(hits.dense) == [4, 2, 3, 1]
    assert hits.dense[2] == pytest.approx(0.5**0.5, abs=1e-3)
    assert list(hits.sparse) == [1, 3, 2]
    assert search(index, limit=2) == ({4: hits.dense[4], 2: hits.dense[2]}, {})


def test_writing_a_point_again_replaces_it_and_deleting_twice_is_harmless(index):
    index.upsert(ANA, [point(1, "tea"), point(2)])
    index.upsert(ANA, [point(1, "coffee")])
    index.upsert(ANA, [])
    for numbers in ([2], [2, 99], []):
        index.delete(ANA, numbers)
    assert (index.numbers(ANA), search(index, "tea").sparse, list(search(index, "coffee").sparse)) == ({1}, {}, [1])


def test_one_shelf_changes_neither_the_points_nor_the_scores_of_another(index):
    index.upsert(ANA, [point(1, "bee"), point(2, "wasp")])
    alone = search(index, "bee")
    for shelf in (HER_NOTES, BEN):
        index.upsert(shelf, [point(number, "bee") for number in range(1, 20)])
        index.delete(shelf, [1])
    assert search(index, "bee") == alone
    assert index.numbers(ANA) == {1, 2}


def test_a_window_includes_its_start_but_not_its_end(index):
    index.upsert(ANA, [point(n, "bee", on=n, conversation=f"c{n % 2}") for n in range(1, 5)])
    for window, wanted in [({"since": day(2), "until": day(4)}, {2, 3}), ({"conversation": "c1"}, {1, 3})]:
        hits = search(index, "bee", **window)
        assert set(hits.dense) == set(hits.sparse) == wanted


def test_more_points_than_a_page_are_all_listed(index, monkeypatch):
    for adapter in (edge_index, server_index):
        monkeypatch.setattr(adapter, "_PAGE", 7)
    monkeypatch.setattr(server_index, "_BATCH", 7)
    monkeypatch.setattr(edge_index, "_UPDATED_AT_ONCE", 7)
    numbers = {passage_key(2**40 + seq, 3) for seq in range(30)}
    index.upsert(ANA, [point(number) for number in numbers])
    assert index.numbers(ANA) == numbers
    index.delete(ANA, numbers)
    assert index.numbers(ANA) == set()


def test_the_embedded_index_admits_one_owner(tmp_path):
    first = edge_index.EdgeIndex(tmp_path / "index")
    with pytest.raises(Misconfigured, match="MEMFOLD_HOME"):
        edge_index.EdgeIndex(tmp_path / "index")
    first.close()


def test_the_users_who_have_points_are_listed_in_order(index):
    index.upsert(HER_NOTES, [point(1)])
    index.upsert(BEN, [point(0), point(5)])
    index.upsert(Shelf(7, "passages"), [point(1)])
    index.delete(Shelf(7, "passages"), [1])
    assert [index.user_after(after) for after in (-1, BEN.user_id, ANA.user_id)] == [BEN.user_id, ANA.user_id, None]


def test_an_embedded_index_from_before_times_were_indexed_gains_that_and_finds_the_same(tmp_path):
    index = edge_index.EdgeIndex(tmp_path / "index")
    index.create(4)
    index._shard.update(edge_index.edge.UpdateOperation.delete_field_index("time"))
    index.upsert(ANA, [point(number, lean=number, on=number) for number in (1, 2, 3, 4)])
    before = search(index, since=day(2), until=day(4))
    index.maintain()
    assert "time" in index._shard.info().payload_schema
    assert list(search(index, since=day(2), until=day(4)).dense) == list(before.dense) == [2, 3]
    index.close()


@pytest.mark.parametrize("since", [1, 8, 20, 27, 29])
def test_the_few_best_since_a_time_are_found_however_many_earlier_points_beat_them(index, since):
    index.upsert(ANA, [point(on, "tea" + " and" * on, lean=on / 10, on=on) for on in range(1, 29)])
    hits = search(index, "tea", limit=3, since=day(since))
    assert list(hits.dense) == list(hits.sparse) == list(range(since, 29))[:3]
