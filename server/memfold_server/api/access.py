"""Identifies the caller of a request, and decides whose memory the caller may reach."""

import secrets
from typing import Annotated, NamedTuple
from urllib.parse import unquote_to_bytes

from fastapi import Depends, Path, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from pydantic import TypeAdapter, ValidationError
from starlette.datastructures import Headers

from memfold_engine.engine import Engine
from memfold_engine.settings import reveal
from memfold_engine.storage import keys
from memfold_engine.storage.users import Owner
from memfold_schemas.errors import Forbidden, InvalidInput, Unauthorized, describe
from memfold_schemas.events import DEFAULT_TENANT, Name

LOOPBACK_NAMES = ("127.0.0.1", "localhost", "::1")
_NAME = TypeAdapter(Name)


class Caller(NamedTuple):
    tenant: str = DEFAULT_TENANT
    user: str | None = None
    """The only user that the key may reach, or None if it may reach the whole tenant."""
    operator: bool = False
    """True if the caller has MEMFOLD_API_KEY, or is local to a server without keys.

    An operator may see figures that span tenants.
    """
    checked: bool = True
    """False if the database was down, so that the key is known only from earlier. Such a caller reaches no memory."""

    def owner(self, name: str) -> Owner:
        if self.user not in (None, name):
            raise Forbidden("This key is for another user.")
        return Owner(self.tenant, name)


def needs_key(engine: Engine) -> bool:
    if engine.settings.api_key:
        return True
    with engine.database.read() as connection:
        return keys.any_made(connection)


def is_configured_key(engine: Engine, secret: str | None) -> bool:
    configured = reveal(engine.settings.api_key)
    return bool(secret and configured and secrets.compare_digest(secret.encode(), configured.encode()))


def identify(engine: Engine, secret: str | None, headers: Headers) -> Caller:
    if is_configured_key(engine, secret):
        return Caller(operator=True)
    if not needs_key(engine):
        refuse_other_sites(headers)
        return Caller(operator=True)
    if secret:
        with engine.database.read() as connection:
            if key := keys.find(connection, secret):
                return Caller(key.tenant, key.user)
    problem = "The API key is unknown or revoked." if secret else "This server needs an API key."
    raise Unauthorized(f"{problem} Send one as `Authorization: Bearer KEY`, or set MEMFOLD_API_KEY.")


def refuse_other_sites(headers: Headers) -> None:
    """Refuse requests that other web sites make through a browser.

    A server without keys trusts any request from this machine, and a page that is open in a browser can send one.
    """
    host = headers.get("host", "").lower()
    name = host.partition("]")[0].removeprefix("[") if host.startswith("[") else host.partition(":")[0]
    if name not in LOOPBACK_NAMES:
        raise Forbidden("Without an API key, this server answers only to localhost. Set MEMFOLD_API_KEY.")
    foreign_origin = headers.get("origin", f"http://{host}") != f"http://{host}"
    if foreign_origin or headers.get("sec-fetch-site") in ("cross-site", "same-site"):
        raise Forbidden("Without an API key, this server refuses requests from other sites.")


def path_name(field: str, raw: str | bytes) -> str:
    """Decode and check a name from the path. Routes match the raw path, so that a name can hold an encoded slash."""
    try:
        return _NAME.validate_python(unquote_to_bytes(raw).decode())
    except ValidationError as error:
        raise InvalidInput(describe({**problem, "loc": [field]} for problem in error.errors())) from None
    except UnicodeDecodeError:
        raise InvalidInput(f"{field}: is not percent-encoded UTF-8") from None


async def _engine(request: Request) -> Engine:
    engine: Engine = request.app.state.engine
    return engine


TheEngine = Annotated[Engine, Depends(_engine)]
_Bearer = Annotated[HTTPAuthorizationCredentials | None, Depends(HTTPBearer(auto_error=False))]


async def _caller(request: Request, _: _Bearer) -> Caller:
    """Return the caller that the gate identified. The unused parameter makes OpenAPI list the bearer key."""
    caller: Caller = request.state.caller
    return caller


TheCaller = Annotated[Caller, Depends(_caller)]


async def _owner(caller: TheCaller, user: Annotated[str, Path()]) -> Owner:
    return caller.owner(path_name("user", user))


async def _tenant(caller: TheCaller) -> str:
    if caller.user is not None:
        raise Forbidden("This needs a key for the whole tenant.")
    return caller.tenant


TheOwner = Annotated[Owner, Depends(_owner)]
TheTenant = Annotated[str, Depends(_tenant)]
