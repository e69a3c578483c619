"""Sends events to the Redis stream that memfold's workers read."""

import asyncio
from collections.abc import Iterable
from typing import Any, Self

import redis
from redis.backoff import ExponentialWithJitterBackoff
from redis.retry import Retry

from memfold.settings import load_settings, without_secrets
from memfold.validation import EventLike, as_json, many_events, one_event, valid_name
from memfold_schemas.errors import MemfoldError, Misconfigured, Unavailable
from memfold_schemas.events import DEFAULT_TENANT, STREAM

CHUNK_EVENTS = 1000
CHUNK_BYTES = 4 * 1024 * 1024


class Producer:
    """A connection to Redis that threads may share.

    An event gets its id and time before it leaves, so sending the same `Event` again never stores it twice.
    """

    def __init__(self, redis_url: str | None = None, tenant: str = DEFAULT_TENANT) -> None:
        url = redis_url or load_settings().redis_url
        if not url:
            raise Misconfigured("MEMFOLD_REDIS_URL is not set; set it, or send over HTTP with memfold.Client")
        self._server = without_secrets(url)
        tenant = valid_name("tenant", tenant)
        tenant_field = [] if tenant == DEFAULT_TENANT else ["tenant", tenant]
        # The command has no MAXLEN, because trimming would drop entries that no worker has read.
        self._arguments = [word.encode() for word in (STREAM, "*", *tenant_field, "event")]
        self._retry = Retry(ExponentialWithJitterBackoff(base=0.05, cap=0.5), retries=2)
        try:
            self._redis = redis.Redis.from_url(url, socket_connect_timeout=3, socket_timeout=10)
        except ValueError:
            raise Misconfigured("MEMFOLD_REDIS_URL must look like redis://:password@host:6379/0") from None

    def send(self, user: str | EventLike, text: str | None = None, **fields: Any) -> str:
        """Send `(user, text, **fields)`, or one whole event, and return its id."""
        return self.send_many([one_event(user, text, fields)])[0]

    def send_many(self, events: Iterable[EventLike]) -> list[str]:
        """Send events in order and return their ids."""
        ids: list[str] = []
        chunk: list[bytes] = []
        size = 0
        for event in many_events(events):
            ids.append(event.id)
            chunk.append(as_json(event).encode())
            size += len(chunk[-1])
            if len(chunk) == CHUNK_EVENTS or size >= CHUNK_BYTES:
                self._append(chunk)
                chunk, size = [], 0
        if chunk:
            self._append(chunk)
        return ids

    def close(self) -> None:
        self._redis.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _append(self, payloads: list[bytes]) -> None:
        try:
            self._retry.call_with_retry(lambda: self._add_to_stream(payloads), lambda _: None)
        except redis.RedisError as error:
            raise self._explain(error) from None

    def _add_to_stream(self, payloads: list[bytes]) -> None:
        pipeline = self._redis.pipeline(transaction=False)
        for payload in payloads:
            # This is faster than `xadd`, which would check its options and encode the same words for each event.
            pipeline.execute_command("XADD", *self._arguments, payload)  # type: ignore[no-untyped-call]
        # If the pipeline raised the error itself, it would add the command, and so the user's text, to the message.
        for reply in pipeline.execute(raise_on_error=False):
            if isinstance(reply, redis.RedisError):
                raise reply

    def _explain(self, error: redis.RedisError) -> MemfoldError:
        server = f"Redis at {self._server}"
        if isinstance(error, redis.OutOfMemoryError):
            return Unavailable(f"{server} is full; start `memfold worker` to drain it or raise maxmemory, then resend")
        if isinstance(error, redis.AuthenticationError):
            return Misconfigured(f"{server} refused the sign-in; check the user and password in MEMFOLD_REDIS_URL")
        if isinstance(error, redis.ConnectionError | redis.TimeoutError):
            return Unavailable(f"cannot reach {server}; start it or correct MEMFOLD_REDIS_URL, then resend")
        return Unavailable(f"{server} refused the events ({error}); check that MEMFOLD_REDIS_URL names a primary")


class AsyncProducer:
    """The producer for asyncio apps. It checks and sends events in a thread, so the event loop is not blocked."""

    def __init__(self, redis_url: str | None = None, tenant: str = DEFAULT_TENANT) -> None:
        self._producer = Producer(redis_url, tenant)

    async def send(self, user: str | EventLike, text: str | None = None, **fields: Any) -> str:
        # The event is made before the thread starts, so that its time is the time of this call.
        return await asyncio.to_thread(self._producer.send, one_event(user, text, fields))

    async def send_many(self, events: Iterable[EventLike]) -> list[str]:
        return await asyncio.to_thread(self._producer.send_many, events)

    async def close(self) -> None:
        self._producer.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.close()
