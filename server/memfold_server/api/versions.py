"""Routes on one user's runs and versions."""

import asyncio
import time
from typing import Annotated

from fastapi import APIRouter, Path, Query, Request
from starlette.concurrency import run_in_threadpool

from memfold_engine.reads import runs, status, versions
from memfold_engine.runs.turns import request_run
from memfold_engine.versions import roll_back
from memfold_schemas.errors import Unavailable
from memfold_schemas.versions import CompressRequest, Diff, RollbackRequest, Run, Runs, Version, VersionDetail, Versions
from memfold_server.api.access import TheEngine, TheOwner, path_name

router = APIRouter(prefix="/v1/users/{user}", tags=["versions"])

_WORKER_PATIENCE_SECONDS = 30
_Create = Annotated[bool, Query(description="If false, an unknown or erased user is not found, and is not created.")]
_Number = Annotated[int | None, Query(ge=1, lt=2**31)]


@router.post("/compress")
async def compress(
    engine: TheEngine, owner: TheOwner, http: Request, request: CompressRequest | None = None, create: _Create = True
) -> Run:
    """Ask for a run."""
    request = request or CompressRequest()
    user_id, run = await run_in_threadpool(request_run, engine, owner, request.budget, create)
    await run_in_threadpool(http.app.state.dispatch, user_id)
    started = time.monotonic()
    # The run is polled without holding a thread, so that any number of callers can wait.
    while request.wait and run.state in ("queued", "running") and not await http.is_disconnected():
        waited = time.monotonic() - started
        await asyncio.sleep(min(0.5, 0.01 + waited / 50))
        run = await run_in_threadpool(runs.read_run, engine, owner, run.id)
        if waited > _WORKER_PATIENCE_SECONDS and "runs" in await run_in_threadpool(status.silent_roles, engine):
            raise Unavailable("The run is queued, but no worker is running. Start `memfold worker`.")
    return run


@router.get("/runs")
def list_runs(engine: TheEngine, owner: TheOwner) -> Runs:
    """The latest runs, newest first."""
    return runs.list_runs(engine, owner)


@router.get("/runs/{id}")
def read_run(engine: TheEngine, owner: TheOwner, id: str) -> Run:
    """One run, with its progress."""
    return runs.read_run(engine, owner, path_name("id", id))


@router.get("/versions")
def list_versions(engine: TheEngine, owner: TheOwner) -> Versions:
    """The versions that are kept, newest first."""
    return versions.list_versions(engine, owner)


@router.get("/versions/{version}")
def read_version(engine: TheEngine, owner: TheOwner, version: Annotated[int, Path(ge=1, lt=2**31)]) -> VersionDetail:
    """One version, with its notes and topics."""
    return versions.read_version(engine, owner, version)


@router.get("/diff")
def diff(engine: TheEngine, owner: TheOwner, before: _Number = None, after: _Number = None) -> Diff:
    """List the notes that differ between two versions, by default the current one and its parent."""
    return versions.diff(engine, owner, before, after)


@router.post("/rollback")
def rollback(engine: TheEngine, owner: TheOwner, request: RollbackRequest) -> Version:
    """Make a copy of an old version current. It stays current until a new event arrives or a run is asked for."""
    return roll_back(engine, owner, request.version)
