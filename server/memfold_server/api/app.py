"""Builds the FastAPI app, and starts the background work that the server does in this set-up."""

import logging
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from importlib.metadata import version
from typing import Any

from fastapi import Depends, FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException

from memfold_engine.background import Background
from memfold_engine.engine import Engine
from memfold_engine.runtime.logs import log
from memfold_schemas import limits
from memfold_schemas.errors import InvalidInput, NotFound, Problem, Stalled, TooLarge, describe
from memfold_server.api import inspector, memory, operations, parameters, versions
from memfold_server.api.access import needs_key
from memfold_server.api.gate import Gate, problem, problem_body
from memfold_server.gauges import Gauges
from memfold_server.mcp import make_mcp
from memfold_server.proxy import routes as proxy_routes
from memfold_server.proxy.admission import Admission

_PROBLEMS: dict[int | str, dict[str, Any]] = {"4XX": {"model": Problem}, "503": {"model": Problem}}


def make_app(engine: Engine) -> FastAPI:
    mcp, admission = make_mcp(engine), Admission(engine)
    proxy = proxy_routes.Proxy(engine, engine.settings.chat_url) if engine.settings.chat_url else None

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        background = _start_background(engine)
        admission.keyless = bool(proxy) and not needs_key(engine)
        async with mcp.router.lifespan_context(mcp):
            yield
        if proxy:
            await proxy.close()
        await run_in_threadpool(background.stop)
        engine.close()

    app = FastAPI(
        title="memfold",
        version=version("memfold"),
        lifespan=lifespan,
        responses=_PROBLEMS,
        dependencies=[Depends(parameters.only_declared)],
        # Swagger's page is off, because it loads scripts from other sites.
        docs_url=None,
        redoc_url=None,
        # Trailing slashes are not redirected. A DELETE of .../ana/ would become one of .../ana, which erases the user.
        redirect_slashes=False,
        # FastAPI's telemetry would send paths and bodies to any OpenTelemetry exporter that the environment sets up.
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
        generate_unique_id_function=lambda route: route.name,
        exception_handlers={RequestValidationError: _invalid, HTTPException: _refused},
    )
    app.state.engine, app.state.gauges, app.state.dispatch = engine, Gauges(engine), _dispatcher(engine)
    app.state.proxy = proxy
    for routes in (memory, versions, operations, inspector, proxy_routes):
        app.include_router(routes.router)
    app.router.routes.extend(mcp.routes)
    app.add_middleware(Gate, engine=engine, admission=admission)
    return app


def _start_background(engine: Engine) -> Background:
    background = Background(engine)
    background.start_query_log()
    if "runs" not in engine.worker_roles:
        background.start_runs()
    if "index" not in engine.worker_roles:
        background.start_index()
    return background


def _dispatcher(engine: Engine) -> Callable[[int], None]:
    """Return a function that queues a requested run in Celery at once, without waiting for the sweep."""
    if "runs" not in engine.worker_roles:
        return lambda _: None
    from kombu.exceptions import OperationalError

    from memfold_worker import tasks

    celery = tasks.make_app(engine.settings)

    def dispatch(user_id: int) -> None:
        try:
            tasks.dispatch(celery, engine, [user_id])
        except OperationalError as error:
            log("dispatch_left_to_sweep", logging.WARNING, error)

    return dispatch


async def _invalid(request: Request, error: RequestValidationError) -> JSONResponse:
    if isinstance(error.body, bytes):
        return problem(request, InvalidInput("The body must be JSON, sent with `Content-Type: application/json`."))
    problems = [found | {"loc": found["loc"][1:] or found["loc"]} for found in error.errors()]
    if problems[0]["type"] == "json_invalid":
        return problem(request, InvalidInput(f"The body is not JSON, at character {problems[0]['loc'][0]}."))
    return problem(request, InvalidInput(describe(problems)))


async def _refused(request: Request, error: HTTPException) -> JSONResponse:
    if isinstance(error.__cause__, UnicodeDecodeError):
        return problem(request, InvalidInput("The body must be JSON in UTF-8."))
    if isinstance(error.__cause__, RecursionError):
        return problem(request, InvalidInput(f"The body is nested past the limit of {limits.METADATA_DEPTH} levels."))
    code = {kind.status: kind.code for kind in (NotFound, Stalled, TooLarge)}.get(error.status_code, InvalidInput.code)
    return JSONResponse(problem_body(request, code, error.detail), error.status_code, error.headers)
