from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest

from memfold_engine.ingest import storing
from memfold_engine.reads import events
from memfold_engine.storage import outbox
from memfold_schemas.errors import InvalidInput
from memfold_schemas.events import EventQuery
from tests.support.engines import Memory


def test_the_same_id_is_a_duplicate_and_with_other_text_a_conflict(each_memory):
    first = each_memory.send([{"id": "a", "text": "One"}, {"id": "a", "text": "One"}, {"id": "a", "text": "Uno"}])
    assert (first.accepted, first.duplicates, first.conflicts) == (1, 1, ["a"])
    second = each_memory.send([{"id": "a", "text": "One"}, {"id": "a", "text": "Eins"}, {"id": "b", "text": "One"}])
    assert (second.accepted, second.duplicates, second.conflicts) == (1, 1, ["a"])
    assert [(event.id, event.text) for event in each_memory.events()] == [("a", "One"), ("b", "One")]


def test_clients_that_send_the_same_ids_at_once_store_each_once(each_memory):
    batch = [{"id": number, "text": f"Event {number}"} for number in range(50)]
    with ThreadPoolExecutor(4) as pool:
        receipts = list(pool.map(each_memory.send, [batch, batch[::-1]] * 2))
    assert sum(receipt.accepted for receipt in receipts) == len(each_memory.events()) == each_memory.row().events == 50


def test_events_are_listed_by_when_they_happened_and_keep_their_offset(each_memory):
    times = ["1000-01-01T00:00:00+14:00", "2025-03-03T00:30:00+05:45", "2025-03-02T23:30:00-08:00"]
    each_memory.send([{"text": "Hello", "time": time} for time in reversed(times)])
    assert [event.time.isoformat() for event in each_memory.events()] == times
    assert {"2 March 2025", "3 March 2025"} <= set(each_memory.context().text.splitlines())


def test_every_field_reads_back_as_it_was_sent(each_memory):
    sent = {"id": "m-41", "text": " 我对花生过敏\r\n", "role": "user", "speaker": "Ana", "conversation": "c-7"}
    sent |= {"importance": 0.9, "pinned": True, "replaces": ["m-40"], "metadata": {"z": [1, 2**70], "a": {"b": None}}}
    each_memory.send([sent])
    (event,) = each_memory.events()
    assert event.model_dump(exclude={"user", "time"}) == sent
    assert list(event.metadata) == ["z", "a"]


def test_what_a_database_would_refuse_is_stored_sensibly_and_compressed(each_memory):
    awkward = {"text": "a\0b \ud83d <|endoftext|>", "speaker": "A\0", "metadata": {"k\0": float("nan")}}
    assert each_memory.send([awkward, {"text": "Fine", "id": "😀" * 256, "conversation": "😀" * 256}]).accepted == 2
    event = each_memory.events()[0]
    assert (event.text, event.metadata) == ("a\ufffdb \ufffd <|endoftext|>", {"k\ufffd": None})
    assert each_memory.compress().state == "done"
    assert event.text in each_memory.context().text


def test_thousands_go_in_at_once_and_page_out_once_each_in_order(each_memory):
    start = datetime(2025, 1, 1, tzinfo=UTC)
    # Seven events share each moment, so a page ends in the middle of one.
    batch = [
        {"id": n, "text": f"Event {n}", "time": start + timedelta(seconds=n // 7), "conversation": f"c{n % 2}"}
        for n in range(3000)
    ]
    assert each_memory.send(batch).accepted == 3000

    def paged(conversation):
        ids, cursor = [], None
        for _ in range(3 if conversation else 6):
            page = events.list_events(
                each_memory.engine, each_memory.owner, EventQuery(conversation=conversation, cursor=cursor, limit=500)
            )
            ids, cursor = ids + [int(event.id) for event in page.events], page.next
        assert cursor is None
        return ids

    assert paged(None) == list(range(3000))
    assert paged("c1") == list(range(1, 3000, 2))


def test_users_with_similar_names_are_apart(each_engine):
    names = [("ana", "default"), ("Ana", "default"), ("ana%", "default"), ("007", "default"), ("7", "default")]
    memories = [Memory(each_engine, *name) for name in [*names, ("ana", "other")]]
    for memory in memories:
        memory.say(str(memory.owner), id="same")
    assert [[event.text for event in memory.events()] for memory in memories] == [[str(m.owner)] for m in memories]


def test_a_batch_that_fails_halfway_leaves_nothing(each_memory, monkeypatch):
    monkeypatch.setattr(outbox, "add", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        each_memory.say("Hello")
    assert each_memory.row() is None


def test_an_empty_batch_makes_no_user(each_memory):
    assert storing.add_events(each_memory.engine, each_memory.owner, []).accepted == 0
    assert each_memory.row() is None


def test_an_event_for_another_user_is_refused_by_position(memory):
    with pytest.raises(InvalidInput, match=r"events\.1\.user"):
        memory.send([{"text": "Mine"}, {"text": "His", "user": "ben"}])
    assert memory.events() == []
