import pytest

from tests.support.engines import Memory


@pytest.fixture
def ana(make_engine):
    """A user whose versions keep no last turns word for word, so that every note has been selected."""
    return Memory(make_engine(keep_recent=0))
