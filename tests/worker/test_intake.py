import json
from operator import attrgetter

import pytest
import redis

from memfold import Producer
from memfold_engine.ingest import dead_letters, storing
from memfold_engine.storage import replacements
from memfold_engine.storage.stream import GROUP
from memfold_schemas.errors import Unavailable
from memfold_schemas.events import STREAM, Event
from memfold_worker.intake import Intake
from tests.support.engines import Memory
from tests.support.processes import wait_until
from tests.support.traces import rows


@pytest.fixture
def engine(make_engine, postgres_url, redis_url):
    return make_engine(database_url=postgres_url, redis_url=redis_url, lease_seconds=1)


@pytest.fixture
def intake(engine):
    return Intake(engine, engine.stream)


@pytest.fixture
def client(redis_url):
    with redis.Redis.from_url(redis_url) as client:
        yield client


def add(client, **event):
    return client.xadd(STREAM, {"event": json.dumps({"user": "ana"} | event)}).decode()


def drain(intake, client):
    wait_until(lambda: intake.step() and not client.xlen(STREAM), what="an empty stream")
    assert client.xpending(STREAM, GROUP)["pending"] == 0


def texts(memory):
    return [event.text for event in memory.events()]


def test_a_replacement_comes_through_the_stream_and_one_of_itself_is_a_dead_letter(engine, intake, client, redis_url):
    with Producer(redis_url) as producer:
        producer.send("ana", "The door code is 88.", id="new", replaces=["old"])
    add(client, text="The door code is 17.", id="old")
    add(client, text="The door has no code.", id="loop", replaces=["loop"])
    drain(intake, client)
    with engine.database.read() as connection:
        assert replacements.of_user(connection, Memory(engine).row().id) == {"old": ("new",)}
    [dead] = dead_letters.list_dead(engine, "default", None, 10).dead_letters
    assert dead.reason == "replaces: must not name the event's own id"


def fail_once(monkeypatch, owner, name, intake):
    def down(*_, **__):
        raise Unavailable("down")

    with monkeypatch.context() as patch, pytest.raises(Unavailable):
        patch.setattr(owner, name, down)
        intake.step()
        intake.step()


def test_what_was_sent_before_any_worker_ran_reaches_each_user_and_tenant(engine, intake, client, redis_url):
    with Producer(redis_url) as producer, Producer(redis_url, tenant="shop") as shop:
        producer.send_many({"user": ["ana", "ben"][n % 2], "text": f"Event {n}"} for n in range(1200))
        shop.send("ana", "A basket")
    drain(intake, client)
    assert texts(Memory(engine)) == [f"Event {n}" for n in range(0, 1200, 2)]
    assert len(texts(Memory(engine, "ben"))) == 600
    assert texts(Memory(engine, tenant="shop")) == ["A basket"]


def test_an_entry_is_acknowledged_only_after_its_commit(memory, intake, client, monkeypatch):
    add(client, text="Hello")
    fail_once(monkeypatch, storing, "store", intake)
    assert (client.xpending(STREAM, GROUP)["pending"], client.xlen(STREAM), texts(memory)) == (1, 1, [])
    drain(intake, client)
    assert texts(memory) == ["Hello"]


def test_a_redelivery_is_one_event_even_if_it_came_with_no_id(memory, intake, client, monkeypatch):
    entry = add(client, text="Hello")
    fail_once(monkeypatch, memory.engine.stream, "settle", intake)
    assert (client.xlen(STREAM), texts(memory)) == (1, ["Hello"])
    drain(intake, client)
    assert [event.id for event in memory.events()] == [entry]


def test_a_dead_consumers_entries_are_taken_over(memory, intake, client):
    trimmed = add(client, text="Deleted by hand")
    add(client, text="Hello")
    memory.engine.stream.join()
    assert len(memory.engine.stream.read("dead", 10, own_pending=False)) == 2
    client.xdel(STREAM, trimmed)
    drain(intake, client)
    assert texts(memory) == ["Hello"]


def test_intake_goes_on_after_redis_has_lost_everything(memory, intake, client):
    intake.step()
    client.flushall()
    add(client, text="Hello")
    with pytest.raises(Unavailable):
        intake.step()
    drain(intake, client)
    assert texts(memory) == ["Hello"]


def test_bad_entries_are_set_aside_with_the_reason_and_the_rest_go_through(memory, intake, client):
    add(client, id="a", text="First")
    reasons = {
        client.xadd(STREAM, {"event": b"\xff\0 not JSON"}).decode(): "is not JSON",
        client.xadd(STREAM, {"event": "[1]"}).decode(): "valid dictionary",
        client.xadd(STREAM, {"text": "Hello"}).decode(): "no field named event",
        add(client, text=" "): "text: must not be blank",
        add(client, text="Hi", time="yesterday"): "time: ",
        add(client, text="Hi", user="a\0"): "user: ",
        add(client, id="a", text="Other"): "id: is already stored with other text",
    }
    add(client, text="Last\0", metadata={"score": float("nan")})
    drain(intake, client)
    assert texts(memory) == ["First", "Last\ufffd"]
    dead = dead_letters.list_dead(memory.engine, "default", None, 100).dead_letters
    assert {letter.id for letter in dead} == reasons.keys()
    for letter in dead:
        assert reasons[letter.id] in letter.reason


def test_a_dead_letter_can_be_replayed_with_a_correction(memory, intake, client):
    entry = add(client, txet="Hello")
    drain(intake, client)
    assert dead_letters.replay(memory.engine, "default", entry, Event(user="ana", text="Hello")).accepted == 1
    assert (texts(memory), dead_letters.list_dead(memory.engine, "default", None, 100).dead_letters) == (["Hello"], [])


def test_a_backlog_keeps_its_order_when_a_batch_fails_with_the_next_one_in_hand(engine, intake, client, monkeypatch):
    monkeypatch.setattr("memfold_worker.intake._BATCH", 3)
    intake.step()
    said = [f"Turn {n}" for n in range(12)]
    for text in said:
        add(client, text=text, time="2025-01-01")
    fail_once(monkeypatch, storing, "store", intake)
    drain(intake, client)
    assert texts(Memory(engine)) == said


def test_more_entries_than_lua_can_unpack_are_settled_at_once(engine, intake, client, redis_url):
    intake.step()
    with Producer(redis_url) as producer:
        producer.send_many({"user": "ana", "text": "Hello."} for _ in range(9000))
    [(_, entries)] = client.xreadgroup(GROUP, "other", {STREAM: ">"})
    engine.stream.settle([entry_id.decode() for entry_id, _ in entries[1:]])
    assert (client.xlen(STREAM), client.xpending(STREAM, GROUP)["pending"]) == (1, 1)


def test_an_entry_that_breaks_the_tokenizer_does_not_hold_up_the_others(memory, intake, client, monkeypatch):
    monkeypatch.setattr(memory.engine.tokenizer, "count", lambda text: 1 // ("Poison" not in text))
    for text in ("Before.", "Poison.", "After."):
        add(client, text=text)
    drain(intake, client)
    assert texts(memory) == ["Before.", "After."]
    assert ["Poison." in row.payload for row in rows(memory.engine)["dead_letters"]] == [True]


def test_users_who_share_a_batch_end_up_as_if_each_had_posted_alone(engine, intake, client):
    said = [{"text": "Hello there. " * count, "time": "2025-03-01T10:00:00+02:00"} for count in (1, 2, 3)]
    for count in (1, 2, 3):
        Memory(engine, f"posted-{count}").send(said[:count])
        for event in said[:count]:
            add(client, user=f"streamed-{count}", **event)
    drain(intake, client)
    counters = attrgetter("events", "new_events", "new_tokens", "source_tokens", "last_seq", "last_heading")
    for count in (1, 2, 3):
        streamed, posted = (Memory(engine, f"{way}-{count}").row() for way in ("streamed", "posted"))
        assert counters(streamed) == counters(posted)
        assert streamed.due_at > streamed.last_event_at > posted.last_event_at
