"""What every request passes through: the key, the size limit, errors and timing."""

import logging
import time

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from memfold_engine import metrics
from memfold_engine.logs import log
from memfold_engine.wiring import Engine
from memfold_schemas import limits
from memfold_schemas.errors import MemfoldError, Problem, TooLarge, Unauthorized
from memfold_server.api import inspector
from memfold_server.api.access import identify

# These give nothing of any user's.
_OPEN_PATHS = frozenset(("/health", "/ready", "/openapi.json", *inspector.PATHS))
_TOO_LARGE = f"The request is over the limit of {limits.BODY_BYTES:,} bytes. Send smaller batches."


def problem(error: MemfoldError) -> JSONResponse:
    headers = {"WWW-Authenticate": "Bearer"} if isinstance(error, Unauthorized) else None
    return JSONResponse(Problem(code=error.code, detail=str(error)).model_dump(), error.status, headers)


class Gate:
    def __init__(self, app: ASGIApp, engine: Engine) -> None:
        self._app, self._engine = app, engine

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
            await self._app(scope, _limited(receive), noting_status)
        except Exception as error:  # noqa: BLE001
            # The request ends here.
            if not isinstance(error, MemfoldError) or error.status >= 500:
                log("request_failed", logging.ERROR, error, route=_route(scope))
            known = (
                error if isinstance(error, MemfoldError) else MemfoldError("Internal error. The server's log has it.")
            )
            if not status:
                await problem(known)(scope, receive, noting_status)
        metrics.REQUESTS.labels(_route(scope), status).observe(time.perf_counter() - started)

    async def _admit(self, scope: Scope) -> None:
        scope["path"] = scope["raw_path"].decode("latin-1").partition("?")[0]
        if scope["path"] in _OPEN_PATHS:
            return
        headers = Headers(scope=scope)
        scheme, _, secret = headers.get("authorization", "").partition(" ")
        bearer = secret.strip() if scheme.lower() == "bearer" else None
        scope.setdefault("state", {})["caller"] = await run_in_threadpool(identify, self._engine, bearer, headers)
        if int(headers.get("content-length", 0)) > limits.BODY_BYTES:
            raise TooLarge(_TOO_LARGE)


def _route(scope: Scope) -> str:
    """The route's name, never its path, which holds a user's."""
    return str(getattr(scope.get("route"), "name", "none"))


def _limited(receive: Receive) -> Receive:
    """A chunked body states no length."""
    received = 0

    async def counting() -> Message:
        nonlocal received
        message = await receive()
        received += len(message.get("body", b""))
        if received > limits.BODY_BYTES:
            raise HTTPException(TooLarge.status, _TOO_LARGE)  # FastAPI turns any other error here into a 400.
        return message

    return counting
