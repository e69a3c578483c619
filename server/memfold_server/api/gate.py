"""The middleware that checks each request's key, limits its body, reports its errors and times it."""

import asyncio
import logging
import time

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from memfold_engine.engine import Engine
from memfold_engine.runtime import metrics
from memfold_engine.runtime.logs import log
from memfold_schemas import limits
from memfold_schemas.errors import MemfoldError, Problem, Stalled, TooLarge, Unauthorized
from memfold_server.api import inspector, parameters
from memfold_server.api.access import Caller, identify
from memfold_server.proxy import routes as proxy
from memfold_server.proxy.admission import Admission

# These paths need no key, because they return no user's data.
_OPEN_PATHS = frozenset(("/health", "/ready", "/openapi.json", *inspector.PATHS))
# These routes are not FastAPI's and cannot declare query parameters, so theirs are listed here.
_PLAIN_ROUTES = {"/mcp": ["user"], "/openapi.json": []}
_STALLED = f"No more of the request's body came for {limits.BODY_PAUSE_SECONDS} seconds. Send it again."
_TOO_LARGE = f"The request is over the limit of {limits.BODY_BYTES:,} bytes. Send smaller batches."


def problem_body(request: Request, code: str, detail: str) -> dict[str, object]:
    body = Problem(code=code, detail=detail).model_dump()
    if request.scope["path"] in proxy.PATHS:
        # OpenAI's clients look for the message here.
        body["error"] = {"message": detail, "type": "memfold_error", "param": None, "code": code}
    return body


def problem(request: Request, error: MemfoldError) -> JSONResponse:
    headers = {"WWW-Authenticate": "Bearer"} if isinstance(error, Unauthorized) else None
    return JSONResponse(problem_body(request, error.code, str(error)), error.status, headers)


class Gate:
    def __init__(self, app: ASGIApp, engine: Engine, admission: Admission) -> None:
        self._app, self._engine, self._admission = app, engine, admission

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        started, status = time.perf_counter(), 0

        async def noting_status(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            await self._admit(scope)
            if scope["path"] in _PLAIN_ROUTES:
                parameters.refuse_unknown(Request(scope), _PLAIN_ROUTES[scope["path"]])
            await self._app(scope, _limited(receive), noting_status)
        except Exception as error:  # noqa: BLE001
            # The request ends here.
            if not isinstance(error, MemfoldError) or error.status >= 500:
                log("request_failed", logging.ERROR, error, route=_route(scope))
            known = (
                error if isinstance(error, MemfoldError) else MemfoldError("Internal error. The server's log has it.")
            )
            if not status:
                await problem(Request(scope), known)(scope, receive, noting_status)
        metrics.REQUESTS.labels(_route(scope), status).observe(time.perf_counter() - started)

    async def _admit(self, scope: Scope) -> None:
        scope["path"] = scope["raw_path"].decode("latin-1").partition("?")[0]
        if scope["path"] in _OPEN_PATHS:
            return
        headers = Headers(scope=scope)
        scheme, _, secret = headers.get("authorization", "").partition(" ")
        bearer = secret.strip() if scheme.lower() == "bearer" else None
        scope.setdefault("state", {})["caller"] = await self._identify(scope["path"], bearer, headers)
        if int(headers.get("content-length", 0)) > limits.BODY_BYTES:
            raise TooLarge(_TOO_LARGE)

    async def _identify(self, path: str, secret: str | None, headers: Headers) -> Caller:
        if path in proxy.PATHS:
            return await self._admission.identify(secret, headers)
        with self._admission.noting_refusal(secret):
            caller = await run_in_threadpool(identify, self._engine, secret, headers)
        self._admission.note(secret, caller)
        return caller


def _route(scope: Scope) -> str:
    """Return the route's name for logs and metrics. The path is never used, because it holds a user's name."""
    return str(getattr(scope.get("route"), "name", "none"))


def _limited(receive: Receive) -> Receive:
    """Counts the bytes, since a chunked body states no length, and gives up on a body that stops arriving.

    It raises HTTPException because FastAPI turns any other error from here into a 400.
    """
    received, expecting = 0, True

    async def limited() -> Message:
        nonlocal received, expecting
        try:
            # Once the body is read, `receive` only waits for the client to disconnect, so it gets no time limit.
            async with asyncio.timeout(limits.BODY_PAUSE_SECONDS if expecting else None):
                message = await receive()
        except TimeoutError:
            raise HTTPException(Stalled.status, _STALLED, {"Connection": "close"}) from None
        received, expecting = received + len(message.get("body", b"")), message.get("more_body", False)
        if received > limits.BODY_BYTES:
            raise HTTPException(TooLarge.status, _TOO_LARGE)
        return message

    return limited
