"""Free space on the library's disk."""

import shutil
from pathlib import Path

from core.errors import OutageError

# Adding stops this far short of a full disk, which leaves room to start, to remove and to close the indexes.
RESERVE_BYTES = 64 << 20
INDEX_RESERVE_BYTES = 16 << 20


def free_bytes(folder: Path) -> int:
    """The folder need not exist yet."""
    return shutil.disk_usage(
        next(path for path in (folder, *folder.absolute().parents) if path.exists())
    ).free


def need_room(folder: Path, size_bytes: int = 0, reserve_bytes: int = RESERVE_BYTES) -> None:
    free, needed = free_bytes(folder), size_bytes + reserve_bytes
    if free < needed:
        raise OutageError(
            f"The library's disk is full: {free >> 20} MB are free and {needed >> 20} MB are needed. "
            "Free some space; nothing is lost."
        )


def need_index_room(folder: Path, size_bytes: int = 0) -> None:
    """For the embedded stores, which may use the reserve. On a full disk, either can end the process."""
    need_room(folder, size_bytes, INDEX_RESERVE_BYTES)
