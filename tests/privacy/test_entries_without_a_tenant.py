"""A stream entry whose tenant is not a valid name could be any tenant's, so only the operator reaches it."""

import json

import pytest
from alembic import command
from alembic.config import Config

from memfold_engine.ingest import stream_entries
from memfold_engine.storage import dead_letters
from memfold_engine.storage.database import Database
from memfold_engine.storage.stream import StreamEntry
from tests.support.apps import bearer, client_of, new_key
from tests.support.traces import traces

PAYLOAD = json.dumps({"user": "ana", "id": "pills", "text": "I take Quetiapine."})
OPERATOR = bearer("operator")


def listed(http, key):
    return [letter["id"] for letter in http.get("/v1/dead-letters", headers=key).json()["dead_letters"]]


@pytest.fixture
def engine(database_url, make_engine):
    engine = make_engine(database_url=database_url, api_key="operator")
    tenants = {"1-0": b"", "2-0": b"acme\xff", "3-0": b"x" * 300}
    entries = [StreamEntry(id, {b"event": PAYLOAD.encode(), b"tenant": name}) for id, name in tenants.items()]
    stream_entries.deliver(engine, stream_entries.parse_entries(engine, entries))
    return engine


def test_no_tenants_key_reads_counts_replays_or_deletes_it(engine):
    http = client_of(engine)
    for key in (new_key(engine), new_key(engine, "acme")):
        assert listed(http, key) == []
        assert http.get("/v1/status", headers=key).json()["backlog"]["dead_letters"] == 0
        assert http.post("/v1/dead-letters/1-0/replay", headers=key).status_code == 404
        assert http.delete("/v1/dead-letters/1-0", headers=key).status_code == 404
        assert http.delete("/v1/users/ana", headers=key).status_code == 204
    assert listed(http, OPERATOR) == ["1-0", "2-0", "3-0"]


@pytest.mark.parametrize("path", ["/v1/users/ana", "/v1/users/ana/events/pills"])
def test_the_operator_discards_and_erases_it_but_does_not_replay_it_into_a_tenant_by_accident(engine, path):
    http = client_of(engine)
    assert http.post("/v1/dead-letters/1-0/replay", headers=OPERATOR).status_code == 422
    assert http.delete("/v1/dead-letters/1-0", headers=OPERATOR).status_code == 204
    assert listed(http, OPERATOR) == ["2-0", "3-0"]
    assert http.delete(path, headers=OPERATOR).status_code == 204
    assert traces(engine, "Quetiapine") == set()


def test_one_that_the_first_release_filed_under_default_is_taken_out_of_it(database_url, make_engine):
    database, config = Database(database_url), Config()
    config.set_main_option("script_location", "memfold_migrations:")
    with database.write() as connection:
        config.attributes["connection"] = connection
        command.upgrade(config, "0001")
        reasons = {"1-0": "tenant: is not a valid name", "2-0": "time: is not a date"}
        row = {"tenant": "default", "user": "ana", "payload": PAYLOAD}
        dead_letters.add(connection, [row | {"id": id, "reason": reason} for id, reason in reasons.items()])
    database.close()
    engine = make_engine(database_url=database_url, api_key="operator")
    assert listed(client_of(engine), new_key(engine)) == ["2-0"]
    assert listed(client_of(engine), OPERATOR) == ["1-0", "2-0"]
