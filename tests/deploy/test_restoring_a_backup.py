"""The steps in docs/operations.md."""

import sqlite3
import subprocess
from contextlib import closing

from memfold_engine.indexer import rebuild
from tests.support.engines import Memory
from tests.support.faults import TEXTS, indexed, noted, say_all
from tests.support.processes import need


def back_up(url, file):
    if url.startswith("sqlite"):
        with closing(sqlite3.connect(url.removeprefix("sqlite:///"))) as connection:
            connection.execute("VACUUM INTO ?", [str(file)])
    else:
        subprocess.run([need("pg_dump"), "--format=custom", f"--file={file}", url], check=True)


def restore(url, file):
    if url.startswith("sqlite"):
        for old in file.parent.glob("memfold.db*"):
            old.unlink()
        file.rename(file.with_name("memfold.db"))
    else:
        flags = ["--clean", "--if-exists", "--no-owner", "--single-transaction"]
        subprocess.run([need("pg_restore"), *flags, f"--dbname={url}", file], check=True)


def test_a_backup_and_a_reindex_bring_back_the_memory_as_it_was(make_engine, database_url, embedder, tmp_path):
    memory = Memory(make_engine(database_url=database_url, embedding_url=embedder.url))
    say_all(memory)
    memory.compress()
    before = memory.context()
    back_up(database_url, tmp_path / "backup")
    memory.say("My bicycle is green.")
    memory.compress()
    memory.index()
    memory.engine.close()

    restore(database_url, tmp_path / "backup")
    memory = Memory(make_engine(database_url=database_url, embedding_url=embedder.url))
    rebuild.reindex(memory.engine, lambda *_: None)
    assert (memory.context(), indexed(memory)) == (before, 3)
    memory.say("My kayak is red.")
    assert (memory.compress().version, noted(memory)) == (2, [*TEXTS, "My kayak is red."])
