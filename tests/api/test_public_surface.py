from urllib.parse import quote

import pytest

from tests.support.engines import example_chat
from tests.support.processes import wait_until


def send(http, user, events):
    return http.post(f"{user}/events", json={"events": events}).raise_for_status().json()


def compress(http, user, budget=None):
    return http.post(f"{user}/compress", json={"budget": budget, "wait": True}).raise_for_status().json()


def test_events_are_accepted_once_and_paged_in_time_order(http, user):
    chat = example_chat(5)
    assert send(http, user, chat[::-1])["accepted"] == 5
    receipt = send(http, user, [chat[0], chat[1] | {"text": "Other"}])
    assert receipt == {"accepted": 0, "duplicates": 1, "conflicts": [chat[1]["id"]], "erased": 0}
    first = http.get(f"{user}/events", params={"limit": 3}).json()
    second = http.get(f"{user}/events", params={"limit": 3, "cursor": first["next"]}).json()
    assert [event["id"] for event in first["events"] + second["events"]] == [event["id"] for event in chat]
    assert second["next"] is None
    assert http.get(f"{user}/events", params={"conversation": "none"}).json() == {"events": [], "next": None}
    assert len(http.get(f"{user}/events", params={"id": [chat[0]["id"], "none"]}).json()["events"]) == 1


def test_an_unknown_user_reads_as_empty(http, user):
    context = http.get(f"{user}/context").json()
    assert [context[field] for field in ("text", "tokens", "version", "notes")] == ["", 0, None, []]
    assert http.post(f"{user}/recall", json={"query": "bees"}).json()["notes"] == []
    assert http.get(f"{user}/versions").json() == {"versions": []}
    assert http.get(user).json()["events"] == 0


def test_a_memory_is_compressed_read_compared_and_rolled_back(http, user):
    send(http, user, example_chat(18))
    run = compress(http, user, 400)
    assert (run["state"], run["version"]) == ("done", 1)
    assert http.get(f"{user}/runs").json()["runs"] == [http.get(f"{user}/runs/{run['id']}").json()] == [run]
    context = http.get(f"{user}/context").json()
    assert context["version"] == 1
    assert context["notes"] == http.get(f"{user}/versions/1").json()["notes"]
    assert {"text", "time", "speaker", "sources", "topic", "kind"} <= context["notes"][0].keys()
    assert 0 < http.get(f"{user}/context", params={"budget": 90}).json()["tokens"] <= 90
    for scope in ("all", "notes", "events"):
        recalled = http.post(f"{user}/recall", json={"query": "marathon", "budget": 150, "scope": scope}).json()
        assert 0 < recalled["tokens"] <= 150
    compress(http, user, 100)
    assert http.get(f"{user}/diff").json()["removed"]
    assert http.post(f"{user}/rollback", json={"version": 1}).json()["version"] == 3
    assert [version["version"] for version in http.get(f"{user}/versions").json()["versions"]] == [3, 2, 1]
    assert http.get(f"{user}/context").json()["text"] == context["text"]


def test_the_server_does_a_run_that_nobody_waits_for(http, user):
    send(http, user, [{"text": "I keep bees."}])
    run = http.post(f"{user}/compress").json()
    assert run["state"] == "queued"
    assert wait_until(lambda: http.get(f"{user}/runs/{run['id']}").json()["version"]) == 1


def test_a_pinned_event_is_kept_word_for_word(http, user):
    chat = example_chat(18)
    send(http, user, chat)
    assert http.put(f"{user}/events/{chat[1]['id']}/pin", json={"pinned": True}).status_code == 204
    compress(http, user, 200)
    assert chat[1]["text"] in http.get(f"{user}/context").json()["text"]


def test_an_event_a_conversation_and_a_user_can_each_be_erased(http, user):
    send(http, user, [{"id": f"m/{n}", "text": f"Hive {n} has bees.", "conversation": f"c{n}"} for n in range(3)])
    compress(http, user)
    for path, left in [("/events/m%2F0", {"m/1", "m/2"}), ("/conversations/c1", {"m/2"}), ("", set())]:
        assert http.delete(user + path).status_code == 204
        for reply in (http.get(f"{user}/context"), http.post(f"{user}/recall", json={"query": "bees"})):
            assert {source for note in reply.json()["notes"] for source in note["sources"]} == left


@pytest.mark.parametrize("ending", ["/x", "%", "%2F", " ?#", "阿娜"])
def test_a_name_is_whatever_was_percent_encoded(http, user, ending):
    name = user.rpartition("/")[2]
    send(http, user + quote(ending, safe=""), [{"text": "Hello"}])
    assert [found["user"] for found in http.get("/v1/users", params={"prefix": name}).json()["users"]] == [
        name + ending
    ]


def test_an_operator_sees_health_status_and_metrics_that_name_no_user(http, user):
    send(http, user, [{"text": "Hello"}])
    assert http.get("/health").json() == http.get("/ready").json() == {"status": "ok"}
    states = {part["name"]: part["state"] for part in http.get("/v1/status").json()["components"]}
    assert (states["database"], states["index"], states["redis"]) == ("ok", "ok", "off")
    assert http.get("/v1/dead-letters").json() == {"dead_letters": [], "next": None}
    metrics = http.get("/metrics").text
    assert 'memfold_request_seconds_count{route="add_events",status="200"}' in metrics
    assert user.rpartition("/")[2] not in metrics


def test_openapi_lists_the_routes_and_their_one_error_shape(http):
    paths = http.get("/openapi.json").json()["paths"]
    endings = ["", "/events", "/events/{id}", "/context", "/recall", "/compress", "/versions", "/rollback"]
    assert {"/health", "/metrics", *(f"/v1/users/{{user}}{ending}" for ending in endings)} <= paths.keys()
    operations = [operation for methods in paths.values() for operation in methods.values()]
    assert len({operation["operationId"] for operation in operations}) == len(operations)
    for operation in operations:
        assert "422" not in operation["responses"]
        assert operation["responses"]["4XX"]["content"]["application/json"]["schema"]["$ref"].endswith("/Problem")
