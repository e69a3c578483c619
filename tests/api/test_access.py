import re
import sys

import pytest

from memfold_engine.ingest import stream_entries
from memfold_engine.storage.stream import StreamEntry
from memfold_schemas.errors import Misconfigured
from memfold_server.cli.main import main
from memfold_server.serving import serve
from tests.support.apps import bearer, client_of, new_key
from tests.support.engines import Memory
from tests.support.processes import free_port
from tests.support.traces import traces


def statuses(http, headers, chosen=lambda path: True):
    """What every route that needs a key answers. They come from the schema, so a new route cannot be missed."""
    paths = {path: methods for path, methods in http.app.openapi()["paths"].items() if chosen(path)}
    return {
        http.request(method, re.sub(r"\{\w+\}", "1", path.replace("{user}", "ana")), headers=headers).status_code
        for path, methods in paths.items()
        for method in methods
        if path not in ("/health", "/ready")
    }


@pytest.mark.parametrize("headers", [{}, bearer("mf_wrong"), bearer(""), {"Authorization": "Basic right"}])
def test_every_route_refuses_a_missing_or_wrong_key(make_engine, headers):
    http = client_of(make_engine(api_key="right"))
    assert statuses(http, headers) == {401}
    assert http.get("/health").is_success
    assert http.get("/v1/users", headers=bearer("right")).is_success


def test_a_users_key_reaches_neither_another_user_nor_the_tenants_routes(each_engine):
    http, key = client_of(each_engine), new_key(each_engine, user="Ana")
    # Through the proxy, such a key chats as its own user.
    assert statuses(http, key, lambda path: path not in ("/v1/chat/completions", "/v1/models", "/v1/me")) == {403}
    assert http.post("/v1/users/Ana/events", json={"events": [{"text": "Hi"}]}, headers=key).json()["accepted"] == 1


def test_a_tenant_sees_and_changes_nothing_of_another(database_url, make_engine):
    engine = make_engine(database_url=database_url, api_key="operator")
    http, ana = client_of(engine), Memory(engine, tenant="acme")
    ana.say("I keep bees.", id="1", conversation="1")
    run = ana.compress()
    stream_entries.deliver(engine, [stream_entries.parse_entry(StreamEntry("1", {b"event": b"{", b"tenant": b"acme"}))])
    own, before = new_key(engine, "acme"), ana.context()
    for other in (new_key(engine, "rival"), new_key(engine)):
        status = http.get("/v1/status", headers=other).json()
        assert not any(status["backlog"].values())
        assert not any(component["detail"] for component in status["components"])
        assert http.get("/metrics", headers=other).status_code == 403
        assert http.get("/v1/users", headers=other).json()["users"] == []
        assert http.get("/v1/dead-letters", headers=other).json()["dead_letters"] == []
        assert http.get(f"/v1/users/ana/runs/{run.id}", headers=other).status_code == 404
        assert max(statuses(http, other)) < 500
    assert ana.context() == before
    backlog = http.get("/v1/status", headers=own).json()["backlog"]
    assert (backlog["dead_letters"], backlog["unindexed_users"]) == (1, 1)
    assert "memfold_dead_letters 1.0" in http.get("/metrics", headers=bearer("operator")).text


def test_a_key_is_stored_as_a_hash_and_revoking_the_last_does_not_open_the_server(engine, monkeypatch, capsys):
    def keys(*arguments):
        monkeypatch.setattr(sys, "argv", ["memfold", "keys", *arguments])
        with pytest.raises(SystemExit):
            main()
        return capsys.readouterr()

    monkeypatch.setattr("memfold_engine.runtime.logs.configure", lambda _: None)
    http, made = client_of(engine), keys("create", "--tenant", "acme")
    secret, key_id = made.out.strip(), re.search(r"Made key (\w+)", made.err)[1]
    assert traces(engine, secret) == set()
    assert key_id in (listed := keys("list").out) and secret not in listed
    assert http.get("/v1/users", headers=bearer(secret)).is_success
    keys("revoke", key_id)
    assert statuses(http, bearer(secret)) == statuses(http, {}) == {401}


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "example.test"},
        {"Host": "localhost.example.test:8420"},
        {"Origin": "http://example.test"},
        {"Origin": "http://localhost:3000"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
    ],
)
def test_without_a_key_other_hosts_and_sites_are_refused(engine, headers):
    assert statuses(client_of(engine), headers) == {403}


@pytest.mark.parametrize("host", ["localhost:8420", "127.0.0.1:8420", "[::1]:8420"])
def test_without_a_key_the_servers_own_pages_are_served(engine, host):
    headers = {"Host": host, "Origin": f"http://{host}", "Sec-Fetch-Site": "same-origin"}
    assert client_of(engine).get("/v1/users", headers=headers).is_success


def test_without_a_key_the_server_listens_on_loopback_only(engine):
    with pytest.raises(Misconfigured, match="MEMFOLD_API_KEY"):
        serve(engine, "0.0.0.0", free_port())
