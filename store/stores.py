"""A library with its two indexes, and the lookups that need them together."""

import threading
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from difflib import get_close_matches

from core.encoders import PRECOMPUTED
from core.errors import ConflictError, NotFoundError
from core.media import video_name
from core.names import name_key, task_id
from core.records import Corrections, Document, Vectors, Video
from core.routine import Routine
from core.settings import Settings
from core.task import gather_task
from store.engines import open_graph, open_vectors
from store.graph.store import GraphStore, TaskEntry
from store.library import Library
from store.vectors.store import Collection as VectorCollection
from store.vectors.store import Hit, VectorStore, Where


@dataclass(frozen=True)
class TaskRecords:
    videos: list[Video]
    documents: list[Document]
    corrections: Corrections


class Stores:
    def __init__(
        self, library: Library, graph: GraphStore, vectors: VectorStore, lost: threading.Event
    ) -> None:
        """`lost` is set by an index that finds it no longer holds the library."""
        self.library, self.graph, self.vectors, self.lost = library, graph, vectors, lost
        self._routines: dict[str, Routine] = {}
        # Rises with every change, so that whatever was learned from the library knows when it is stale.
        self.generation = 0
        # Videos whose records are stored and which the graph has yet to get.
        self.arriving: frozenset[str] = frozenset()

    @property
    def frame_encoder(self) -> str | None:
        """The encoder that puts text and new frames beside the library's frames, if there is one."""
        manifest = self.library.manifest
        return manifest.encoder if manifest.dimensions and manifest.encoder != PRECOMPUTED else None

    @property
    def sentence_encoder(self) -> str:
        return self.library.manifest.sentence_encoder

    def search(
        self, collection: VectorCollection, query: Vectors | str, limit: int, where: Where
    ) -> list[Hit]:
        """The two indexes are rebuilt together, so the graph's curtain covers the vectors too."""
        with self.graph.curtain.looking():
            return self.vectors.search(collection, query, limit, where)

    def find_task(self, reference: str) -> TaskEntry:
        """By id or by name."""
        if task := self.graph.task(reference) or self.graph.task(task_id(reference)):
            return task
        known = {name_key(task.name): task.name for task in self.graph.tasks()}
        close = [repr(known[key]) for key in get_close_matches(name_key(reference), known)]
        hint = f"Did you mean {' or '.join(close)}?" if close else "`stepsight tasks` lists them."
        raise NotFoundError(f"There is no task {reference!r}. {hint}")

    def find_video(self, reference: str) -> Video:
        """By id, by name (with or without its extension) or as `task/name`."""
        by_id = None if reference in self.arriving else self.library.videos.get(reference)
        return by_id or _only("video", reference, self.videos_named(_names(reference)))

    def find_document(self, reference: str) -> Document:
        """By id, by name (with or without its extension) or as `task/name`."""
        if document := self.library.documents.get(reference):
            return document
        found = map(self.library.documents.get, self.graph.ids_named("Document", _names(reference)))
        return _only("document", reference, [document for document in found if document])

    def videos_named(self, names: Collection[str]) -> list[Video]:
        return [
            video for video in map(self.library.videos.get, self.graph.ids_named("Video", names)) if video
        ]

    def task_records(
        self, task: str, videos: Sequence[str] = (), documents: Sequence[str] = ()
    ) -> TaskRecords:
        """The records of the task with this id, also looking among `videos` and `documents` not yet indexed."""
        found_videos = map(self.library.videos.get, sorted({*self.graph.ids("Video", task), *videos}))
        found_documents = map(
            self.library.documents.get, sorted({*self.graph.ids("Document", task), *documents})
        )
        return TaskRecords(
            [video for video in found_videos if video and video.task_id == task],
            [document for document in found_documents if document and document.task_id == task],
            self.library.corrections.get(task) or Corrections(task_id=task),
        )

    def routine(self, task: str) -> Routine:
        """The task with this id and what is learned from it. The same object until the task changes."""
        routines = self._routines
        if task not in routines:
            records = self.task_records(task)
            if not (records.videos or records.documents):
                raise NotFoundError(f"There is no task {task!r}.")
            inference = self.library.inferences.get(task)
            routines[task] = Routine(
                gather_task(records.videos, records.documents, records.corrections, inference)
            )
        return routines[task]

    def forget(self, tasks: Collection[str] | None = None) -> None:
        """Drops what was learned from these tasks, or from all."""
        # A new dict: a routine that is being built from the old records lands in the old one.
        known = self._routines.copy()
        self._routines = {} if tasks is None else {task: r for task, r in known.items() if task not in tasks}
        self.generation += 1

    def close(self) -> None:
        self.graph.close()
        self.vectors.close()


def open_stores(settings: Settings, writer: bool = True) -> Stores:
    library, lost = Library(settings.library, settings.sentence_encoder, writer), threading.Event()
    graph = open_graph(settings, library, lost.set, writer)
    return Stores(library, graph, open_vectors(settings, library, lost.set, writer), lost)


def _names(reference: str) -> set[str]:
    last = reference.rpartition("/")[2]
    return {reference, video_name(reference), last, video_name(last), last.rpartition(".")[0] or last}


def _only[M: (Video, Document)](kind: str, reference: str, candidates: list[M]) -> M:
    task, _, last = reference.rpartition("/")

    def spellings(candidate: M) -> set[str]:
        file = candidate.file.path.replace("\\", "/").rpartition("/")[2] if candidate.file else candidate.name
        return {candidate.name, file}

    if task:
        candidates = [c for c in candidates if c.task_id == task_id(task)]
    found = (
        [c for c in candidates if last in spellings(c)]
        or [c for c in candidates if name_key(last) in map(name_key, spellings(c))]
        or [c for c in candidates if name_key(c.name) == name_key(video_name(last))]
    )
    if not found:
        raise NotFoundError(f"There is no {kind} {reference!r}. `stepsight {kind}s` lists them.")
    if len(found) > 1:
        listed = "; ".join(f"{c.id} ({c.task or 'no task'}/{c.name})" for c in found)
        raise ConflictError(f"{len(found)} {kind}s are called {reference!r}. Give one's id: {listed}.")
    return found[0]
