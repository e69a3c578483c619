import random
import re

from memfold_engine.storage import passages
from memfold_engine.storage.edge_index import EdgeIndex
from memfold_engine.storage.index import Point, Shelf, hashed
from tests.support.apps import client_of
from tests.support.engines import Memory, example_chat
from tests.support.traces import files_holding


def as_the_index_stores(passage, folder):
    """Edge has its own encoding of a vector, so the bytes are taken from an index that holds no other."""
    index = EdgeIndex(folder)
    index.create(len(passage.vector))
    index.upsert(Shelf(1, "passages"), [Point(1, passage.vector, [], passage.time, None)])
    index.close()
    with next(folder.glob("**/vector_storage-dense/*/chunk_0.mmap")).open("rb") as file:
        return file.read(64)


def test_no_file_holds_an_erased_event_after_the_204_while_the_server_runs(memory, tmp_path_factory):
    engine, home = memory.engine, memory.engine.settings.home
    memory.send(example_chat(30))
    memory.say("I take Quetiapine for my insomnia.", id="secret", conversation="zqclinic", metadata={"dr": "Xavier"})
    memory.compress()
    memory.index()
    with engine.database.read() as connection:
        [passage] = passages.between(connection, memory.row().id, 30, 31)
    in_sql = b"Quetiapine", b"Xavier", b"zqclinic", passage.vector.astype("<f2").tobytes()[:64]
    in_index = as_the_index_stores(passage, tmp_path_factory.mktemp("alone") / "index"), hashed("zqclinic").encode()
    assert all(files_holding(home, needle) for needle in (*in_sql, *in_index))
    segments = set(home.glob("index/shard/segments/*"))

    with client_of(engine) as http:
        assert http.delete("/v1/users/ana/events/secret").status_code == 204
        # Edge packs hashed terms, so no search of bytes finds them. The files that held them must be gone.
        assert segments and not any(segment.exists() for segment in segments)
        assert files_holding(home, *in_sql, *in_index) == set()
        assert http.post("/v1/users/ana/recall", json={"query": "work"}).json()["notes"]


def test_no_copy_stays_where_sqlite_once_moved_a_row(engine):
    chance = random.Random(1)
    for number in range(3):
        said = [(at, chance.choice("abc")) for at in range(2000)]
        Memory(engine, f"u{number}").send(
            {"text": f"ZQ{talk}{at}QZ " + "x " * chance.randrange(10, 250), "conversation": talk} for at, talk in said
        )
    for number in range(3):
        for talk in "ab":
            Memory(engine, f"u{number}").erase(conversation=talk)
    content = b"".join(path.read_bytes() for path in engine.settings.home.glob("memfold.db*"))
    assert set(re.findall(rb"ZQ([abc])\d+QZ", content)) == {b"c"}
