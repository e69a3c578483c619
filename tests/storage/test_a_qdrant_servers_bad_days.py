import threading

import pytest

from memfold_engine.indexer import sync
from memfold_schemas.errors import Unavailable
from memfold_server.gauges import Gauges
from tests.support.engines import Memory
from tests.support.faults import component, say_all
from tests.support.processes import wait_until
from tests.support.qdrant import HANG, Qdrant

SEARCH = "POST /points/query/batch"


@pytest.fixture
def qdrant():
    with Qdrant() as server:
        yield server


@pytest.fixture
def engine(make_engine, qdrant):
    return make_engine(qdrant_url=qdrant.url)


@pytest.fixture
def memory(engine):
    memory = Memory(engine)
    say_all(memory)
    memory.index()
    return memory


@pytest.mark.parametrize("made", [0, 1, 2])
def test_a_collection_left_without_its_payload_indexes_gets_them(engine, qdrant, made):
    qdrant.fault = lambda request: (500, {}) if request == "PUT /index" and len(qdrant.indexed) == made else None
    with pytest.raises(Unavailable):
        sync.prepare(engine)
    qdrant.fault = lambda _: None
    sync.prepare(engine)
    assert set(qdrant.indexed) == {"shelf", "conversation", "time", "pairs"}
    qdrant.requests.clear()
    sync.prepare(engine)
    assert all(request.startswith("GET") for request in qdrant.requests)


@pytest.mark.parametrize("wait", ["30", "Wed, 21 Oct 2099 07:28:00 GMT"])
def test_a_rate_limit_is_an_outage_like_any_other(memory, qdrant, wait):
    qdrant.fault = lambda _: (429, {"Retry-After": wait})
    assert "Porto" in memory.recall("Where does my sister live?").text
    assert "429" in component(memory.engine, "index").detail
    memory.erase()
    assert memory.row() is None


@pytest.mark.parametrize("fault", [HANG, (429, {"Retry-After": "30"})])
def test_recalls_do_not_wait_for_a_server_that_has_just_failed(memory, qdrant, fault):
    qdrant.fault = lambda _: fault
    for _ in range(6):
        assert "Porto" in memory.recall("Where does my sister live?").text
    assert qdrant.requests.count(SEARCH) <= 2  # The first recall's, and perhaps one in the background.


def test_recall_returns_to_the_server_once_it_answers(memory, qdrant):
    qdrant.fault = lambda _: HANG
    memory.recall("sister")
    qdrant.fault = lambda _: None
    wait_until(lambda: memory.recall("sister") and qdrant.requests.count(SEARCH) > 3, what="searches")
    asked = qdrant.requests.count(SEARCH)
    memory.recall("sister")
    assert qdrant.requests.count(SEARCH) == asked + 1


def test_a_scrape_ends_while_checks_hang_and_does_not_pile_them_up(make_engine, qdrant, redis_url, monkeypatch):
    engine = make_engine(qdrant_url=qdrant.url, redis_url=redis_url)
    _ = engine.model
    release, waiting, ended = threading.Event(), [], []

    def hang():
        waiting.append(1)
        release.wait(30)
        ended.append(1)

    monkeypatch.setattr(engine.index, "identity", hang)
    monkeypatch.setattr(engine.stream, "length", hang)
    gauges, hanging = Gauges(engine), []
    for _ in range(2):
        found = {(s.name, *s.labels.values()): s.value for family in gauges.collect() for s in family.samples}
        assert not ended
        assert [found["memfold_component_up", name] for name in ("database", "index", "redis")] == [1, 0, 0]
        assert found["memfold_due_users",] == 0
        hanging.append(len(waiting))
    release.set()
    assert hanging[0] == hanging[1]


def test_an_erasure_has_the_server_vacuum_for_one_deleted_point_until_it_is_done(memory, qdrant):
    def vacuums_one_point_in(points):
        settings = qdrant.optimizers
        return points >= settings["vacuum_min_vector_number"] and 1 / points > settings["deleted_threshold"]

    memory.erase(event=memory.events()[0].id)
    qdrant.colour = "yellow"
    memory.index()
    assert vacuums_one_point_in(100) and vacuums_one_point_in(10**8)
    assert qdrant.optimizers["vacuum_min_vector_number"] >= 100  # Qdrant refuses less.
    qdrant.colour = "green"
    sync.prepare(memory.engine)
    assert not vacuums_one_point_in(100)
