"""The Redis stream that producers write to, read through one consumer group."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import Any, NamedTuple

import redis

from memfold_engine.settings import address
from memfold_schemas.errors import Misconfigured, Unavailable
from memfold_schemas.events import STREAM

GROUP = "intake"
_PAGE = 1000
# A script, because a full Redis refuses every command inside MULTI, even those that free memory.
# Lua's stack takes a few thousand arguments at most.
_SETTLE = """
local ids = cjson.decode(ARGV[2])
for at = 1, #ids, 1000 do
    local last = math.min(at + 999, #ids)
    redis.call('XACK', KEYS[1], ARGV[1], unpack(ids, at, last))
    redis.call('XDEL', KEYS[1], unpack(ids, at, last))
end
"""


class StreamEntry(NamedTuple):
    id: str
    fields: dict[bytes, bytes]

    @property
    def added(self) -> datetime:
        try:
            return datetime.fromtimestamp(int(self.id.partition("-")[0]) / 1000, UTC)
        except (OverflowError, ValueError, OSError):  # A producer chose the id itself.
            return datetime.now(UTC)


def _entries(rows: Any) -> list[StreamEntry]:
    return [StreamEntry(entry_id.decode(), fields) for entry_id, fields in rows if fields is not None]


class Stream:
    def __init__(self, url: str) -> None:
        self.address = address(url)
        try:
            self._redis: Any = redis.Redis.from_url(url, socket_timeout=10, socket_connect_timeout=3)
        except ValueError:
            raise Misconfigured("MEMFOLD_REDIS_URL: must look like redis://:password@host:6379/0") from None

    @contextmanager
    def _named_failures(self) -> Iterator[None]:
        try:
            yield
        except redis.OutOfMemoryError as error:
            raise Unavailable(f"Redis at {self.address} is full. Raise its maxmemory.") from error
        except redis.RedisError as error:
            raise Unavailable(
                f"Cannot use Redis at {self.address} ({type(error).__name__}). Start it, or correct MEMFOLD_REDIS_URL."
            ) from error

    def join(self) -> bool:
        """Make the group, from the start of the stream, unless it exists. False if Redis is too full to make it."""
        with self._named_failures():
            try:
                self._redis.xgroup_create(STREAM, GROUP, id="0", mkstream=True)
            except redis.OutOfMemoryError:
                # A full Redis refuses to create the group even if it already exists.
                if not self._redis.xlen(STREAM):
                    raise
                return any(group["name"] == GROUP.encode() for group in self._redis.xinfo_groups(STREAM))
            except redis.ResponseError as error:
                if "BUSYGROUP" not in str(error):
                    raise
        return True

    def oldest(self, count: int) -> list[StreamEntry]:
        """Read the oldest entries without the consumer group. Another worker may read the same ones."""
        with self._named_failures():
            return _entries(self._redis.xrange(STREAM, count=count))

    def read(self, consumer: str, count: int, own_pending: bool) -> list[StreamEntry]:
        """New entries, waiting up to a second; or those that this consumer read before and did not settle."""
        with self._named_failures():
            reply = self._redis.xreadgroup(GROUP, consumer, {STREAM: "0" if own_pending else ">"}, count, block=1000)
        return _entries(reply[0][1]) if reply else []

    def abandoned(self, consumer: str, idle_seconds: float, count: int) -> Iterator[list[StreamEntry]]:
        """Take over what other consumers read and never settled, and forget those consumers once they hold nothing."""
        cursor, idle = b"0-0", int(idle_seconds * 1000)
        while True:
            with self._named_failures():
                cursor, rows, *_ = self._redis.xautoclaim(STREAM, GROUP, consumer, idle, cursor, count)
            yield _entries(rows)
            if cursor == b"0-0":
                break
        with self._named_failures():
            for other in self._redis.xinfo_consumers(STREAM, GROUP):
                # Deleting a consumer discards what it holds, so only one silent for an hour goes.
                if not other["pending"] and other["idle"] > 3_600_000:
                    self._redis.xgroup_delconsumer(STREAM, GROUP, other["name"])

    def settle(self, ids: Sequence[str]) -> None:
        """Acknowledge and delete these entries. The stream is never trimmed by length, so no unstored entry is lost."""
        if ids:
            with self._named_failures():
                self._redis.eval(_SETTLE, 1, STREAM, GROUP, json.dumps(ids))

    def everything(self) -> Iterator[StreamEntry]:
        """Every entry that is there now, read or not."""
        with self._named_failures():
            start, last = "-", self._redis.xrevrange(STREAM, count=1)
            while last and (entries := _entries(self._redis.xrange(STREAM, start, last[0][0], _PAGE))):
                yield from entries
                start = f"({entries[-1].id}"

    def length(self) -> int:
        with self._named_failures():
            return int(self._redis.xlen(STREAM))

    def queued(self, queue: str) -> int:
        """How many messages wait in one of Celery's queues, which are lists on the same server."""
        with self._named_failures():
            return int(self._redis.llen(queue))

    def close(self) -> None:
        self._redis.close()
