import json
import subprocess
import sys

import pytest
import redis

from memfold import Event, InvalidInput, Misconfigured, Producer, Unavailable
from tests.support.processes import free_port
from tests.support.servers import Redis


def entries(url):
    with redis.Redis.from_url(url, decode_responses=True) as client:
        return [fields for _, fields in client.xrange("memfold:events")]


def test_an_event_leaves_with_its_id_and_time(redis_url):
    with Producer(redis_url) as producer:
        id = producer.send("ana", "I moved to Lisbon.", role="user")
    [entry] = entries(redis_url)
    sent = json.loads(entry.pop("event"))
    assert (sent["id"], sent["user"], sent["text"], sent["role"]) == (id, "ana", "I moved to Lisbon.", "user")
    assert "time" in sent
    assert entry == {}


def test_sending_an_event_again_repeats_it_exactly_and_names_the_tenant(redis_url):
    event = Event(user="ana", text="Hello")
    with Producer(redis_url, tenant="shop") as producer:
        assert producer.send(event) == producer.send(event) == event.id
    first, second = entries(redis_url)
    assert first == second
    assert first["tenant"] == "shop"


def test_many_events_keep_their_order_across_chunks(redis_url):
    with Producer(redis_url) as producer:
        ids = producer.send_many({"user": "ana", "text": f"event {n}"} for n in range(2500))
    assert [json.loads(entry["event"])["id"] for entry in entries(redis_url)] == ids
    assert len(set(ids)) == 2500


def test_a_list_with_a_bad_event_sends_nothing_and_names_the_field(redis_url):
    events = [{"user": "ana", "text": "fine"}] * 1500 + [{"user": "ana", "text": "fine", "importance": 7}]
    with Producer(redis_url) as producer, pytest.raises(InvalidInput, match=r"events\[1500\]: importance"):
        producer.send_many(events)
    assert entries(redis_url) == []


def test_the_url_comes_from_dotenv(redis_url, tmp_path):
    with pytest.raises(Misconfigured, match="MEMFOLD_REDIS_URL"):
        Producer()
    (tmp_path / ".env").write_text(f"MEMFOLD_REDIS_URL={redis_url}\r\nOTHER=1\r\n", encoding="utf-8-sig")
    with Producer() as producer:
        producer.send({"user": "ana", "text": "Hello"})
    assert len(entries(redis_url)) == 1


@pytest.mark.parametrize("url", ["redis://:hunter2@127.0.0.1:{}/0", "redis://127.0.0.1:{}/0?password=hunter2"])
def test_an_unreachable_redis_is_named_without_its_password(url):
    port = free_port()
    with Producer(url.format(port)) as producer, pytest.raises(Unavailable, match=f"127.0.0.1:{port}") as caught:
        producer.send("ana", "Hello")
    assert "hunter2" not in str(caught.value)


def test_a_full_redis_is_reported_without_the_text():
    with Redis() as server, redis.Redis.from_url(server.url) as admin, Producer(server.url) as producer:
        admin.config_set("maxmemory", 1)
        with pytest.raises(Unavailable, match="is full") as caught:
            producer.send("ana", "my diagnosis")
    assert "diagnosis" not in str(caught.value)


def test_importing_memfold_loads_nothing_heavy():
    code = "import sys, memfold; print([m for m in ('numpy', 'celery', 'sqlalchemy') if m in sys.modules])"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"


def test_a_producer_goes_on_after_a_refusal_and_a_restart():
    with Redis() as server, redis.Redis.from_url(server.url) as admin, Producer(server.url) as producer:
        admin.config_set("maxmemory", 1)
        with pytest.raises(Unavailable):
            producer.send_many([{"user": "ana", "text": "refused"}] * 3)
        admin.config_set("maxmemory", 0)
        producer.send("ana", "café\r\n$3")
        server.restart()
        producer.send("ana", "again")
        assert [json.loads(entry["event"])["text"] for entry in entries(server.url)] == ["café\r\n$3", "again"]


def test_any_other_refusal_gives_the_reason_without_the_text():
    with Redis() as server, redis.Redis.from_url(server.url) as admin, Producer(server.url) as producer:
        admin.set("memfold:events", "not a stream")
        with pytest.raises(Unavailable, match="WRONGTYPE") as caught:
            producer.send("ana", "my diagnosis", id="1")
    told = f"{caught.value} {caught.value.__context__}"
    assert "diagnosis" not in told
    assert "XADD" not in told
