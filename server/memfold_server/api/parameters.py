"""Refuses query parameters that a route does not take. Ignoring one could read or erase more than was meant."""

from collections.abc import Collection

from fastapi import Request
from fastapi.dependencies.utils import get_flat_params
from fastapi.params import Cookie, Header, Path

from memfold_schemas.errors import InvalidInput, describe


def refuse_unknown(request: Request, known: Collection[str]) -> None:
    if unknown := [name for name in request.query_params if name not in known]:
        reason = f"is not a parameter of this route, which takes {', '.join(known) or 'none'}"
        raise InvalidInput(describe({"loc": [name], "msg": reason} for name in unknown))


async def only_declared(request: Request) -> None:
    """Refuse a query parameter that the route does not declare. Every FastAPI route depends on this function."""
    if request.query_params:
        declared = get_flat_params(request.scope["route"].dependant)
        # The fields of a model that is read from the query are not marked as `Query`.
        in_query = (field for field in declared if not isinstance(field.field_info, Path | Header | Cookie))
        refuse_unknown(request, [field.alias for field in in_query])
