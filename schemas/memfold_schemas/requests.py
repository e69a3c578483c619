"""The base of every model that is read from a request's body."""

from itertools import islice
from typing import Any

from pydantic import BaseModel, ConfigDict, model_validator

_FIELDS_CHECKED = 32


class RequestBody(BaseModel):
    """Refuses unknown fields, because a misspelt field would otherwise be silently ignored."""

    model_config = ConfigDict(extra="forbid")

    @model_validator(mode="before")
    @classmethod
    def _bound_unknown_fields(cls, fields: Any) -> Any:
        """Keep only the first few unknown fields, because pydantic builds an error for each one."""
        if type(fields) is not dict or len(fields) <= _FIELDS_CHECKED:
            return fields
        known = {name: fields[name] for name in cls.model_fields if name in fields}
        return known | dict(islice(fields.items(), len(known) + _FIELDS_CHECKED))
