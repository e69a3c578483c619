"""Defines every error that memfold raises on purpose, and the body of an HTTP error."""

from collections.abc import Iterable, Mapping
from typing import Any, ClassVar

from pydantic import BaseModel


class MemfoldError(Exception):
    """The root of memfold's errors. A message names the cause and holds no memory text or secret."""

    status: ClassVar[int] = 500
    code: ClassVar[str] = "internal"


class InvalidInput(MemfoldError):
    """A field, file or argument is wrong."""

    status, code = 422, "invalid_input"


class TooLarge(InvalidInput):
    """Input is past a stated limit."""

    status, code = 413, "too_large"


class Unauthorized(MemfoldError):
    """The API key is missing, unknown or revoked."""

    status, code = 401, "unauthorized"


class Forbidden(MemfoldError):
    """The key, or the place that the request came from, may not do this."""

    status, code = 403, "forbidden"


class NotFound(MemfoldError):
    """There is no such version, run, event or route."""

    status, code = 404, "not_found"


class Unavailable(MemfoldError):
    """A server or a model cannot be reached. Trying again later may work."""

    status, code = 503, "unavailable"


class Stalled(Unavailable):
    """A request's body stopped arriving. The code is that of `Unavailable`, because sending it again may work."""

    status = 408


class Misconfigured(MemfoldError):
    """A setting is wrong. Trying again does not help until it is changed."""

    status, code = 503, "misconfigured"


class Problem(BaseModel):
    """The body of every HTTP error."""

    code: str
    detail: str


def describe(errors: Iterable[Mapping[str, Any]], most: int = 5) -> str:
    """Return pydantic's errors as one line that names the fields and leaves out their values."""
    lines = [f"{_place(error['loc'])}: {error['msg'].removeprefix('Value error, ')}" for error in errors]
    return "; ".join(lines[:most]) + ("; and more" if len(lines) > most else "")


def _place(location: Iterable[object]) -> str:
    path = ".".join(str(step)[:40] for step in location) or "input"
    return path.encode(errors="replace").decode().replace("\0", "?")
