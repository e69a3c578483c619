"""The base of every model that is read from a request's body."""

from itertools import islice
from typing import Any

from pydantic import BaseModel, ConfigDict, model_validator

_FIELDS_CHECKED = 32


class RequestBody(BaseModel):
    """Refuses unknown fields, since a misspelt one would otherwise be ignored without a word."""

    model_config = ConfigDict(extra="forbid")

    @model_validator(mode="before")
    @classmethod
    def _bound_unknown_fields(cls, fields: Any) -> Any:
        """Pydantic builds an error for each unknown field, so it is shown only the first few."""
        if type(fields) is not dict or len(fields) <= _FIELDS_CHECKED:
            return fields
        known = {name: fields[name] for name in cls.model_fields if name in fields}
        return known | dict(islice(fields.items(), len(known) + _FIELDS_CHECKED))
