"""Passes the upstream's reply on to the client as it comes, and stops the upstream's work if the client leaves."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from contextlib import aclosing

import httpx
from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from memfold_server.proxy.replies import Reply
from memfold_server.proxy.upstream import named_failures, returned_headers

Record = Callable[[Reply], Awaitable[object]]
"""Starts to record an exchange. The recording goes on whether or not its result is awaited."""


class Relay(Response):
    def __init__(
        self, call: Callable[[], Awaitable[httpx.Response]], headers: Mapping[str, str], record: Record | None = None
    ) -> None:
        super().__init__()
        self._call, self._record, self._reply = call, record, Reply()
        self._own_headers = [(name.lower().encode(), value.encode()) for name, value in headers.items()]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        relaying, leaving = asyncio.create_task(self._relay(send)), asyncio.create_task(_until_gone(receive))
        try:
            await asyncio.wait([relaying, leaving], return_when=asyncio.FIRST_COMPLETED)
        finally:
            relaying.cancel()
            leaving.cancel()
        await asyncio.wait([relaying])
        if relaying.cancelled():
            self._start_recording()
        else:
            relaying.result()

    async def _relay(self, send: Send) -> None:
        async with aclosing(await self._call()) as reply:
            headers = [*returned_headers(reply), *self._own_headers]
            if not reply.is_success:
                self._record = None
            with named_failures():
                if reply.headers.get("content-type", "").lower().startswith("text/event-stream"):
                    headers.append((b"x-accel-buffering", b"no"))  # nginx would otherwise hold the chunks back.
                    await send({"type": "http.response.start", "status": reply.status_code, "headers": headers})
                    await self._stream(reply, send)
                    return
                body = await reply.aread()
        if self._record:
            self._reply.read_whole(body)
        await self._wait_for_recording()
        headers.append((b"content-length", str(len(body)).encode()))
        await send({"type": "http.response.start", "status": reply.status_code, "headers": headers})
        await send({"type": "http.response.body", "body": body})

    async def _stream(self, reply: httpx.Response, send: Send) -> None:
        async for chunk in reply.aiter_bytes():
            if self._record:
                self._reply.read_chunk(chunk)
            # A client goes on as soon as it sees `data: [DONE]`, and its next chat should know of this one.
            if self._record and self._reply.ended:
                end = max(chunk.rfind(b"data:"), 0)
                await send({"type": "http.response.body", "body": chunk[:end], "more_body": True})
                await self._wait_for_recording()
                chunk = chunk[end:]
            await send({"type": "http.response.body", "body": chunk, "more_body": True})
        if self._reply.message():
            await self._wait_for_recording()
        self._record = None
        await send({"type": "http.response.body", "body": b""})

    def _start_recording(self) -> Awaitable[object] | None:
        record, self._record = self._record, None
        return record(self._reply) if record and self._reply.begun and not self._reply.failed else None

    async def _wait_for_recording(self) -> None:
        if recording := self._start_recording():
            await asyncio.shield(recording)


async def _until_gone(receive: Receive) -> None:
    while (await receive())["type"] != "http.disconnect":
        pass
