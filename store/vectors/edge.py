"""Qdrant's engine in process.

New points are searched by comparing them all. Once there are many, another process builds the search graph on
a copy of the shard, while searches and writes go on in the shard itself. The copy is then given the writes it
missed, and takes over when the file `revision` names it. A crash before that loses only the copy.
"""

import logging
import shutil
import threading
import time
import uuid
from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from core.errors import OutageError, StepsightError
from core.records import Vectors
from store.files import replacing
from store.room import need_index_room
from store.vectors.optimizer import optimize_apart
from store.vectors.shard import Shard, dense_vector
from store.vectors.store import COLLECTIONS, Collection, Hit, Point, Where

log = logging.getLogger(__name__)

# Comparing this many takes about as long as a search of the graph.
OPTIMIZE_POINTS = 20_000
RETRY_SECONDS = 600
NO_REVISION = "-"
# What a point takes on disk, generously.
POINT_BYTES = 8192


class EdgeVectors:
    """One shard for each collection."""

    def __init__(self, folder: Path, optimize_points: int = OPTIMIZE_POINTS) -> None:
        self._folder, self._optimize_points = folder, optimize_points
        self._shards: dict[Collection, Shard] = {}
        # A writer takes both, in this order. The first alone keeps the shards still and lets searches go on.
        self._writing, self._lock = threading.RLock(), threading.RLock()
        # The owners written since the copy was made.
        self._missed: dict[Collection, set[str]] = {}
        self._worker: threading.Thread | None = None
        self._stopping = threading.Event()
        self._not_before = 0.0
        # Edge writes through mapped files, so on a full disk it dies of SIGBUS.
        need_index_room(folder)
        try:
            for collection, (name, written) in self._saved()[1].items():
                self._shards[collection] = Shard(self._existing(name), written)
        except Exception as error:  # Edge raises nothing more specific.
            log.warning("The vector index can't be opened (%s); it will be rebuilt.", error)
            self.clear()
        for path in {*folder.glob("*/")} - {shard.folder for shard in self._shards.values()}:
            shutil.rmtree(path, ignore_errors=True)

    def replace(self, collection: Collection, owners: Sequence[str], points: Sequence[Point]) -> None:
        need_index_room(self._folder, POINT_BYTES * len(points))
        with self._writing, self._lock, _on_disk():
            if points and collection not in self._shards:
                self._shards[collection] = Shard.create(self._folder / collection, len(points[0].vector))
            if collection in self._missed:
                self._missed[collection].update(owners)
            if shard := self._shards.get(collection):
                shard.replace(owners, points)

    def search(self, collection: Collection, query: Vectors | str, limit: int, where: Where) -> list[Hit]:
        with self._lock:
            shard = self._shards.get(collection)
            return shard.search(query, limit, where) if shard else []

    def points(self, collection: Collection) -> Iterator[tuple[dict[str, Any], Vectors]]:
        offset = None
        while True:
            with self._lock:
                shard = self._shards.get(collection)
                records, offset = shard.page({}, offset) if shard else ([], None)
            for record in records:
                yield record.payload or {}, dense_vector(record)
            if offset is None:
                return

    def revision(self) -> str | None:
        revision, shards = self._saved()
        return revision if revision != NO_REVISION and set(shards) <= set(self._shards) else None

    def put_revision(self, revision: str) -> None:
        with self._writing, self._lock, _on_disk():
            self._save(revision, self._shards)
        self.optimize()

    def erase(self) -> None:
        with self._writing, _on_disk():
            for collection, shard in [*self._shards.items()]:
                if collection in self._missed or shard.count() >= self._optimize_points:
                    shard.written += self._optimize_points
                else:
                    self._rewrite(collection)
            self.put_revision(self.revision() or NO_REVISION)

    def optimize(self) -> None:
        with self._lock:
            if self._worker is None and self._due():
                self._worker = threading.Thread(target=self._work, name="optimizer", daemon=True)
                self._worker.start()

    def settle(self) -> None:
        with self._lock:
            worker = self._worker
        if worker:
            worker.join()

    def clear(self) -> None:
        with self._closed():
            (self._folder / "revision").unlink(missing_ok=True)
            shutil.rmtree(self._folder, ignore_errors=True)

    def close(self) -> None:
        with self._closed():
            pass

    @contextmanager
    def _closed(self) -> Iterator[None]:
        with self._lock:
            self._stopping.set()
        self.settle()
        with self._writing, self._lock:
            self._stopping.clear()
            while self._shards:
                self._shards.popitem()[1].close()
            yield

    def _existing(self, name: str) -> Path:
        """Edge would make a new, empty shard of a missing one."""
        if not any((self._folder / name).glob("segments/*")):
            raise FileNotFoundError(f"{name} is missing")
        return self._folder / name

    def _saved(self) -> tuple[str, dict[Collection, tuple[str, int]]]:
        """The revision, and each collection's folder with the points written there since it was optimised."""
        path = self._folder / "revision"
        revision, *entries = (path.read_text(errors="replace").split() if path.exists() else []) or [
            NO_REVISION
        ]
        parts = [entry.partition("+") for entry in entries]
        return revision, {
            collection: (name, int(written) if written.isdecimal() else 0)
            for collection in COLLECTIONS
            for name, _, written in parts
            if name.partition("-")[0] == collection
        }

    def _save(self, revision: str, shards: dict[Collection, Shard]) -> None:
        for shard in shards.values():
            shard.flush()
        with replacing(self._folder / "revision") as file:
            file.write(
                " ".join([revision, *(f"{s.folder.name}+{s.written}" for s in shards.values())]).encode()
            )

    def _due(self) -> Collection | None:
        if self._stopping.is_set() or time.monotonic() < self._not_before or not self.revision():
            return None
        return next((c for c, shard in self._shards.items() if shard.written >= self._optimize_points), None)

    def _work(self) -> None:
        while True:
            with self._writing, self._lock:
                if not (collection := self._due()):
                    self._worker = None
                    return
                self._missed[collection] = set()
            try:
                with self._successor(collection) as folder:
                    written = self._copy(collection, folder)
                    log.info("Optimising the vector index.")
                    optimize_apart(folder, self._stopping)
                    new = Shard(folder)
                    with self._writing, self._handing_over(collection, new) as old:
                        new.take_from(old, sorted(self._missed[collection]))
                        new.written = old.written - written
            except CancelledError:
                pass
            except Exception as error:
                self._not_before = time.monotonic() + RETRY_SECONDS
                log.warning("The vector index could not be optimised, so search stays slower: %s", error)
            with self._lock:
                del self._missed[collection]

    def _copy(self, collection: Collection, folder: Path) -> int:
        """Returns the shard's `written` at the time."""

        def copy_file(source: str, target: str) -> None:
            if self._stopping.is_set():
                raise CancelledError
            shutil.copyfile(source, target)

        with self._writing:
            shard = self._shards[collection]
            with self._lock:
                shard.flush()
            # The copy, and the segments that are built from it.
            need_index_room(self._folder, 3 * sum(path.stat().st_size for path in shard.folder.rglob("*")))
            shutil.copytree(shard.folder, folder, copy_function=copy_file)
            return shard.written

    def _rewrite(self, collection: Collection) -> None:
        need_index_room(self._folder, POINT_BYTES * self._shards[collection].count())
        with self._successor(collection) as folder:
            new = Shard.create(folder, self._shards[collection].dimensions())
            with self._handing_over(collection, new) as old:
                new.take_from(old)
                new.written = new.count()

    @contextmanager
    def _successor(self, collection: Collection) -> Iterator[Path]:
        """A folder for a shard to take over in. Afterwards, whichever is not in use goes."""
        old, folder = self._shards[collection], self._folder / f"{collection}-{uuid.uuid4().hex[:8]}"
        try:
            yield folder
        finally:
            shutil.rmtree(folder if self._shards[collection] is old else old.folder, ignore_errors=True)

    @contextmanager
    def _handing_over(self, collection: Collection, new: Shard) -> Iterator[Shard]:
        """Gives the old shard to fill the new one from. The caller holds `_writing`."""
        old, unused = self._shards[collection], new
        try:
            yield old
            with self._lock:
                self._save(self.revision() or NO_REVISION, self._shards | {collection: new})
                self._shards[collection], unused = new, old
        finally:
            unused.close()


@contextmanager
def _on_disk() -> Iterator[None]:
    try:
        yield
    except StepsightError:
        raise
    except Exception as error:
        raise OutageError(
            "The vector index can't be written. Check that the library's disk is not full; nothing is lost."
        ) from error
