"""`Client` for asyncio apps. It performs the same described calls."""

from collections.abc import AsyncIterator, Callable, Coroutine, Iterable
from typing import Any, Concatenate, Self

import httpx

from memfold import calls
from memfold.calls import Call, Reply
from memfold.client import Arguments
from memfold.endpoint import Endpoint
from memfold.validation import EventLike, one_event
from memfold_schemas.events import Event, Receipt


def _awaitable(
    describe: Callable[Arguments, Call[Reply]],
) -> Callable[Concatenate["AsyncClient", Arguments], Coroutine[Any, Any, Reply]]:
    async def method(client: "AsyncClient", /, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Reply:
        return await client._perform(describe(*args, **kwargs))

    method.__name__, method.__doc__ = describe.__name__, describe.__doc__
    return method


class AsyncClient:
    """A pool of connections to one server, which the tasks of one event loop may share."""

    def __init__(self, url: str | None = None, api_key: str | None = None, *, timeout: float = 120) -> None:
        self._endpoint = Endpoint(url, api_key, timeout)
        self._http = httpx.AsyncClient(base_url=self._endpoint.url, headers=self._endpoint.headers)

    events = _awaitable(calls.events)
    context = _awaitable(calls.context)
    recall = _awaitable(calls.recall)
    messages = _awaitable(calls.messages)
    record = _awaitable(calls.record)
    compress = _awaitable(calls.compress)
    runs = _awaitable(calls.runs)
    run = _awaitable(calls.run)
    versions = _awaitable(calls.versions)
    version = _awaitable(calls.version)
    diff = _awaitable(calls.diff)
    rollback = _awaitable(calls.rollback)
    pin = _awaitable(calls.pin)
    erase_event = _awaitable(calls.erase_event)
    erase_conversation = _awaitable(calls.erase_conversation)
    erase_user = _awaitable(calls.erase_user)
    user = _awaitable(calls.user)
    users = _awaitable(calls.users)
    status = _awaitable(calls.status)
    dead_letters = _awaitable(calls.dead_letters)
    replay_dead_letter = _awaitable(calls.replay_dead_letter)
    discard_dead_letter = _awaitable(calls.discard_dead_letter)
    health = _awaitable(calls.health)

    async def send(self, user: str | EventLike, text: str | None = None, **fields: Any) -> Receipt:
        return await self.send_many([one_event(user, text, fields)])

    async def send_many(self, events: Iterable[EventLike], *, restore: bool = False) -> Receipt:
        return calls.total([await self._perform(call) for call in calls.send(events, restore)])

    async def all_events(self, user: str, *, conversation: str | None = None) -> AsyncIterator[Event]:
        cursor = None
        while True:
            page = await self.events(user, conversation=conversation, limit=calls.PAGE_EVENTS, cursor=cursor)
            for event in page.events:
                yield event
            if (cursor := page.next) is None:
                return

    async def close(self) -> None:
        await self._http.aclose()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.close()

    async def _perform(self, call: Call[Reply]) -> Reply:
        with self._endpoint.sending(call) as request:
            response = await self._http.request(**request)
        return call.read(response.status_code, response.content, self._endpoint.name)
