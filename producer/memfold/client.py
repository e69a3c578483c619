"""Talks to a memfold server over HTTP. The calls themselves are described in `calls`."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, Concatenate, ParamSpec, Self

import httpx

from memfold import calls
from memfold.calls import Call, Reply
from memfold.endpoint import Endpoint
from memfold.validation import EventLike, one_event
from memfold_schemas.events import Event, Receipt

Arguments = ParamSpec("Arguments")


def _blocking(describe: Callable[Arguments, Call[Reply]]) -> Callable[Concatenate["Client", Arguments], Reply]:
    def method(client: "Client", /, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Reply:
        return client._perform(describe(*args, **kwargs))

    method.__name__, method.__doc__ = describe.__name__, describe.__doc__
    return method


class Client:
    """A pool of connections to one server, which threads may share."""

    def __init__(self, url: str | None = None, api_key: str | None = None, *, timeout: float = 120) -> None:
        self._endpoint = Endpoint(url, api_key, timeout)
        self._http = httpx.Client(base_url=self._endpoint.url, headers=self._endpoint.headers)

    events = _blocking(calls.events)
    context = _blocking(calls.context)
    recall = _blocking(calls.recall)
    messages = _blocking(calls.messages)
    record = _blocking(calls.record)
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
            page = self.events(user, conversation=conversation, limit=calls.PAGE_EVENTS, cursor=cursor)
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
        with self._endpoint.sending(call) as request:
            response = self._http.request(**request)
        return call.read(response.status_code, response.content, self._endpoint.name)
