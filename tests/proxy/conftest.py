import httpx
import pytest

from tests.proxy.chats import KEY, UPSTREAM_KEY, Chatter
from tests.support.apps import bearer
from tests.support.processes import Memfold
from tests.support.upstream import ScriptedUpstream, saying


@pytest.fixture(scope="session")
def _upstream():
    with ScriptedUpstream() as upstream:
        yield upstream


@pytest.fixture
def upstream(_upstream):
    _upstream.script, _upstream.seen = saying("Noted."), []
    _upstream.left.clear()
    return _upstream


@pytest.fixture(scope="session")
def proxy(_upstream):
    env = {"MEMFOLD_CHAT_URL": _upstream.url, "MEMFOLD_CHAT_API_KEY": UPSTREAM_KEY, "MEMFOLD_API_KEY": KEY}
    with Memfold.serve(env | {"MEMFOLD_CHAT_MEMORY_SECONDS": 60}) as server:
        yield server


@pytest.fixture
def http(proxy, upstream):
    with httpx.Client(base_url=proxy.url, headers=bearer(KEY), trust_env=False, timeout=60) as client:
        yield client


@pytest.fixture
def chatter(http, user):
    return Chatter(http, user)
