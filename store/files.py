"""Records on disk. A write is whole or not at all, also across a crash."""

import errno
import hashlib
import os
import re
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from pydantic import BaseModel, ValidationError

from core.errors import OutageError, UnavailableError

ID = re.compile(r"[0-9a-z]{1,64}")
DRAFTS = ".*.part"


@contextmanager
def replacing(path: Path, mode: int = 0o666) -> Iterator[IO[bytes]]:
    """A file to write that takes `path`'s place only once it is complete."""
    draft = path.with_name(DRAFTS.replace("*", uuid.uuid4().hex))
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with open(draft, "wb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
        _sync_folder(path.parent)
    except OSError as error:
        # A job waits out a full disk, as it does a store that is down.
        kind = OutageError if error.errno in (errno.ENOSPC, errno.EDQUOT) else UnavailableError
        raise kind(f"Can't write to the library: {error.strerror}.") from error
    finally:
        draft.unlink(missing_ok=True)


def _sync_folder(folder: Path) -> None:
    """Until its folder is flushed, a power cut can undo a rename. Windows can't open a folder."""
    if os.name == "posix":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def content_id(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:16]


def write_record(path: Path, record: BaseModel, mode: int = 0o666) -> None:
    with replacing(path, mode) as file:
        file.write(record.model_dump_json(exclude_none=True).encode())


def read_record[R: BaseModel](path: Path, kind: type[R]) -> R | None:
    try:
        return kind.model_validate_json(path.read_bytes())
    except FileNotFoundError:
        return None
    except ValidationError as error:
        raise UnavailableError(
            f"The library's record {path.parent.name}/{path.name} is damaged. Restore it from a backup, "
            "or delete it and ingest its file again."
        ) from error


class Shelf[R: BaseModel]:
    """A folder of records of one kind, a JSON file each."""

    def __init__(self, folder: Path, kind: type[R]) -> None:
        self._folder, self._kind = folder, kind

    def get(self, record_id: str) -> R | None:
        """Any text is safe as `record_id`: what is not an id finds nothing."""
        return read_record(self._path(record_id), self._kind) if ID.fullmatch(record_id) else None

    def has(self, record_id: str) -> bool:
        return self._path(record_id).exists()

    def mentioning(self, text: str) -> list[str]:
        """The ids of the records in whose JSON `text` stands."""
        return [record_id for record_id in self.ids() if text.encode() in self._path(record_id).read_bytes()]

    def put(self, record_id: str, record: R) -> None:
        write_record(self._path(record_id), record)

    def remove(self, record_id: str) -> None:
        self._path(record_id).unlink(missing_ok=True)

    def ids(self) -> list[str]:
        return sorted(path.stem for path in self._folder.glob("*.json") if ID.fullmatch(path.stem))

    def __iter__(self) -> Iterator[R]:
        return (record for record in map(self.get, self.ids()) if record is not None)

    def _path(self, record_id: str) -> Path:
        return self._folder / f"{record_id}.json"
