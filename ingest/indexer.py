"""Keeps the graph and vector stores equal to the library, through changes and crashes."""

import logging
import threading
import time
import uuid
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager

from core.errors import UnavailableError
from core.records import Document, Video
from ingest.indexing import Indexing
from ingest.readership import Readership
from model.models import Models
from store.changes import Change, Revision
from store.curtain import REBUILDING
from store.graph.updates import GraphUpdate
from store.stores import Stores

log = logging.getLogger(__name__)

# Raise this when what the indexes hold changes: they are then rebuilt from the library.
INDEX_VERSION = 4
# How long a query waits for a rebuild, and how often one tries to finish a change that failed.
REBUILD_WAIT_SECONDS, RETRY_SECONDS = 10.0, 1.0


class Indexer:
    """Every write to a video, a document or a correction goes through `commit`.

    `erase` is given the ids of what people removed, to take them out of whatever else names them.
    """

    def __init__(self, stores: Stores, models: Models, erase: Callable[[Collection[str]], None]) -> None:
        self._stores, self._models, self._erase = stores, models, erase
        self._library = stores.library
        self.lock = threading.RLock()
        self.readers = Readership()
        # The share done of a rebuild under way.
        self.rebuilding: float | None = None
        self._current = False
        # The graph has all of the last revision or of the one before, and can answer while a store is down.
        self._graph_is_whole = False
        self._retry_at = 0.0

    @property
    def is_current(self) -> bool:
        return self._current and self.is_readable

    @property
    def is_readable(self) -> bool:
        return self._graph_is_whole and not self._stores.lost.is_set()

    def stamp(self) -> str:
        """What both indexes carry when they are equal to the library."""
        return stamp(self._library.revision().id)

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Inside, the indexes are equal to the library and nobody else changes it."""
        with self.lock:
            self.catch_up()
            yield

    def commit(self, change: Change, tasks: Collection[str] = ()) -> None:
        """All of `change` happens, now or on the next start, or none. Call it while `writing`.

        Steps are inferred again for the tasks that it touches, and for `tasks`.
        """
        library, last = self._library, self._library.revision()
        records: list[Video | Document | None] = [
            *map(library.videos.get, change.videos),
            *change.videos.values(),
        ]
        records += [*map(library.documents.get, change.documents), *change.documents.values()]
        touched = {record.task_id for record in records if record and record.task_id}
        revision = Revision(
            id=uuid.uuid4().hex,
            previous=last.id,
            videos=tuple(change.videos),
            documents=tuple(change.documents),
            tasks=tuple(sorted({*touched, *change.corrections, *tasks})),
            change=change,
            erased=tuple(change.erased),
            uninferred=last.uninferred,
        )
        with self._behind_on_failure():
            library.put_revision(revision)
            self._apply(revision)

    def prepare_for_reading(self) -> None:
        """Returns once queries can be answered: from the last revision or, while it is stuck, the one before."""
        if self.is_readable and time.monotonic() < self._retry_at:
            return
        if self.lock.acquire(timeout=0 if self.is_readable else REBUILD_WAIT_SECONDS):
            try:
                self.catch_up()
            except Exception as error:
                self._retry_at = time.monotonic() + RETRY_SECONDS
                if not self.is_readable:
                    raise
                if not isinstance(error, UnavailableError):
                    log.exception("The last change can't be finished")
            finally:
                self.lock.release()
        elif not self.is_readable:
            raise UnavailableError(REBUILDING)

    def catch_up(self) -> None:
        """Finishes an interrupted change, or rebuilds indexes that are missing or further behind."""
        with self.lock, self._behind_on_failure():
            if self._stores.lost.is_set():
                self._current = self._graph_is_whole = False
                self._stores.lost.clear()
            revision = self._library.revision()
            usable = {stamp(revision.id), stamp(revision.previous)}
            graph = self._stores.graph.revision()
            self._graph_is_whole = graph in usable
            stamps = {graph, self._stores.vectors.revision()}
            if not stamps <= usable:
                if revision.id != Revision().id:
                    log.warning("The indexes do not match the library; rebuilding them.")
                self.rebuild()
            elif stamps != {stamp(revision.id)}:
                self._apply(revision)
            else:
                self._erase_traces(revision)
            self._stores.arriving, self._current = frozenset(), True

    def rebuild(self, report: Callable[[float], None] = lambda share: None) -> None:
        """Builds both indexes anew from the records. No video is decoded."""
        with self.lock, self._behind_on_failure():
            revision = self._library.revision()
            if revision.change:
                self._library.store(revision.change)
            videos: dict[str | None, list[str]] = defaultdict(list)
            documents: dict[str | None, list[str]] = defaultdict(list)
            for video in self._library.videos:
                videos[video.task_id].append(video.id)
            for document in self._library.documents:
                documents[document.task_id].append(document.id)
            # Neither is emptied while the other is out of reach.
            self._stores.graph.revision()
            self._stores.vectors.revision()
            self._current = self._graph_is_whole = False
            self.readers.wait_until_gone()
            with self._stores.graph.curtain.drawn():
                self._stores.graph.clear()
                self._stores.vectors.clear()
                indexing, tasks = Indexing(self._stores, self._models, revision), {*videos, *documents}
                for done, task in enumerate(tasks | set(revision.tasks)):
                    self.rebuilding = done / (len(tasks) + len(revision.tasks))
                    report(self.rebuilding)
                    self._stores.graph.apply(
                        indexing.index(videos[task], documents[task], [task] if task else [])
                    )
                self._finish(GraphUpdate(), revision, indexing, None)
            self._current = self._graph_is_whole = True

    def infer_again(self) -> dict[str, str]:
        """Tries the tasks whose steps could not be inferred, and returns the cause for each that fails again."""
        with self.writing():
            if tasks := self._library.revision().uninferred:
                self.commit(Change(), tasks)
            return self._library.revision().uninferred

    @contextmanager
    def _behind_on_failure(self) -> Iterator[None]:
        try:
            yield
        except BaseException:
            self._current = False
            raise
        finally:
            self.rebuilding = None

    def _apply(self, revision: Revision) -> None:
        indexed = self._stores.graph.videos_by_id(revision.videos)
        self._stores.arriving = frozenset(revision.videos).difference(indexed)
        if revision.change:
            self._library.store(revision.change)
        indexing = Indexing(self._stores, self._models, revision)
        update = indexing.index(revision.videos, revision.documents, revision.tasks)
        self._finish(update, revision, indexing, revision.tasks)

    def _finish(
        self, update: GraphUpdate, revision: Revision, indexing: Indexing, tasks: Collection[str] | None
    ) -> None:
        """The graph comes last and in one transaction: a video that it lacks is not shown to anyone."""
        if revision.change:
            revision = revision.model_copy(update={"change": None, "uninferred": indexing.uninferred})
            self._library.put_revision(revision)
        self._stores.vectors.put_revision(stamp(revision.id))
        update.put_revision(self._library.folder.name, stamp(revision.id))
        try:
            self._stores.graph.apply(update)
        finally:
            # A write whose answer is lost may have gone through, and is then not made again.
            self._stores.forget(tasks)
        self._stores.arriving = frozenset()
        self._erase_traces(revision)

    def _erase_traces(self, revision: Revision) -> None:
        """The revision itself is the last thing to name what was removed."""
        if revision.erased:
            self._erase(revision.erased)
            self._stores.vectors.erase()
            self._stores.graph.engine.erase()
            self._library.put_revision(Revision(id=revision.id, uninferred=revision.uninferred))


def stamp(revision: str) -> str:
    """What an index carries once it has all of `revision`."""
    return f"{INDEX_VERSION}:{revision}"
