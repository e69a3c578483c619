"""Talks to a memfold server over HTTP. The calls themselves are described in `calls`."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, Concatenate, ParamSpec, Self

import httpx

from memfold import calls
from memfold.calls import Call, Reply
from memfold.settings import load_settings, without_secrets
from memfold.validation import EventLike, one_event
from memfold_schemas.errors import InvalidInput, Misconfigured, Unavailable
from memfold_schemas.events import Event, Receipt

Arguments = ParamSpec("Arguments")

CONNECT_SECONDS = 5
PAGE_EVENTS = 1000


def _blocking(describe: Callable[Arguments, Call[Reply]]) -> Callable[Concatenate["Client", Arguments], Reply]:
    def method(client: "Client", /, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Reply:
        return client._perform(describe(*args, **kwargs))

    method.__name__, method.__doc__ = describe.__name__, describe.__doc__
    return method


class Client:
    """A pool of connections to one server, which threads may share."""

    def __init__(self, url: str | None = None, api_key: str | None = None, *, timeout: float = 120) -> None:
        settings = load_settings()
        url, key = url or settings.url, (api_key or settings.api_key or "").strip()
        if not (key.isascii() and key.isprintable()):
            raise Misconfigured("MEMFOLD_API_KEY must be printable ASCII")
        self._server, self._timeout = without_secrets(url), timeout
        self._http = httpx.Client(base_url=_address(url), headers={"Authorization": f"Bearer {key}"} if key else {})

    events = _blocking(calls.events)
    context = _blocking(calls.context)
    recall = _blocking(calls.recall)
    compress = _blocking(calls.compress)
    runs = _blocking(calls.runs)
    run = _blocking(calls.run)
    versions = _blocking(calls.versions)
    version = _blocking(calls.version)
    diff = _blocking(calls.diff)
    rollback = _blocking(calls.rollback)
    pin = _blocking(calls.pin)
    erase_event = _blocking(calls.erase_event)
    erase_conversation = _blocking(calls.erase_conversation)
    erase_user = _blocking(calls.erase_user)
    user = _blocking(calls.user)
    users = _blocking(calls.users)
    status = _blocking(calls.status)
    dead_letters = _blocking(calls.dead_letters)
    replay_dead_letter = _blocking(calls.replay_dead_letter)
    discard_dead_letter = _blocking(calls.discard_dead_letter)
    health = _blocking(calls.health)

    def send(self, user: str | EventLike, text: str | None = None, **fields: Any) -> Receipt:
        """Store `(user, text, **fields)`, or one whole event."""
        return self.send_many([one_event(user, text, fields)])

    def send_many(self, events: Iterable[EventLike], *, restore: bool = False) -> Receipt:
        """Store any number of events, of any users. `restore` accepts events that were erased before."""
        return calls.total(self._perform(call) for call in calls.send(events, restore))

    def all_events(self, user: str, *, conversation: str | None = None) -> Iterator[Event]:
        """Every event of a user, in time order, fetched a page at a time."""
        cursor = None
        while True:
            page = self.events(user, conversation=conversation, limit=PAGE_EVENTS, cursor=cursor)
            yield from page.events
            if (cursor := page.next) is None:
                return

    def close(self) -> None:
        self._http.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _perform(self, call: Call[Reply]) -> Reply:
        try:
            response = self._http.request(
                call.method,
                call.path,
                params={name: value for name, value in call.query.items() if value is not None},
                content=call.body,
                headers={"Content-Type": "application/json"} if call.body else {},
                timeout=httpx.Timeout(None if call.waits else self._timeout, connect=CONNECT_SECONDS),
            )
        except (httpx.InvalidURL, UnicodeEncodeError):
            raise InvalidInput(f"one of {', '.join(call.query)} is too long, or is not valid text") from None
        except httpx.ReadTimeout:
            raise Unavailable(f"memfold at {self._server} did not answer in {self._timeout:g} s; see its log") from None
        except httpx.RequestError as error:
            advice = "start it with `memfold serve`, or correct MEMFOLD_URL"
            raise Unavailable(f"cannot reach memfold at {self._server} ({error}); {advice}") from None
        return call.read(response.status_code, response.content, self._server)


def _address(url: str) -> httpx.URL:
    wrong = Misconfigured("MEMFOLD_URL must look like http://127.0.0.1:8420")
    try:
        address = httpx.URL(url.strip())
    except httpx.InvalidURL:
        raise wrong from None
    if address.scheme not in ("http", "https") or not address.host or (address.port or 0) > 65535:
        raise wrong
    return address
