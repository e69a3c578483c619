"""Words the refusal of a file that is in no known format."""

import re
from collections.abc import Iterable

from memfold_schemas.errors import InvalidInput

# The keys of an unknown object may be a user's text, so only those that look like a field's name are shown.
_FIELD_NAME = re.compile(r"[A-Za-z_$@][A-Za-z0-9_]{0,39}")
_MOST_FIELDS = 12


class UnknownFormat(InvalidInput):
    """Its message says what was found. `reading` adds the list of formats."""


def list_fields(names: Iterable[str]) -> str:
    names = list(names)
    shown = [repr(name) for name in names if _FIELD_NAME.fullmatch(name)][:_MOST_FIELDS]
    if len(names) > len(shown):
        shown.append(f"{len(names) - len(shown):,} not shown")
    return ", ".join(shown) or "none"
