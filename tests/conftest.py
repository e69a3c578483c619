"""Real servers as fixtures, and isolation from the developer's own settings and data."""

import os
import uuid

import pytest
from hypothesis import HealthCheck, settings
from threadpoolctl import threadpool_limits

from memfold import Client
from tests.support.processes import Memfold
from tests.support.servers import Postgres, Redis

pytest_plugins = ["tests.support.engines"]

settings.register_profile(
    "repeatable", derandomize=True, deadline=None, database=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("repeatable")


def pytest_configure():
    # As the `memfold` command does for itself.
    import sklearn.cluster  # noqa: F401 - only libraries that are loaded can be limited.

    threadpool_limits(1)
    for name in [name for name in os.environ if name.upper().startswith("MEMFOLD_")]:
        del os.environ[name]


def pytest_sessionfinish(session):
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if hasattr(session.config, "workerinput"):  # One of xdist's workers; their parent sees every result.
        return
    if os.environ.get("CI") and reporter.stats.get("skipped") and session.exitstatus == pytest.ExitCode.OK:
        reporter.write_line("\nFAILED: tests were skipped, and in CI every test must run.", red=True)
        session.exitstatus = pytest.ExitCode.TESTS_FAILED


def _isolate(patch, folder):
    """Leave the developer's .env file and data folder out of reach."""
    patch.chdir(folder)
    patch.setenv("MEMFOLD_HOME", str(folder / "home"))


@pytest.fixture(scope="session", autouse=True)
def _isolated_session(tmp_path_factory):
    # Fixtures of a wider scope are built before `_isolated_test` applies.
    with pytest.MonkeyPatch.context() as patch:
        _isolate(patch, tmp_path_factory.mktemp("session"))
        yield


@pytest.fixture(autouse=True)
def _isolated_test(tmp_path, monkeypatch):
    _isolate(monkeypatch, tmp_path)


@pytest.fixture(scope="session")
def postgres_server():
    """Shared by all tests. A test that stops its server starts one of its own."""
    with Postgres(fsync=False) as server:
        yield server


@pytest.fixture(scope="session")
def redis_server():
    """Shared by all tests. A test that stops its server starts one of its own."""
    with Redis() as server:
        yield server


@pytest.fixture
def postgres_url(postgres_server):
    url = postgres_server.new_database()
    yield url
    postgres_server.drop_database(url)


@pytest.fixture
def redis_url(redis_server):
    redis_server.flush()
    return redis_server.url


@pytest.fixture(params=["sqlite", "postgres"])
def database_url(request, tmp_path):
    if request.param == "postgres":
        return request.getfixturevalue("postgres_url")
    return f"sqlite:///{tmp_path / 'memfold.db'}"


@pytest.fixture(scope="session")
def server_url():
    """An embedded `memfold serve` that all tests share, so each picks user names of its own."""
    with Memfold.serve() as server:
        yield server.url


@pytest.fixture
def client(server_url):
    with Client(server_url) as opened:
        yield opened


@pytest.fixture
def user():
    """A name that no other test has."""
    return uuid.uuid4().hex
