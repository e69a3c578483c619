import secrets

import httpx
import pytest


@pytest.fixture
def http(server_url):
    with httpx.Client(base_url=server_url, trust_env=False, timeout=60) as client:
        yield client


@pytest.fixture
def user():
    """The path of a user whom no other test has."""
    return f"/v1/users/api-{secrets.token_hex(4)}"
