"""Free disk space, which is checked before a write: on a full disk, a write to a memory map kills the process."""

import shutil
from pathlib import Path

from memfold_schemas.errors import Unavailable

RESERVE_BYTES = 64_000_000
"""Nothing new is taken below this, so that work under way, erasures and a restart have room."""


def has_room(folder: Path, size: int) -> bool:
    return shutil.disk_usage(folder).free >= size


def require_room(folder: Path, holding: str) -> None:
    """The message names no path, because `/ready` gives it without a key."""
    if not has_room(folder, RESERVE_BYTES):
        raise Unavailable(
            f"The disk that holds {holding} is full: it has less than {RESERVE_BYTES // 10**6} MB free. Make room."
        )
