"""Requests to the model server at MEMFOLD_CHAT_URL, and the headers that may cross in each direction."""

from collections.abc import Iterator
from contextlib import contextmanager

import httpx
from starlette.datastructures import Headers

from memfold_engine.settings import Settings, reveal
from memfold_schemas.errors import Unavailable

# Only listed headers go up, so that a key, a cookie or a user's name cannot leave in one that nobody thought of.
_SENT = frozenset(b"accept anthropic-beta http-referer idempotency-key openai-beta x-request-id x-title".split())
# These describe the upstream's connection, encoding or site, and would be false of memfold's.
_NOT_RETURNED = (
    *b"connection keep-alive proxy- trailer transfer-encoding upgrade content-encoding content-length".split(),
    *b"date server set-cookie alt-svc strict-transport-security access-control- x-memfold-".split(),
)
_CONNECT_SECONDS = 10


class UpstreamFailed(Unavailable):
    """The model server gave no answer that can be passed on."""

    status = 502


class UpstreamSilent(UpstreamFailed):
    status = 504


class Upstream:
    def __init__(self, url: str, settings: Settings) -> None:
        self._url = httpx.URL(url)
        key = reveal(settings.chat_api_key)
        # A compressing server may hold a stream's chunks back until it has enough to compress.
        self._headers = {"Accept-Encoding": "identity"} | ({"Authorization": f"Bearer {key}"} if key else {})
        self._http = httpx.AsyncClient(
            timeout=httpx.Timeout(settings.chat_timeout_seconds, connect=_CONNECT_SECONDS),
            limits=httpx.Limits(max_connections=None, max_keepalive_connections=20),
        )

    async def open(self, path: str, client_headers: Headers, body: bytes | None) -> httpx.Response:
        """Send a request, and return once the reply's headers have come. The caller must close the reply."""
        headers = httpx.Headers([(name, value) for name, value in client_headers.raw if name in _SENT])
        headers.update(self._headers | ({} if body is None else {"Content-Type": "application/json"}))
        url = self._url.copy_with(path=f"{self._url.path.rstrip('/')}/{path}")
        # The client's own `build_request` would add the cookies that replies to other users have set.
        request = httpx.Request("GET" if body is None else "POST", url, headers=headers, content=body)
        with named_failures():
            reply = await self._http.send(request, stream=True)
        if reply.is_redirect:
            await reply.aclose()
            raise UpstreamFailed("The model server redirects, and memfold does not follow. Correct MEMFOLD_CHAT_URL.")
        return reply

    async def close(self) -> None:
        await self._http.aclose()


def returned_headers(reply: httpx.Response) -> list[tuple[bytes, bytes]]:
    return [(name.lower(), value) for name, value in reply.headers.raw if not name.lower().startswith(_NOT_RETURNED)]


@contextmanager
def named_failures() -> Iterator[None]:
    try:
        yield
    except (httpx.ReadTimeout, httpx.WriteTimeout) as error:
        raise UpstreamSilent("The model server was silent for longer than MEMFOLD_CHAT_TIMEOUT_SECONDS.") from error
    except httpx.RequestError as error:
        raise UpstreamFailed(
            f"The connection to the model server failed ({type(error).__name__}). Check it, and MEMFOLD_CHAT_URL."
        ) from error
