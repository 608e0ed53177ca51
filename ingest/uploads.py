"""Files that come over REST. Videos and documents stay in the library; the rest is read and let go."""

import os
import shutil
import uuid
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO

from core.errors import BadInputError
from core.jobs import Outcome
from store.files import content_id, replacing
from store.library import Library
from store.room import need_room

MAX_NAME_BYTES = 255
# Lies beside an upload's folder until its job has ended, so that what a crash left behind can be told.
UNSETTLED = ".unsettled"


def save_uploads(library: Library, files: Iterable[tuple[str, IO[bytes]]]) -> str:
    """Saves (name, content) pairs in a folder of their own, and returns its name. No name leads out of it."""
    folder = library.uploads / uuid.uuid4().hex[:16]
    try:
        with replacing(folder.with_suffix(UNSETTLED)):
            pass
        for given, content in files:
            name = given.replace("\\", "/").rpartition("/")[2].strip()
            if not name.strip(".") or "\0" in name or len(name.encode()) > MAX_NAME_BYTES:
                raise BadInputError(f"{given!r} can't be a file's name.")
            if (folder / name).exists():
                raise BadInputError(f"Two of the files are called {name!r}. Upload them one at a time.")
            need_room(folder, content.seek(0, os.SEEK_END))
            content.seek(0)
            with replacing(folder / name) as file:
                shutil.copyfileobj(content, file)
    except BaseException:
        settle_upload(library, folder.name)
        raise
    return folder.name


def uploaded_paths(library: Library, upload: str) -> list[Path]:
    return sorted((library.uploads / upload).glob("*"))


def unsettled_uploads(library: Library) -> set[str]:
    return {marker.stem for marker in library.uploads.glob(f"*{UNSETTLED}")}


def settle_upload(library: Library, upload: str, outcomes: Sequence[Outcome] = ()) -> None:
    """Deletes the upload's files that no record refers to. It reads those whose ids `outcomes` do not tell."""
    change = library.revision().change

    def file_of(record_id: str) -> Path | None:
        coming = change and (change.videos.get(record_id) or change.documents.get(record_id))
        record = coming or library.videos.get(record_id) or library.documents.get(record_id)
        return library.path_of(record.file) if record and record.file else None

    ids = {outcome.file: outcome.id for outcome in outcomes if outcome.id}
    for path in uploaded_paths(library, upload):
        with suppress(FileNotFoundError):
            if file_of(ids.get(path.name) or content_id(path)) != path:
                path.unlink()
    with suppress(OSError):
        (library.uploads / upload).rmdir()
    (library.uploads / upload).with_suffix(UNSETTLED).unlink(missing_ok=True)
