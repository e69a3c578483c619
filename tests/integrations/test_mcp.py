"""The official client against a real server."""

import asyncio
from contextlib import asynccontextmanager

import httpx
import httpx2
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

from memfold_engine.storage import keys
from tests.support.processes import Memfold


@asynccontextmanager
async def connected(url, key=None):
    headers = {"Authorization": f"Bearer {key}"} if key else {}
    async with (
        httpx2.AsyncClient(headers=headers) as http,
        Client(streamable_http_client(url, http_client=http)) as mcp,
    ):
        yield mcp


def test_a_memory_is_stored_recalled_and_forgotten(server_url, client, user):
    async def use():
        async with connected(f"{server_url}/mcp?user={user}") as mcp:
            assert {tool.name for tool in (await mcp.list_tools()).tools} == {"remember", "recall", "context", "forget"}
            stored = (await mcp.call_tool("remember", {"text": "My bicycle is a green Brompton."})).content[0].text
            (found,) = (await mcp.call_tool("recall", {"query": "Which bike?"})).structured_content["result"]
            assert (found["text"], found["ids"]) == ("My bicycle is a green Brompton.", [stored])
            assert (await mcp.call_tool("context", {})).content[0].text == client.context(user).text
            assert (await mcp.call_tool("context", {"user": "another"})).is_error
            assert (await mcp.call_tool("forget", {"id": "a-guess"})).is_error
            assert "blank" in (await mcp.call_tool("remember", {"text": " "})).content[0].text
            assert not (await mcp.call_tool("forget", {"id": stored})).is_error

    asyncio.run(use())
    assert client.context(user).notes == []


def test_recall_takes_a_filter(server_url, client, user):
    for floor in (3, "3"):
        client.send(user, "The lift stuck.", id=repr(floor), metadata={"floor": floor})

    async def use():
        async with connected(f"{server_url}/mcp?user={user}") as mcp:
            return (await mcp.call_tool("recall", {"query": "", "where": {"floor": 3}})).structured_content["result"]

    assert [found["ids"] for found in asyncio.run(use())] == [["3"]]


def test_a_key_reaches_only_its_own_tenant_and_user(engine):
    with engine.database.write() as connection:
        ana, other = (keys.create(connection, tenant, "ana", None)[1] for tenant in ("shop", "other"))

    async def use(url):
        async with connected(url, ana) as mcp:
            await mcp.call_tool("remember", {"text": "My bicycle is a green Brompton."})
            assert "Brompton" in (await mcp.call_tool("context", {})).content[0].text
            assert (await mcp.call_tool("remember", {"text": "Hello.", "user": "ben"})).is_error
        async with connected(url, other) as mcp:
            assert (await mcp.call_tool("context", {})).content[0].text == ""

    with Memfold.serve({"MEMFOLD_HOME": engine.settings.home}) as server:
        asyncio.run(use(f"{server.url}/mcp"))
        assert httpx.post(f"{server.url}/mcp", json={}).status_code == 401
        assert "Brompton" not in server.log()


def test_a_fact_can_replace_an_earlier_one(server_url, client, user):
    async def use():
        async with connected(f"{server_url}/mcp?user={user}") as mcp:
            old = (await mcp.call_tool("remember", {"text": "The desk is on floor three."})).content[0].text
            assert (await mcp.call_tool("remember", {"text": "No desk.", "replaces": ["a-guess"]})).is_error
            await mcp.call_tool("remember", {"text": "The desk is on floor five.", "replaces": [old]})

    asyncio.run(use())
    assert [note.text for note in client.context(user).notes] == ["The desk is on floor five."]
