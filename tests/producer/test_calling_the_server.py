import pytest

from memfold import Client, InvalidInput, Misconfigured, NotFound, Unavailable, calls
from memfold_schemas import limits
from tests.support.processes import free_port


@pytest.mark.parametrize("name", ["ana/x", "ana%", "..", ".", "a?b#c", "ana%2Fx", "安娜 "])
def test_any_name_works_as_a_user_an_id_and_a_conversation(client, name):
    client.send(name, "first", id=name)
    client.send(name, "second", conversation=name)
    client.pin(name, name)
    assert [(e.user, e.pinned) for e in client.all_events(name)] == [(name, True), (name, False)]
    client.erase_event(name, name)
    assert [event.text for event in client.all_events(name, conversation=name)] == ["second"]
    client.erase_conversation(name, name)
    assert client.events(name).events == []


def test_a_big_send_is_split_and_its_receipts_are_added_up(client, user, monkeypatch):
    monkeypatch.setattr(calls, "SEND_EVENTS", 7)
    monkeypatch.setattr(calls, "PAGE_EVENTS", 4)
    events = [{"user": f"{user}{n % 2}", "id": n, "text": f"event {n}"} for n in range(20)]
    receipt = client.send_many([*events, events[0], events[1] | {"text": "other"}])
    assert (receipt.accepted, receipt.duplicates, receipt.conflicts) == (20, 1, ["1"])
    assert [event.id for event in client.all_events(f"{user}0")] == [str(n) for n in range(0, 20, 2)]
    assert [found.events for found in client.users(user).users] == [10, 10]


def test_no_request_is_past_the_body_limit_even_when_every_character_is_escaped():
    events = ({"user": "ana", "text": "\x01" * limits.TEXT_BYTES} for _ in range(7))
    assert max(len(call.body) for call in calls.send(events, restore=False)) < limits.BODY_BYTES


def test_runs_and_versions_come_back_as_models(client, user):
    client.send(user, "I am allergic to peanuts.")
    run = client.compress(user, wait=True)
    assert client.run(user, run.id).state == client.runs(user).runs[0].state == "done"
    assert client.version(user, run.version).notes == client.diff(user).added
    assert client.rollback(user, run.version).version == client.versions(user).versions[0].version
    assert "peanuts" in client.recall(user, "allergy").text
    assert client.user(user).version == client.context(user).version


def test_errors_come_back_typed(client, user):
    with pytest.raises(NotFound):
        client.version(user, 9)
    with pytest.raises(InvalidInput, match="budget"):
        client.context(user, budget=-1)
    with pytest.raises(InvalidInput, match="id"):
        client.erase_event(user, "")


def test_an_unreachable_server_is_named_with_what_to_do():
    port = free_port()
    with Client(f"http://me:hunter2@127.0.0.1:{port}") as client, pytest.raises(Unavailable) as caught:
        client.health()
    assert f"http://127.0.0.1:{port}" in str(caught.value)
    assert "memfold serve" in str(caught.value)


def test_another_programs_reply_is_not_taken_for_success():
    with pytest.raises(Misconfigured, match="MEMFOLD_URL"):
        calls.erase_user("ana").read(200, b"<html>", "the server")
    with pytest.raises(Unavailable, match="502"):
        calls.context("ana").read(502, b"Bad gateway", "the server")
