"""Checks a chat's key, and lets known callers go on chatting while the database is down."""

import hashlib
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import NamedTuple

from starlette.datastructures import Headers

from memfold_engine.engine import Engine
from memfold_schemas.errors import Unauthorized, Unavailable
from memfold_server.api.access import Caller, identify, is_configured_key, refuse_other_sites
from memfold_server.proxy.lanes import Lane

_TRUSTED_SECONDS = 24 * 60 * 60


class _Accepted(NamedTuple):
    caller: Caller
    at: float


class Admission:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._lane = Lane(engine.settings.chat_memory_seconds)
        self._accepted: dict[bytes, _Accepted] = {}
        self.keyless = False
        """True if the server needed no key when the database last answered."""

    async def identify(self, secret: str | None, headers: Headers) -> Caller:
        if is_configured_key(self._engine, secret):
            return Caller(operator=True)
        try:
            with self.noting_refusal(secret):
                caller = await self._lane.call(partial(identify, self._engine, secret, headers))
        except Unavailable:
            if known := self._known(secret, headers):
                return known._replace(checked=False)
            raise
        self.note(secret, caller)
        return caller

    def note(self, secret: str | None, caller: Caller) -> None:
        """Keep what the database said about a key."""
        # Without MEMFOLD_API_KEY, only a server that has no keys takes a caller for an operator.
        self.keyless = caller.operator and not self._engine.settings.api_key
        if not caller.operator:
            self._accepted[_digest(secret)] = _Accepted(caller, time.monotonic())

    @contextmanager
    def noting_refusal(self, secret: str | None) -> Iterator[None]:
        try:
            yield
        except Unauthorized:
            self.keyless = False
            self._accepted.pop(_digest(secret), None)
            raise

    def _known(self, secret: str | None, headers: Headers) -> Caller | None:
        if self.keyless:
            refuse_other_sites(headers)
            return Caller()
        accepted = self._accepted.get(_digest(secret))
        return accepted.caller if accepted and time.monotonic() - accepted.at < _TRUSTED_SECONDS else None


def _digest(secret: str | None) -> bytes:
    return hashlib.sha256((secret or "").encode()).digest()
