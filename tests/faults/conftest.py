import pytest

from tests.support.embedder import ScriptedEmbedder


@pytest.fixture
def embedder():
    with ScriptedEmbedder() as server:
        yield server


@pytest.fixture
def engine_with(make_engine, postgres_url, embedder):
    """Engines that share one Postgres and one scripted embedder."""
    return lambda **settings: make_engine(database_url=postgres_url, embedding_url=embedder.url, **settings)


@pytest.fixture
def engine(engine_with):
    return engine_with()
