import asyncio
import json

import pytest
import redis

from memfold import AsyncClient, AsyncProducer, Client, NotFound, Producer, Unavailable
from tests.support.processes import free_port


@pytest.mark.parametrize(("blocking", "awaitable"), [(Client, AsyncClient), (Producer, AsyncProducer)])
def test_the_async_twin_has_every_method(blocking, awaitable):
    def public(kind):
        return {name for name in vars(kind) if not name.startswith("_")}

    assert public(blocking) == public(awaitable)


def test_an_async_client_stores_and_reads(server_url, user):
    async def use():
        async with AsyncClient(server_url) as client:
            await asyncio.gather(*(client.send(user, f"Locker {n} holds the oars.") for n in range(5)))
            with pytest.raises(NotFound):
                await client.version(user, 9)
            return [event async for event in client.all_events(user)], await client.context(user)

    events, context = asyncio.run(use())
    assert len(events) == len(context.notes) == 5


def test_an_async_client_names_a_server_that_is_down():
    with pytest.raises(Unavailable, match="memfold serve"):
        asyncio.run(AsyncClient(f"http://127.0.0.1:{free_port()}").health())


def test_an_async_producer_writes_to_the_stream(redis_url):
    async def use():
        async with AsyncProducer(redis_url) as producer:
            return [await producer.send("ana", "One."), *await producer.send_many([{"user": "ana", "text": "Two."}])]

    ids = asyncio.run(use())
    with redis.Redis.from_url(redis_url) as reader:
        assert [json.loads(fields[b"event"])["id"] for _, fields in reader.xrange("memfold:events")] == ids
