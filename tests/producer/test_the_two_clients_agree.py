import asyncio
import inspect

import pytest

from memfold import AsyncClient, Client, calls


def public(kind):
    return sorted(name for name in vars(kind) if not name.startswith("_"))


SINGLE_REQUESTS = sorted(set(public(Client)) - {"send", "send_many", "all_events", "close"})


def test_both_clients_have_the_same_methods():
    assert public(AsyncClient) == public(Client)


@pytest.mark.parametrize("name", ["__init__", *public(Client)])
def test_help_shows_the_same_named_parameters_and_description_for_both(name):
    blocking, awaited = getattr(Client, name), getattr(AsyncClient, name)
    assert inspect.signature(blocking).parameters == inspect.signature(awaited).parameters
    assert not {"args", "kwargs"} & set(inspect.signature(blocking).parameters)
    assert blocking.__doc__
    assert blocking.__doc__ == awaited.__doc__


@pytest.mark.parametrize("name", SINGLE_REQUESTS)
def test_a_method_has_the_parameters_defaults_and_reply_of_its_request(name):
    request = inspect.signature(getattr(calls, name))
    for kind in (Client, AsyncClient):
        method = inspect.signature(getattr(kind, name))
        assert list(method.parameters.values())[1:] == list(request.parameters.values())
        assert calls.Call[method.return_annotation] == request.return_annotation


class Keeping:
    """Stands in for a client's connection, and keeps the call that it is asked to perform."""

    def _perform(self, call):
        self.call = call
        return call


class AsyncKeeping(Keeping):
    async def _perform(self, call):
        return super()._perform(call)


@pytest.mark.parametrize("name", SINGLE_REQUESTS)
def test_every_argument_reaches_the_request(name, monkeypatch):
    request = inspect.signature(getattr(calls, name))
    monkeypatch.setattr(calls, name, request.bind)
    by_position = [p.name for p in request.parameters.values() if p.kind is not p.KEYWORD_ONLY]
    by_name = {p.name: p.name for p in request.parameters.values() if p.kind is p.KEYWORD_ONLY}
    blocking, awaited = Keeping(), AsyncKeeping()
    getattr(Client, name)(blocking, *by_position, **by_name)
    asyncio.run(getattr(AsyncClient, name)(awaited, *by_position, **by_name))
    assert blocking.call == awaited.call == request.bind(*by_position, **by_name)
