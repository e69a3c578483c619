"""What a release stored opens whole today. `write_stores.py` made the archives, in a folder for each release.

The SQLite archive holds a whole home with its embedded index. The Postgres one holds a dump, and its index is rebuilt.
"""

import json
import subprocess
import tarfile
from contextlib import closing, contextmanager
from pathlib import Path

import httpx
import pytest
import sqlalchemy as sa

from memfold import Client, Forbidden, Unauthorized
from memfold_engine.storage.database import Database
from memfold_engine.storage.tables import summaries
from tests.support.engines import Memory
from tests.support.llm import ScriptedLlm, error
from tests.support.processes import Memfold, need, wait_until

HERE = Path(__file__).parent


class Store:
    """A server on a released store, and what the release recorded about that store."""

    def __init__(self, url, database_url, llm, recorded):
        self.url, self.database_url, self.llm = url, database_url, llm
        self.keys, self.erased, self.replies = recorded["keys"], recorded["erased"], recorded["replies"]

    def client(self, key="default"):
        return Client(self.url, self.keys[key])

    def get(self, path, key="default"):
        headers = {"Authorization": f"Bearer {self.keys[key]}"}
        return httpx.get(self.url + path, headers=headers, trust_env=False, timeout=60).raise_for_status().json()


def unpacked(name, request, folder):
    """Unpack a store, and return the URL of its database."""
    with tarfile.open(HERE / f"{name}.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    url = f"sqlite:///{folder}/home/memfold.db"
    if (folder / "dump.sql").exists():
        url = request.getfixturevalue("postgres_server").new_database()
        restore = [need("psql"), "--no-psqlrc", "--set=ON_ERROR_STOP=1", "--file", folder / "dump.sql", url]
        subprocess.run(restore, check=True, stdout=subprocess.DEVNULL)
    return url


@contextmanager
def served(request, folder):
    url = unpacked(request.param, request, folder)
    env = {"MEMFOLD_HOME": folder / "home", "MEMFOLD_KEEP_RECENT": 0}
    if not url.startswith("sqlite"):
        env["MEMFOLD_DATABASE_URL"] = url
    with ScriptedLlm() as llm, Memfold.serve(env | {"MEMFOLD_LLM_URL": llm.url}) as server:
        yield Store(server.url, url, llm, json.loads((folder / "recorded.json").read_text()))


STORES = [f"{release}/{database}" for release in ["fdee147"] for database in ("sqlite", "postgres")]


@pytest.fixture(scope="module", params=STORES)
def store(request, tmp_path_factory):
    """Shared by the tests that change nothing."""
    with served(request, tmp_path_factory.mktemp("store")) as opened:
        yield opened


@pytest.fixture(params=STORES)
def own_store(request, tmp_path):
    with served(request, tmp_path) as opened:
        yield opened


def only_as_in(old, new):
    """`new` without the fields that were added since `old` was recorded."""
    if isinstance(old, dict) and isinstance(new, dict):
        return {name: only_as_in(old[name], value) for name, value in new.items() if name in old}
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return list(map(only_as_in, old, new))
    return new


@pytest.mark.parametrize("kind", ["/events", "/versions/", "/runs/", "/dead-letters"])
def test_what_was_stored_reads_as_the_release_read_it(store, kind):
    recorded = {(key, path): old for key in store.replies for path, old in store.replies[key].items() if kind in path}
    assert len(recorded) > 1
    for (key, path), old in recorded.items():
        old = {name: value for name, value in old.items() if name != "topics"}  # The map is drawn, and not stored.
        new = store.get(path, key)
        if kind == "/versions/":  # The order of the notes is not stored either, and pins now come first.
            for version in (old, new):
                version["notes"] = sorted(version["notes"], key=lambda note: (note["time"], note["text"]))
        assert only_as_in(old, new) == old, path


def test_the_llms_summaries_are_kept_for_later_runs(store, make_engine):
    """No route lists them, and a run is free to choose other notes, so this one test reads SQL."""
    with make_engine(database_url=store.database_url).database.read() as connection:
        kept = connection.execute(sa.select(summaries.c.text, summaries.c.passages)).all()
    shown = store.replies["default"]["/v1/users/ben/versions/1"]["notes"]
    assert {row.text for row in kept} >= {note["text"] for note in shown if note["kind"] == "summary"} != set()
    events = store.replies["default"]["/v1/users/ben/events"]["events"]
    assert len({key for row in kept for key in row.passages}) == len(events)


def test_released_summaries_serve_while_the_llm_is_down(own_store):
    own_store.llm.script = lambda _: error(503, "busy")
    with own_store.client() as client:
        assert client.compress("ben", 90, wait=True).llm_error
        assert {note.item for note in client.context("ben").notes if note.kind == "summary"} == {False}


def test_pins_still_hold(store):
    with store.client() as client:
        pinned = {event.id: event.text for event in client.all_events("ana") if event.pinned}
        assert pinned.keys() == {"pinned", "pinned-later"}
        assert all(text in client.context("ana").text for text in pinned.values())


def test_a_released_note_is_standing_if_it_was_pinned(store):
    with store.client() as client:
        notes = [note for one in client.versions("ana").versions for note in client.version("ana", one.version).notes]
    assert {(note.pinned, note.part, note.replaced_by) for note in notes} == {
        (True, "standing", ()),
        (False, "body", ()),
    }


def test_a_released_pin_can_be_replaced(own_store):
    with own_store.client() as client:
        client.send("ana", "The allergy test came back clear.", id="clear", replaces=["pinned"])
        assert client.context("ana", budget=0).omitted.pinned == ["pinned-later"]
        client.erase_event("ana", "clear")
        assert set(client.context("ana", budget=0).omitted.pinned) == {"pinned", "pinned-later"}


def test_erased_events_are_still_refused(store):
    with store.client() as client:
        receipt = client.send_many(store.erased)
    assert (receipt.accepted, receipt.erased) == (0, 3)


def test_each_key_reaches_what_it_did_and_no_more(store):
    with store.client("acme") as acme, store.client("only ana") as ana, store.client("revoked") as revoked:
        assert [event.text for event in acme.all_events("ana")] == ["I drive a yellow tractor."]
        assert ana.user("ana").events == len(store.replies["default"]["/v1/users/ana/events"]["events"])
        with pytest.raises(Forbidden):
            ana.user("ben")
        with pytest.raises(Unauthorized):
            revoked.user("ana")
    assert httpx.get(f"{store.url}/v1/users", trust_env=False).status_code == 401


def test_recall_finds_old_events_once_the_index_has_caught_up(store):
    with store.client() as client:
        wait_until(lambda: not client.status().backlog.unindexed_users, 60, "the index")
        assert "4471" in client.recall("ana", "Which locker at the Zanzibar gym?").text
        assert "accordion" in client.recall("ana", "learning the accordion").text
        assert "tractor" not in client.recall("ana", "yellow tractor").text


@pytest.mark.parametrize("archive", STORES)
def test_metadata_that_a_release_left_out_of_its_index_is_found_before_and_after_indexing(
    archive, request, tmp_path, make_engine
):
    """The archives have no metadata that a filter could name, so an event that they indexed is given some."""
    url = unpacked(archive, request, tmp_path)
    with closing(Database(url)) as database, database.write() as connection:
        described = sa.text("UPDATE events SET metadata = :metadata WHERE id = 'locker'")
        connection.execute(described, {"metadata": json.dumps({"vendor": "Kestrelworks", "floor": 2})})
    ana = Memory(make_engine(home=tmp_path / "home", database_url=url))
    for _ in range(2):
        assert ana.recall("Kestrelworks").notes[0].text.endswith("[vendor = Kestrelworks]")
        assert [note.sources for note in ana.recall("gym", where={"floor": 2}).notes] == [("locker",)]
        ana.index()
        assert ana.row().indexed_seq == ana.row().last_seq


def test_runs_erasure_and_rollback_go_on_from_what_was_stored(own_store):
    with own_store.client() as client:
        _has_the_llm_rewrite_its_summaries_as_items(client)
        _runs_on_old_and_new_events(client)
        _erases_from_old_versions(client)
        letter = client.dead_letters().dead_letters[0]
        assert client.replay_dead_letter(letter.id, json.loads(letter.payload) | {"time": "2024-05-01"}).accepted == 1
        client.erase_user("ben")
        assert [user.user for user in client.users().users] == ["ana"]
        assert client.rollback("ana", 2).parent == 2
    with own_store.client("acme") as acme:
        assert [event.id for event in acme.all_events("ana")] == ["locker"]


def _has_the_llm_rewrite_its_summaries_as_items(client):
    assert {note.item for note in client.version("ben", 1).notes if note.kind == "summary"} == {False}
    assert client.compress("ben", 90, wait=True).state == "done"
    assert {note.item for note in client.context("ben").notes if note.kind == "summary"} == {True}


def _runs_on_old_and_new_events(client):
    last = client.user("ana").version
    client.send("ana", "My passport expires in June.", pinned=True)
    run = client.compress("ana", 400, wait=True)
    version = client.version("ana", run.version)
    assert (run.state, version.events) == ("done", client.user("ana").events)
    assert version.version > last
    assert version.tokens <= 400
    pinned = {"I am allergic to shellfish.", "My blood group is O negative.", "My passport expires in June."}
    assert {note.text for note in version.notes if note.pinned} == pinned


def _erases_from_old_versions(client):
    def everything():
        versions = [client.version("ana", listed.version) for listed in client.versions("ana").versions]
        return str([versions, client.events("ana"), client.context("ana"), client.recall("ana", "gym locker")])

    assert "Zanzibar" in str(client.version("ana", 1))
    client.erase_event("ana", "locker")
    assert "Zanzibar" not in everything()
    assert "shellfish" in str(client.version("ana", 1))
