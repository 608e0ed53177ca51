"""Files that come over REST. Videos and documents stay in the library; the rest is read and let go."""

import shutil
import uuid
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO

from core.errors import BadInputError
from core.jobs import Outcome
from store.files import replacing
from store.library import Library

MAX_NAME_BYTES = 255


def save_uploads(library: Library, files: Iterable[tuple[str, IO[bytes]]]) -> list[Path]:
    """Saves (name, content) pairs in a folder of their own. A name can't lead out of it."""
    folder = library.uploads / uuid.uuid4().hex[:16]
    paths: list[Path] = []
    try:
        for given, content in files:
            name = given.replace("\\", "/").rpartition("/")[2].strip()
            if not name.strip(".") or "\0" in name or len(name.encode()) > MAX_NAME_BYTES:
                raise BadInputError(f"{given!r} can't be a file's name.")
            if (folder / name).exists():
                raise BadInputError(f"Two of the files are called {name!r}. Upload them one at a time.")
            with replacing(folder / name) as file:
                shutil.copyfileobj(content, file)
            paths.append(folder / name)
    except BaseException:
        shutil.rmtree(folder, ignore_errors=True)
        raise
    return paths


def discard_unused(library: Library, paths: Sequence[Path], outcomes: Sequence[Outcome]) -> None:
    """Deletes those of the uploaded `paths` that no record refers to."""
    records = (library.videos.get(o.id) or library.documents.get(o.id) for o in outcomes if o.id)
    used = {library.path_of(record.file) for record in records if record and record.file}
    for path in set(paths) - used:
        with suppress(FileNotFoundError):
            library.remove_upload(library.stored_file(path))
