"""Writes the stores that `test_opening_released_stores.py` opens, and records what the release said was in them.

Run it once for a release, from a checkout of that release, so that only released code writes the stores:

    cd RELEASE && PYTHONPATH=. uv run python PATH/TO/write_stores.py PATH/TO/tests/releases/COMMIT

It calls that release's own modules, so it may need changes for a later one. Never write a folder a second time.
"""

import json
import subprocess
import sys
import tarfile
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx
from memfold_engine.wiring import Engine

from memfold import Client
from memfold_engine import letters
from memfold_engine.settings import load_settings
from memfold_engine.storage import keys, outbox
from memfold_engine.storage.stream import StreamEntry
from tests.llm.conftest import DIARY
from tests.support.engines import example_chat
from tests.support.llm import ScriptedLlm
from tests.support.processes import Memfold, need, wait_until
from tests.support.servers import Postgres

KEYS = {"default": ("default", None), "acme": ("acme", None), "only ana": ("default", "ana"), "revoked": ("acme", None)}
EVERY_FIELD = {
    "id": "odd/id %",
    "text": "O meu código é 東京-77 🐝.\nIt has a second line, a \\ and a 'quote'.",
    "time": "2024-02-29T23:30:00.123456+05:30",
    "role": "user",
    "speaker": "Ana",
    "conversation": "odd",
    "importance": 0.9,
    "metadata": {"tags": ["é", 1.5, None], "deep": {"yes": True}},
}
ANA = [
    EVERY_FIELD,
    {"id": "pinned", "text": "I am allergic to shellfish.", "time": "2024-03-01", "pinned": True},
    {"id": "pinned-later", "text": "My blood group is O negative.", "time": "2024-03-02"},
    {"id": "locker", "text": "My locker at the Zanzibar gym is number 4471.", "time": "2024-03-03"},
    {"id": "long", "text": " ".join(f"Shelf {n} of the cellar holds {n * 7} jars." for n in range(60))},
]
ERASED = [
    {"user": "ana", "id": "erased", "text": "My safe opens with the word Quetzal.", "time": "2024-03-04"},
    {"user": "ana", "id": "in-erased-talk", "text": "I owe Bartholomew money.", "conversation": "private"},
    {"user": "gone", "id": "of-erased-user", "text": "I live on Marmalade Street."},
]
DEAD = [
    {b"event": b'{"user": "ana", "id": "undated", "text": "I sold the piano.", "time": "soon"}'},
    {b"event": b"not JSON", b"tenant": b"acme"},
]


def write_without_llm(client):
    client.send_many([event | {"user": "ana"} for event in [*example_chat(30), *ANA]] + ERASED)
    client.compress("ana", 2000, wait=True)
    client.pin("ana", "pinned-later")
    client.compress("ana", 300, wait=True)
    client.erase_event("ana", "erased")
    client.erase_conversation("ana", "private")
    client.erase_user("gone")
    client.compress("ana", wait=True)
    client.rollback("ana", 1)
    client.send("ana", "I have started learning the accordion.", id="after-the-last-version")


def write_with_llm(client):
    times = (f"2023-05-24T10:00:{n:02}Z" for n in range(len(DIARY)))
    client.send_many(
        {"user": "ben", "id": f"d{n}", "speaker": "Ben", "text": text, "time": next(times)}
        for n, text in enumerate(DIARY)
    )
    assert client.compress("ben", 100, wait=True).cost.notes_accepted


def record(url, secret):
    """A tenant's replies, by path."""
    with httpx.Client(base_url=url, headers={"Authorization": f"Bearer {secret}"}, trust_env=False) as http:
        replies = {"/v1/dead-letters": http.get("/v1/dead-letters").json()}
        for user in http.get("/v1/users").json()["users"]:
            path = f"/v1/users/{user['user']}"
            numbers = [version["version"] for version in http.get(f"{path}/versions").json()["versions"]]
            runs = [run["id"] for run in http.get(f"{path}/runs").json()["runs"]]
            for rest in ("events", *(f"versions/{n}" for n in numbers), *(f"runs/{run}" for run in runs)):
                replies[f"{path}/{rest}"] = http.get(f"{path}/{rest}").raise_for_status().json()
    return replies


def write(home, database_url=None):
    engine = Engine(load_settings(home=home, database_url=database_url))
    engine.database.migrate()
    with engine.database.write() as connection:
        made = {label: keys.create(connection, *scope, label) for label, scope in KEYS.items()}
        keys.revoke(connection, made["revoked"][0].id)
    secrets = {label: secret for label, (_, secret) in made.items()}
    entries = [StreamEntry(f"170000000000{n}-0", fields) for n, fields in enumerate(DEAD)]
    letters.deliver(engine, letters.read_letters(engine, entries))
    env = {"MEMFOLD_HOME": home, "MEMFOLD_DATABASE_URL": database_url or "", "MEMFOLD_KEEP_RECENT": 0}
    with Memfold.serve(env) as server, Client(server.url, secrets["default"]) as client:
        write_without_llm(client)
        with Client(server.url, secrets["acme"]) as acme:
            acme.send("ana", "I drive a yellow tractor.", id="locker")
    with ScriptedLlm() as llm, Memfold.serve(env | {"MEMFOLD_LLM_URL": llm.url}) as server:
        with Client(server.url, secrets["default"]) as client:
            write_with_llm(client)
        wait_until(lambda: is_indexed(engine))
        replies = {tenant: record(server.url, secrets[tenant]) for tenant in ("default", "acme")}
    engine.close()
    return {"keys": secrets, "erased": ERASED, "replies": replies}


def is_indexed(engine):
    with engine.database.read() as connection:
        return not outbox.backlog(connection).users


def anonymous(member):
    return member.replace(uid=0, gid=0, uname="", gname="", deep=False)


def pack(archive, folder, recorded):
    (folder / "recorded.json").write_text(json.dumps(recorded, indent=1))
    with tarfile.open(archive, "x:xz") as packed:
        for path in sorted(folder.iterdir()):
            packed.add(path, path.name, filter=anonymous)


def main(target):
    target.mkdir()
    with TemporaryDirectory() as folder:
        pack(target / "sqlite.tar.xz", Path(folder), write(Path(folder) / "home"))
    with TemporaryDirectory() as folder, TemporaryDirectory() as home, Postgres(fsync=False) as postgres:
        url = postgres.new_database()
        recorded = write(Path(home), url)
        subprocess.run([need("pg_dump"), "--no-owner", "--file", f"{folder}/dump.sql", url], check=True)
        pack(target / "postgres.tar.xz", Path(folder), recorded)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
