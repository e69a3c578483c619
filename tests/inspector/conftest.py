import pytest

from memfold import Client
from tests.support.browser import chromium
from tests.support.inspector import KEY, Page
from tests.support.processes import Memfold
from tests.support.relay import Relay


@pytest.fixture(scope="module")
def server():
    with Memfold.serve({"MEMFOLD_API_KEY": KEY}) as running:
        yield running


@pytest.fixture(scope="module")
def browser():
    with chromium() as opened:
        yield opened


@pytest.fixture(scope="module")
def client(server):
    with Client(server.url, KEY) as opened:
        yield opened


@pytest.fixture
def relay(server, browser):
    with Relay(server.url) as running:
        yield running
        browser.get("about:blank")


@pytest.fixture
def visit(server, browser):
    return lambda **place: Page(browser, server.url, **place)


@pytest.fixture
def send(client, user):
    """Sends events, given as dicts, as the test's own user."""
    return lambda *events: client.send_many([event | {"user": user} for event in events])
