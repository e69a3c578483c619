"""The API in the test's own process."""

from starlette.testclient import TestClient

from memfold_engine.storage import keys
from memfold_server.api.app import make_app


def client_of(engine):
    """Background threads run only inside a `with` block on it."""
    return TestClient(make_app(engine), base_url="http://localhost")


def bearer(secret):
    return {"Authorization": f"Bearer {secret}"}


def new_key(engine, tenant="default", user=None):
    """The headers that carry it."""
    with engine.database.write() as connection:
        return bearer(keys.create(connection, tenant, user, None)[1])
