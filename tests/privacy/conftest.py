import pytest

from tests.support.engines import Memory


@pytest.fixture
def ana(database_url, redis_url, make_engine):
    """A user of an engine with Redis, on SQLite and on Postgres."""
    return Memory(make_engine(database_url=database_url, redis_url=redis_url, keep_recent=0))
