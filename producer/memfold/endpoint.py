"""Holds the server's address and key for both clients, and turns network failures into memfold's errors."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import httpx

from memfold.calls import Call
from memfold.settings import load_settings, without_secrets
from memfold_schemas.errors import InvalidInput, Misconfigured, Unavailable

CONNECT_SECONDS = 5


class Endpoint:
    def __init__(self, url: str | None, api_key: str | None, timeout: float) -> None:
        settings = load_settings()
        url, key = url or settings.url, (api_key or settings.api_key or "").strip()
        if not (key.isascii() and key.isprintable()):
            raise Misconfigured("MEMFOLD_API_KEY must be printable ASCII")
        self.url, self.headers = _address(url), {"Authorization": f"Bearer {key}"} if key else {}
        self.name, self._timeout = without_secrets(url), timeout

    @contextmanager
    def sending(self, call: Call[Any]) -> Iterator[dict[str, Any]]:
        """Yield the arguments for httpx's `request`. An httpx error inside the block becomes a memfold error."""
        try:
            yield {
                "method": call.method,
                "url": call.path,
                "params": {name: value for name, value in call.query.items() if value is not None},
                "content": call.body,
                "headers": {"Content-Type": "application/json"} if call.body else {},
                "timeout": httpx.Timeout(None if call.waits else self._timeout, connect=CONNECT_SECONDS),
            }
        except (httpx.InvalidURL, UnicodeEncodeError):
            raise InvalidInput(f"one of {', '.join(call.query)} is too long, or is not valid text") from None
        except httpx.ReadTimeout:
            raise Unavailable(f"memfold at {self.name} did not answer in {self._timeout:g} s; see its log") from None
        except httpx.RequestError as error:
            advice = "start it with `memfold serve`, or correct MEMFOLD_URL"
            raise Unavailable(f"cannot reach memfold at {self.name} ({error}); {advice}") from None


def _address(url: str) -> httpx.URL:
    wrong = Misconfigured("MEMFOLD_URL must look like http://127.0.0.1:8420")
    try:
        address = httpx.URL(url.strip())
    except httpx.InvalidURL:
        raise wrong from None
    if address.scheme not in ("http", "https") or not address.host or (address.port or 0) > 65535:
        raise wrong
    return address
