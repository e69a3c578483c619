import uuid

import pytest

from memfold import Client


@pytest.fixture
def client(server_url):
    with Client(server_url) as opened:
        yield opened


@pytest.fixture
def user():
    return f"user-{uuid.uuid4().hex[:8]}"
