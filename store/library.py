"""The library folder, the one source of truth. docs/library.md describes the format."""

import json
import logging
import os
import re
import shutil
import threading
import uuid
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from zipfile import BadZipFile

import numpy as np
from pydantic import BaseModel

from core.errors import ConflictError, NotFoundError
from core.jobs import Job, Ticket
from core.names import short_hash
from core.records import Corrections, Document, Frames, Inference, Record, StoredFile, Vectors, Video
from core.reports import Report
from store.changes import Change, Revision
from store.files import Shelf, read_record, replacing, write_record

log = logging.getLogger(__name__)

# The owner of the arrays that belong to no video, document or task.
SHARED_ARRAYS = "library"

FORMAT = 1
# What reading a damaged .npz raises.
DAMAGE = (KeyError, ValueError, EOFError, BadZipFile)


class Manifest(Record):
    """`dimensions` is set with the first frames; from then on the encoder is fixed."""

    format: int = FORMAT
    id: str
    sentence_encoder: str
    encoder: str | None = None
    dimensions: int | None = None


def check_folder(folder: Path) -> None:
    """Refuses, before anything is written to it, a folder that this version must leave alone."""
    if (folder / "library.json").exists():
        with suppress(ValueError, KeyError, TypeError):
            if (found := json.loads((folder / "library.json").read_bytes())["format"]) > FORMAT:
                raise ConflictError(
                    f"The library {folder} has format {found}, and this Stepsight reads up to {FORMAT}. "
                    "Upgrade Stepsight."
                )
    elif folder.is_file() or any(p.name[0] != "." and p.name != "lost+found" for p in folder.glob("*")):
        raise ConflictError(
            f"{folder} holds other files and is no Stepsight library. Give --library a new or empty folder, "
            "and your videos to `stepsight ingest`."
        )


def _spelt(path: Path) -> str:
    """JSON can't carry a name's bytes that are not UTF-8. Each is kept behind a NUL, which no path has."""
    return re.sub("[\udc80-\udcff]", lambda byte: "\0" + chr(ord(byte[0]) - 0xDC00), str(path))


class Library:
    def __init__(self, folder: Path, sentence_encoder: str, writer: bool = True) -> None:
        """Opens the library, or starts one that embeds text with `sentence_encoder`."""
        check_folder(folder)
        self.folder, self._is_writer = folder.absolute(), writer
        self.uploads = self.folder / "uploads"
        self.arrays = self.folder / "arrays"
        self.summarizer = self.folder / "models" / "summarizer.safetensors"
        self.videos = Shelf(self.folder / "videos", Video)
        self.documents = Shelf(self.folder / "documents", Document)
        self.corrections = Shelf(self.folder / "corrections", Corrections)
        self.inferences = Shelf(self.folder / "inferences", Inference)
        self.jobs = Shelf(self.folder / "jobs", Job)
        self.queue = Shelf(self.folder / "queue", Ticket)
        self.reports = Shelf(self.folder / "reports", Report)
        # A query that began before a removal must not put back what it worked out.
        self._gone: set[str] = set()
        self._saving = threading.Lock()
        self._last_read = (0, 0, 0), Revision().id
        if manifest := read_record(self.folder / "library.json", Manifest):
            self.manifest = manifest
        else:
            self._put_manifest(Manifest(id=uuid.uuid4().hex[:16], sentence_encoder=sentence_encoder))

    def revision(self) -> Revision:
        return read_record(self.folder / "revision.json", Revision) or Revision()

    def revision_id(self) -> str:
        """Reads the revision, which can be large, only when its file is a new one."""
        with suppress(FileNotFoundError), (self.folder / "revision.json").open("rb") as file:
            # Opened, not just looked at: a network file system then checks its cache.
            status = os.fstat(file.fileno())
            if (version := (status.st_ino, status.st_mtime_ns, status.st_size)) != self._last_read[0]:
                self._last_read = version, Revision.model_validate_json(file.read()).id
        return self._last_read[1]

    def read_manifest(self) -> None:
        """Picks up the encoder that another process has settled on."""
        self.manifest = read_record(self.folder / "library.json", Manifest) or self.manifest

    def put_revision(self, revision: Revision) -> None:
        write_record(self.folder / "revision.json", revision)

    def store(self, change: Change) -> None:
        """Doing it again does no harm. Only the indexer calls this, which notes the change first."""
        for task_id, corrections in change.corrections.items():
            self.corrections.put(task_id, corrections)
        self._store(self.videos, change.videos)
        self._store(self.documents, change.documents)
        for file in change.erased.values():
            self.remove_upload(file)

    def _store[M: (Video, Document)](self, shelf: Shelf[M], records: Mapping[str, M | None]) -> None:
        for record_id, record in records.items():
            if record is None:
                shelf.remove(record_id)
                self.remove_arrays(record_id)
            else:
                shelf.put(record_id, record)
                self._gone -= {record_id, record.task_id}

    def has_record(self, record_id: str) -> bool:
        return self.videos.has(record_id) or self.documents.has(record_id)

    def _has_owner(self, owner: str) -> bool:
        return owner == SHARED_ARRAYS or self.has_record(owner) or self.inferences.has(owner)

    def check_encoder(self, encoder: str) -> None:
        if self.manifest.dimensions and encoder != self.manifest.encoder:
            raise ConflictError(
                f"This library's frames were encoded with {self.manifest.encoder}, and {encoder}'s can't be "
                "compared with them. To switch, ingest into a new library: "
                f"stepsight ingest PATH --library NEW_FOLDER --encoder {encoder}"
            )

    def adopt_encoder(self, encoder: str) -> None:
        self.check_encoder(encoder)
        self._put_manifest(self.manifest.model_copy(update={"encoder": encoder}))

    def frames(self, video_id: str) -> Frames | None:
        """Damaged frames count as none: one video must not hold up every change, or a rebuild."""
        try:
            with self._arrays(video_id, "frames").open("rb") as file, np.load(file) as arrays:
                return Frames(arrays["times"], arrays["vectors"].astype(np.float32))
        except FileNotFoundError:
            return None
        except DAMAGE:
            log.warning("The frames of video %s are damaged. `stepsight doctor` has the remedy.", video_id)
            return None

    def has_frames(self, video_id: str) -> bool:
        return self._arrays(video_id, "frames").exists()

    def put_frames(self, video_id: str, frames: Frames) -> None:
        dimensions = frames.vectors.shape[1]
        if self.manifest.dimensions is None:
            self._put_manifest(self.manifest.model_copy(update={"dimensions": dimensions}))
        elif self.manifest.dimensions != dimensions:
            raise ConflictError(
                f"Its rows have {dimensions} numbers, and the library's have {self.manifest.dimensions}."
            )
        with replacing(self._arrays(video_id, "frames")) as file:
            np.savez(file, times=frames.times, vectors=frames.vectors.astype(np.float16, copy=False))

    def text_vectors(
        self, owner: str, kind: str, texts: Sequence[str], encode: Callable[[Sequence[str]], Vectors]
    ) -> Vectors:
        """The vectors of `texts`, kept with the record whose id is `owner`. Only new texts are encoded."""
        if not texts:
            return encode(texts)
        path, keys = self._arrays(owner, kind), [short_hash(text) for text in texts]
        kept: dict[str, Vectors] = {}
        # They can be encoded again, so a damaged file counts as none.
        with suppress(FileNotFoundError, *DAMAGE), path.open("rb") as saved, np.load(saved) as arrays:
            kept = dict(zip(arrays["keys"].tolist(), arrays["vectors"], strict=True))
        new = {key: text for key, text in zip(keys, texts, strict=True) if key not in kept}
        known = kept | (dict(zip(new, encode(list(new.values())), strict=True)) if new else {})
        vectors = np.array([known[key] for key in keys], np.float16)
        if kept.keys() != set(keys):
            with self._saving:
                if owner not in self._gone:
                    with replacing(path) as file:
                        np.savez(file, keys=keys, vectors=vectors)
                    # A replica is not told of a removal. The record goes before its arrays, so it looks afterwards.
                    if not (self._is_writer or self._has_owner(owner)):
                        shutil.rmtree(path.parent, ignore_errors=True)
        return vectors.astype(np.float32)

    def worked_out[R: BaseModel](self, owner: str, kind: type[R]) -> Shelf[R]:
        """Results that can be worked out again. They lie with the arrays of `owner`, and go when those do."""
        return Shelf(self.arrays / owner, kind)

    def remove_arrays(self, owner: str) -> None:
        with self._saving:
            self._gone.add(owner)
        with suppress(FileNotFoundError):
            shutil.rmtree(self.arrays / owner)

    def stored_file(self, path: Path) -> StoredFile:
        """An upload's path is kept relative, so that the library can move."""
        inside = path.is_relative_to(self.uploads)
        status = path.stat()
        return StoredFile(
            path=path.relative_to(self.folder).as_posix() if inside else _spelt(path),
            size_bytes=status.st_size,
            modified_ns=status.st_mtime_ns,
        )

    def path_of(self, file: StoredFile) -> Path:
        return self.folder / re.sub("\0(.)", lambda byte: chr(0xDC00 + ord(byte[1])), file.path)

    def is_present(self, file: StoredFile) -> bool:
        """By size alone: copying a folder or restoring a backup changes its files' times."""
        path = self.path_of(file)
        return path.is_file() and path.stat().st_size == file.size_bytes

    def pixels(self, video: Video) -> Path:
        """The video's own file."""
        if video.content != "pixels" or video.file is None:
            raise NotFoundError(f"The library has no picture for {video.name!r}: ingest its video file.")
        if not self.is_present(video.file):
            raise NotFoundError(
                f"The file of {video.name!r} has moved or changed: ingest it from where it is."
            )
        return self.path_of(video.file)

    def remove_upload(self, file: StoredFile | None) -> None:
        """Deletes the file if it is the library's own. A file ingested from disk is never touched."""
        if file and (path := self.path_of(file)).is_relative_to(self.uploads):
            path.unlink(missing_ok=True)
            with suppress(OSError):
                path.parent.rmdir()

    def _arrays(self, owner: str, kind: str) -> Path:
        return self.arrays / owner / f"{kind}.npz"

    def _put_manifest(self, manifest: Manifest) -> None:
        write_record(self.folder / "library.json", manifest)
        self.manifest = manifest
