"""One process holds a library; the others find its address there and go through it."""

import json
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout

from core.errors import UnavailableError

ADDRESS = ".server.json"
GUESTS = ".guests"


@dataclass(frozen=True)
class Address:
    url: str
    token: str


def take_library(folder: Path) -> FileLock | None:
    """The library's lock, or None while another process holds it."""
    lock = FileLock(folder / ".lock", thread_local=False)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        return None
    except OSError as error:
        raise UnavailableError(f"Can't use {folder} as a library: {error.strerror}.") from error
    if (folder / ADDRESS).exists():
        from store.library import check_folder

        # Its last server died, and may have been a newer Stepsight.
        check_folder(folder)
        (folder / ADDRESS).unlink()
    return lock


def read_address(folder: Path) -> Address | None:
    try:
        return Address(**json.loads((folder / ADDRESS).read_bytes()))
    except FileNotFoundError:
        return None


@contextmanager
def as_guest(folder: Path) -> Iterator[None]:
    """Keeps a command that hosts the library from ending while this one uses it."""
    path = folder / GUESTS / uuid.uuid4().hex
    try:
        with FileLock(path):
            yield
    finally:
        path.unlink(missing_ok=True)


def wait_for_guests(folder: Path) -> None:
    for path in (folder / GUESTS).glob("*"):
        with FileLock(path):
            pass
        with suppress(OSError):
            path.unlink()
