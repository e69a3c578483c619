"""Routes for operators."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from prometheus_client import CONTENT_TYPE_LATEST, REGISTRY, generate_latest

from memfold_engine.ingest import dead_letters
from memfold_engine.reads import status, users
from memfold_schemas.errors import Forbidden
from memfold_schemas.events import Event, Label, Receipt
from memfold_schemas.status import DeadLetterPage, Identity, Status, UserPage
from memfold_server.api.access import TheCaller, TheEngine, TheTenant, path_name

router = APIRouter(tags=["operations"])

_Limit = Annotated[int, Query(ge=1, le=1000)]


@router.get("/health")
def health() -> dict[str, str]:
    """Check that the process answers. This route needs no key."""
    return {"status": "ok"}


@router.get("/ready")
def ready(engine: TheEngine) -> dict[str, str]:
    """Check that the database answers and has room, which is all that writes and contexts need. No key is needed."""
    status.check_database(engine)
    return {"status": "ok"}


@router.get("/metrics", response_class=Response)
def metrics(request: Request, caller: TheCaller) -> Response:
    """This process's metrics and the backlog's, for Prometheus."""
    if not caller.operator:
        raise Forbidden("Metrics span all tenants, so they need the key in MEMFOLD_API_KEY.")
    return Response(
        generate_latest(REGISTRY) + generate_latest(request.app.state.gauges), media_type=CONTENT_TYPE_LATEST
    )


@router.get("/v1/status")
def read_status(engine: TheEngine, tenant: TheTenant, caller: TheCaller) -> Status:
    """Each component's state, the backlog and the tenant's last failures."""
    return status.read_status(engine, tenant) if caller.operator else status.read_own_status(engine, tenant)


@router.get("/v1/me")
def read_identity(caller: TheCaller) -> Identity:
    """What the caller's key may reach."""
    return Identity(tenant=caller.tenant, user=caller.user, operator=caller.operator)


@router.get("/v1/users")
def list_users(
    engine: TheEngine,
    tenant: TheTenant,
    prefix: Label = "",
    cursor: Label | None = None,
    limit: _Limit = 100,
    search: Label = "",
) -> UserPage:
    """The tenant's users, by name. `search` matches any part of a name, whatever its case and accents."""
    return users.list_users(engine, tenant, prefix, cursor, limit, search)


@router.get("/v1/dead-letters")
def list_dead_letters(
    engine: TheEngine, tenant: TheTenant, caller: TheCaller, cursor: Label | None = None, limit: _Limit = 100
) -> DeadLetterPage:
    """Stream entries that could not become events."""
    return dead_letters.list_dead(engine, tenant, cursor, limit, caller.operator)


@router.post("/v1/dead-letters/{id}/replay")
def replay_dead_letter(
    engine: TheEngine, tenant: TheTenant, caller: TheCaller, id: str, corrected: Event | None = None
) -> Receipt:
    """Try a dead letter again, or store the corrected event in the body in its place."""
    return dead_letters.replay(engine, tenant, path_name("id", id), corrected, caller.operator)


@router.delete("/v1/dead-letters/{id}", status_code=204)
def discard_dead_letter(engine: TheEngine, tenant: TheTenant, caller: TheCaller, id: str) -> None:
    """Delete a dead letter."""
    dead_letters.discard(engine, tenant, path_name("id", id), caller.operator)
