"""The proxy's two routes."""

import json
import logging
from functools import partial
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Request
from pydantic import BaseModel, ValidationError
from starlette.responses import Response

from memfold_engine.engine import Engine
from memfold_engine.reads.messages import read_messages
from memfold_engine.runtime import metrics
from memfold_engine.runtime.logs import log
from memfold_engine.storage.columns import now
from memfold_engine.storage.users import Owner
from memfold_schemas.errors import InvalidInput, NotFound, describe
from memfold_schemas.events import Name
from memfold_schemas.messages import MessagesRequest
from memfold_server.api.access import TheCaller, path_name
from memfold_server.proxy.lanes import Lane
from memfold_server.proxy.recorder import Recorder
from memfold_server.proxy.recording import Chat, record
from memfold_server.proxy.relay import Relay
from memfold_server.proxy.upstream import Upstream

PATHS = ("/v1/chat/completions", "/v1/models")
_ANY_OBJECT = {"requestBody": {"required": True, "content": {"application/json": {"schema": {"type": "object"}}}}}

router = APIRouter(tags=["proxy"])


class Proxy:
    def __init__(self, engine: Engine, url: str) -> None:
        self.engine = engine
        self.upstream = Upstream(url, engine.settings)
        self.reads = Lane(engine.settings.chat_memory_seconds)
        self.recorder = Recorder(engine.settings.chat_memory_seconds)

    async def close(self) -> None:
        await self.recorder.finish()
        await self.upstream.close()


async def _proxy(request: Request) -> Proxy:
    proxy: Proxy | None = request.app.state.proxy
    if proxy is None:
        raise NotFound("The proxy is off. Set MEMFOLD_CHAT_URL on the server to your model server's URL, with /v1.")
    return proxy


TheProxy = Annotated[Proxy, Depends(_proxy)]


@router.get("/v1/models")
async def list_models(proxy: TheProxy, _: TheCaller, request: Request) -> Response:
    """The models of the server at MEMFOLD_CHAT_URL."""
    return Relay(partial(proxy.upstream.open, "models", request.headers, None), {})


@router.post("/v1/chat/completions", openapi_extra=_ANY_OBJECT)
async def chat_completions(proxy: TheProxy, caller: TheCaller, request: Request) -> Response:
    """OpenAI's chat completions, from the server at MEMFOLD_CHAT_URL, with the user's memory added and kept up."""
    sent = await request.body()
    fields = _json_object(sent)
    call = partial(proxy.upstream.open, "chat/completions", request.headers)
    user = caller.user or _header(request, "X-Memfold-User") or _body_user(fields)
    if user is None:
        return Relay(partial(call, sent), _outcome("no-user"))
    if not caller.checked:
        return Relay(partial(call, sent), _outcome("unavailable"))
    conversation = _header(request, "X-Memfold-Conversation")
    chat = Chat(Owner(caller.tenant, user), fields.get("messages", []), conversation, now())
    outcome, body = await _add_memory(proxy, chat, fields)
    headers = _outcome(outcome)
    if outcome == "unreadable":
        return Relay(partial(call, sent), headers)
    return Relay(
        partial(call, body or sent),
        headers,
        lambda reply: proxy.recorder.start(partial(record, proxy.engine, chat, reply.message()), outcome == "added"),
    )


async def _add_memory(proxy: Proxy, chat: Chat, fields: dict[str, Any]) -> tuple[str, bytes | None]:
    """Return the outcome, and the request's new body if it has one."""

    def write() -> bytes:
        # Only the memory has a budget, so the client's own messages are never shortened.
        budget = proxy.engine.settings.chat_memory_tokens
        wanted = MessagesRequest(messages=fields.get("messages"), conversation=chat.conversation, memory_budget=budget)
        messages = read_messages(proxy.engine, chat.owner, wanted).messages
        return json.dumps(fields | {"messages": messages}, separators=(",", ":")).encode()

    try:
        return "added", await proxy.reads.call(write)
    except (InvalidInput, ValidationError):
        # The upstream decides whether the messages are valid, and its error is the one that the client knows.
        return "unreadable", None
    except Exception as error:  # noqa: BLE001
        # The read ends here, and the chat goes on without it.
        log("chat_without_memory", logging.ERROR, error)
        return "unavailable", None


def _outcome(outcome: str) -> dict[str, str]:
    metrics.CHATS.labels(outcome).inc()
    return {"X-Memfold-Memory": outcome}


def _json_object(body: bytes) -> dict[str, Any]:
    try:
        fields = json.loads(body)
    except (ValueError, RecursionError):
        fields = None
    if not isinstance(fields, dict):
        raise InvalidInput("The body must be a JSON object.")
    return fields


def _header(request: Request, name: str) -> str | None:
    """Read a name that is in UTF-8 or percent-encoded. Some clients can send only ASCII in a header."""
    raw = request.headers.get(name, "").encode("latin-1")
    return path_name(name, raw) if raw else None


class _Named(BaseModel):
    user: Name


def _body_user(fields: dict[str, Any]) -> str | None:
    try:
        return None if fields.get("user") in (None, "") else _Named(user=fields["user"]).user
    except ValidationError as error:
        raise InvalidInput(describe(error.errors())) from None
