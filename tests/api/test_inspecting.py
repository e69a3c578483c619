from datetime import UTC, datetime, timedelta

import pytest

from memfold_engine.storage import history
from tests.support.apps import client_of, new_key
from tests.support.engines import Memory

ANA = "/v1/users/ana"
START = datetime(2025, 3, 1, tzinfo=UTC)


@pytest.fixture
def api(each_engine):
    return client_of(each_engine)


def get(api, path, **parameters):
    return api.get(path, params=parameters).raise_for_status().json()


def all_ids(api, **parameters):
    found, page = [], {"next": ""}
    while page["next"] is not None:
        page = get(api, f"{ANA}/events", cursor=page["next"], **parameters)
        found += [event["id"] for event in page["events"]]
    return found


def test_events_are_paged_newest_first_within_their_filters(api, each_memory):
    each_memory.send(
        {"id": str(n), "text": f"Hive {n}", "time": START + timedelta(days=n // 2), "conversation": "ab"[n % 2]}
        for n in range(9)
    )
    assert all_ids(api, order="desc", limit=2) == list("876543210")
    window = {"since": "2025-03-02T01:00:00+01:00", "until": "2025-03-05T00:00:00Z"}
    assert all_ids(api, order="desc", limit=1, conversation="b", **window) == list("753")
    assert all_ids(api, order="desc", limit=2, search="HIVE", **window) == list("765432")
    for wrong in ({"order": "up"}, {"id": "1", "search": "x"}, {"serch": "x"}, {"version": 1}):
        assert api.get(f"{ANA}/events", params=wrong).json()["code"] == "invalid_input"


def test_a_search_ignores_case_and_accents_and_takes_wildcards_as_text(api, each_memory, monkeypatch):
    texts = {"z": "Met ZOË today", "r": "Я живу в МОСКВЕ", "c": "我姓王。", "p": "50% off a_b", "n": "500 of axb"}
    texts["long"] = "Words and words. " * 3000 + "Straße"
    each_memory.send({"id": id, "text": text} for id, text in texts.items())
    wanted = {"zoe": "z", "Zoë": "z", "москве": "r", "王": "c", "0%": "p", "a_b": "p", "STRASSE": "long"}
    assert {search: all_ids(api, search=search) for search in wanted} == {s: [id] for s, id in wanted.items()}
    assert all_ids(api, search="\\") == []
    monkeypatch.setattr(history, "SEARCHED_CHARACTERS", 1)
    assert all_ids(api, search="OF", order="desc") == ["n", "p"]


def test_users_are_found_by_any_part_of_their_name(api, each_engine):
    for name in ("al-noor", "NOOR", "Zoë", "老王", "100%"):
        Memory(each_engine, name).say("Hello")
    Memory(each_engine, "noor", tenant="other").say("Hello")

    def names(search, **more):
        return {user["user"] for user in get(api, "/v1/users", search=search, **more)["users"]}

    assert [names(s) for s in ("Noor", "zoe", "王", "%")] == [{"al-noor", "NOOR"}, {"Zoë"}, {"老王"}, {"100%"}]
    first = get(api, "/v1/users", search="noor", limit=1)
    assert names("noor", cursor=first["next"]) == {"al-noor", "NOOR"} - {first["users"][0]["user"]}


def test_a_key_learns_whom_it_may_reach(engine):
    reply = client_of(engine).get("/v1/me", headers=new_key(engine, "acme", "ana"))
    assert reply.json() == {"tenant": "acme", "user": "ana", "operator": False}


def test_a_summary_tells_what_the_prompt_gets_and_what_a_run_would_undo(api, each_memory):
    each_memory.say("I keep bees.")
    each_memory.compress(60)
    each_memory.say("I sell honey.")
    summary = get(api, f"{ANA}/summary")
    assert summary["context_tokens"] == each_memory.context().tokens > summary["version_tokens"]
    assert (summary["rolled_back_to"], summary["pins_left_out"]) == (None, [])
    each_memory.say("A long pinned document. " * 100, id="big", pinned=True)
    each_memory.compress()
    each_memory.roll_back(1)
    summary = get(api, f"{ANA}/summary")
    assert (summary["rolled_back_to"], summary["held"], summary["pins_left_out"]) == (1, True, ["big"])
    assert get(api, f"{ANA}/history", id="big")["entries"][0]["pin_left_out"]
    run = api.post(f"{ANA}/compress", params={"create": False}).json()
    assert get(api, f"{ANA}/summary")["open_run"]["id"] == run["id"]


def test_an_erased_user_is_not_found_and_a_run_need_not_bring_them_back(api, each_memory):
    each_memory.say("I keep bees.")
    each_memory.erase()
    for reply in (api.get(f"{ANA}/summary"), api.post(f"{ANA}/compress", params={"create": False})):
        assert (reply.status_code, reply.json()["detail"]) == (404, "No such user.")
    assert get(api, f"{ANA}/history")["entries"] == get(api, "/v1/users")["users"] == []


def test_the_replies_to_an_event_end_at_the_next_turn_of_a_person(api, each_memory):
    turns = [("user", "a"), ("assistant", "b"), ("tool", "a"), ("assistant", "a"), ("user", "a"), ("assistant", "a")]
    each_memory.send(
        {"id": str(n), "text": f"Turn {n}", "role": role, "conversation": chat} for n, (role, chat) in enumerate(turns)
    )
    assert [event["id"] for event in get(api, f"{ANA}/events/0/replies")["events"]] == ["2", "3"]
    assert api.get(f"{ANA}/events/none/replies").status_code == 404


def test_the_client_lists_and_searches_newest_first(client):
    name = "inspected-by-client"
    for day, text in enumerate(["Café one", "Tea", "CAFE two", "cafe three"]):
        client.send(name, text, time=START + timedelta(days=day))
    page = client.events(name, order="desc", search="café", until=START + timedelta(days=3))
    assert [event.text for event in page.events] == ["CAFE two", "Café one"]
    assert [found.user for found in client.users(search="ED-BY-CL").users] == [name]
