import numpy as np
import pytest
import sqlalchemy as sa
import wordfreq

from memfold_engine.indexer import rebuild, sync
from memfold_engine.runs import turns
from memfold_engine.storage import tables
from memfold_engine.values import unit
from memfold_schemas.errors import Misconfigured, Unavailable
from tests.llm.conftest import DIARY
from tests.support.engines import Memory
from tests.support.faults import TEXTS, ask, component, indexed, run_out_leases, say_all, take_turns
from tests.support.llm import ScriptedLlm


@pytest.fixture
def engine(engine_with):
    return engine_with()


def stored_vectors(memory):
    with memory.engine.database.read() as connection:
        return list(connection.scalars(sa.select(tables.passages.c.vector).order_by(tables.passages.c.key)))


def vectors(embedder, texts):
    return unit(np.array([embedder.vector(text) for text in texts], dtype=np.float32))


@pytest.fixture
def memory(memory):
    say_all(memory)
    memory.compress()
    memory.index()
    return memory


@pytest.mark.parametrize("restarted", [True, False])
@pytest.mark.parametrize("size", [64, 48])
def test_another_model_is_refused_until_a_reindex(memory, embedder, engine_with, size, restarted):
    embedder.model, embedder.size = "second", size
    if restarted:
        memory.engine.close()
        memory = Memory(engine_with())
    memory.say("My bicycle is green.")
    turns.take_turn(memory.engine, ask(memory))
    sync.sync_next(memory.engine)
    assert "memfold reindex" in memory.runs()[0].error
    assert "memfold reindex" in component(memory.engine, "embedder").detail
    for refused in (lambda: sync.prepare(memory.engine), lambda: memory.recall("Porto")):
        with pytest.raises(Misconfigured, match="memfold reindex"):
            refused()
    assert len(stored_vectors(memory)) == 3
    assert "green" in memory.context().text

    rebuild.reindex(memory.engine, lambda *_: None)
    assert np.allclose(stored_vectors(memory), vectors(embedder, [*TEXTS, "My bicycle is green."]), atol=0.01)
    assert indexed(memory) == 4
    assert all("Porto" in memory.recall("sister", scope=scope).text for scope in ("notes", "events"))
    assert take_turns(memory).version == 2


def test_setting_the_model_back_is_enough(memory, embedder):
    embedder.model = "second"
    memory.say("My bicycle is green.")
    turns.take_turn(memory.engine, ask(memory))
    embedder.model = "first"
    assert take_turns(memory).version == 2


def test_a_reindex_that_is_cut_short_leaves_no_old_vector_and_the_indexer_finishes_it(memory, embedder):
    embedder.model, embedder.status = "second", lambda texts: 503 if TEXTS[0] in texts else 200
    with pytest.raises(Unavailable, match="1 users are not indexed"):
        rebuild.reindex(memory.engine, lambda *_: None)
    assert not any(vector.size for vector in stored_vectors(memory))
    embedder.status = lambda _: 200
    run_out_leases(memory.engine)
    sync.sync_next(memory.engine)
    assert indexed(memory) == 3


def test_an_endpoint_gets_the_key_and_its_rows_are_put_in_order(engine_with, embedder):
    texts = [f"Text {number}" for number in range(150)]
    assert np.allclose(engine_with(embedding_api_key="secret").embedder.embed(texts), vectors(embedder, texts))
    assert embedder.keys_seen == {"Bearer secret"}


def test_the_local_model_gives_each_of_many_texts_its_own_row(make_engine):
    embed = make_engine(threads=2).embedder.embed
    texts = [f"{'Very ' * (number % 7)}{word}" for number, word in enumerate(wordfreq.top_n_list("en", 2250)[2000:])]
    alone = np.concatenate([embed([text]) for text in texts])
    assert (embed(texts) @ alone.T).argmax(axis=1).tolist() == list(range(len(texts)))


def test_summaries_are_embedded_once_for_a_new_model(engine_with, embedder):
    seen = []
    with ScriptedLlm() as llm:
        memory = Memory(engine_with(llm_url=llm.url, keep_recent=0), "ben")
        memory.send({"speaker": "Ben", "text": text} for text in DIARY)
        assert memory.compress(100).cost.notes_accepted == 6
        embedder.model = "second"
        rebuild.reindex(memory.engine, lambda *_: None)
        embedder.status = lambda texts: seen.extend(texts) or 200
        for _ in range(3):
            memory.compress(100)
    assert seen.count("Ben: lent my kayak to Henrique") == 1
