"""Free disk space, which is checked before a write: on a full disk, a write to a memory map kills the process."""

import shutil
from pathlib import Path

from memfold_schemas.errors import Unavailable

RESERVE_BYTES = 64_000_000
"""New data is refused below this much free space, which is kept for work under way, erasures and a restart."""


def has_room(folder: Path, size: int) -> bool:
    return shutil.disk_usage(folder).free >= size


def require_room(folder: Path, holding: str) -> None:
    """Raise if the folder's disk is nearly full. The message has no path, because `/ready` shows it to anyone."""
    if not has_room(folder, RESERVE_BYTES):
        raise Unavailable(
            f"The disk that holds {holding} is full: it has less than {RESERVE_BYTES // 10**6} MB free. Make room."
        )
