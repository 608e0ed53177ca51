"""Keeps the graph and vector stores equal to the library, through changes and crashes."""

import logging
import threading
import uuid
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice

from core.mining import mine_graph
from core.records import Document, Video
from core.task import Task, gather_task
from ingest import points
from ingest.inference import infer_steps
from model.models import Models
from store.graph.updates import GraphUpdate, video_digest
from store.library import Revision
from store.stores import Stores, TaskRecords

log = logging.getLogger(__name__)

# Raise this when what the indexes hold changes: they are then rebuilt from the library.
INDEX_VERSION = 3
BATCH_RECORDS = 100


class Indexer:
    """Every write to a video, a document or a correction goes through `change`."""

    def __init__(self, stores: Stores, models: Models) -> None:
        self._stores, self._models = stores, models
        self._library = stores.library
        self.lock = threading.RLock()
        self.is_current = False

    @contextmanager
    def change(
        self,
        videos: Collection[str] = (),
        documents: Collection[str] = (),
        tasks: Collection[str | None] = (),
    ) -> Iterator[None]:
        """Write the records inside. Name all that may change, and the tasks they had as well as those they get."""
        with self.lock:
            self.catch_up()
            revision = Revision(
                id=uuid.uuid4().hex,
                previous=self._library.revision().id,
                videos=tuple(videos),
                documents=tuple(documents),
                tasks=tuple(sorted({task for task in tasks if task})),
                inferred=False,
            )
            self._library.put_revision(revision)
            with self._behind_on_failure():
                yield
                self._apply(revision)

    def catch_up(self) -> None:
        """Finishes an interrupted change, or rebuilds indexes that are missing or further behind."""
        with self.lock:
            revision = self._library.revision()
            stamps = {self._stores.graph.revision(), self._stores.vectors.revision()}
            if not stamps <= {_stamp(revision.id), _stamp(revision.previous)}:
                if revision.previous:
                    log.warning("The indexes do not match the library; rebuilding them.")
                self.rebuild()
            elif stamps != {_stamp(revision.id)}:
                self._apply(revision)
            self.is_current = True

    def rebuild(self, report: Callable[[float], None] = lambda share: None) -> None:
        """Builds both indexes anew from the records. No video is decoded."""
        with self.lock, self._behind_on_failure():
            revision = self._library.revision()
            videos: dict[str | None, list[str]] = defaultdict(list)
            documents: dict[str | None, list[str]] = defaultdict(list)
            for video in self._library.videos:
                videos[video.task_id].append(video.id)
            for document in self._library.documents:
                documents[document.task_id].append(document.id)
            self.is_current = False
            self._stores.graph.clear()
            self._stores.vectors.clear()
            tasks = [*{*videos, *documents}]
            for done, task in enumerate(tasks):
                report(done / len(tasks))
                infer = not revision.inferred and task in revision.tasks
                self._stores.graph.apply(
                    self._index(videos[task], documents[task], [task] if task else [], infer)
                )
            self._finish(GraphUpdate(self._library.manifest.id), revision)
            self._stores.forget()
            self.is_current = True

    @contextmanager
    def _behind_on_failure(self) -> Iterator[None]:
        try:
            yield
        except BaseException:
            self.is_current = False
            raise

    def _apply(self, revision: Revision) -> None:
        self._finish(
            self._index(revision.videos, revision.documents, revision.tasks, not revision.inferred), revision
        )
        self._stores.forget(revision.tasks)

    def _finish(self, update: GraphUpdate, revision: Revision) -> None:
        """The graph comes last and in one transaction: a video that it lacks is not shown to anyone."""
        if not revision.inferred:
            self._library.put_revision(revision.model_copy(update={"inferred": True}))
        self._stores.vectors.put_revision(_stamp(revision.id))
        update.put_revision(self._library.folder.name, _stamp(revision.id))
        self._stores.graph.apply(update)

    def _index(
        self, video_ids: Sequence[str], document_ids: Sequence[str], task_ids: Sequence[str], infer: bool
    ) -> GraphUpdate:
        """Writes the vectors of these records, and returns what the graph needs."""
        update = GraphUpdate(self._library.manifest.id)
        videos = {video.id: video for video in map(self._library.videos.get, video_ids) if video}
        documents = {d.id: d for d in map(self._library.documents.get, document_ids) if d}
        update.drop("Video", set(video_ids) - set(videos))
        update.drop("Document", set(document_ids) - set(documents))
        self._index_vectors(video_ids, videos, document_ids, documents)
        for video in videos.values():
            if video.task is None:
                update.put_video(video, (), {})
        for task_id in task_ids:
            records = self._stores.task_records(
                task_id,
                [video.id for video in videos.values() if video.task_id == task_id],
                [document.id for document in documents.values() if document.task_id == task_id],
            )
            if records.videos or records.documents:
                self._index_task(self._gather(task_id, records, infer), records, update)
            else:
                self._library.inferences.remove(task_id)
                self._library.remove_arrays(task_id)
                self._stores.vectors.replace("texts", [task_id], [])
                update.drop("Task", [task_id])
        return update

    def _index_vectors(
        self,
        video_ids: Sequence[str],
        videos: dict[str, Video],
        document_ids: Sequence[str],
        documents: dict[str, Document],
    ) -> None:
        stores, models = self._stores, self._models
        for owner in {*video_ids, *document_ids} - {*videos, *documents}:
            self._library.remove_arrays(owner)
        owners = iter([*video_ids, *document_ids])
        while batch := list(islice(owners, BATCH_RECORDS)):
            some = [videos[owner] for owner in batch if owner in videos]
            texts = [point for video in some for point in points.speech_points(stores, models, video)]
            texts += [
                p
                for d in batch
                if d in documents
                for p in points.document_points(stores, models, documents[d])
            ]
            stores.vectors.replace("texts", batch, texts)
            stores.vectors.replace(
                "frames", batch, [p for v in some for p in points.frame_points(stores, models, v)]
            )

    def _gather(self, task_id: str, records: TaskRecords, infer: bool) -> Task:
        if infer:
            try:
                inferred = infer_steps(self._stores, self._models, records)
            except Exception:
                # The records are stored already, and every query waits for this change to be indexed.
                log.exception("Steps could not be inferred for task %s; the earlier ones stay.", task_id)
            else:
                self._library.inferences.put(task_id, inferred)
        inference = self._library.inferences.get(task_id)
        return gather_task(records.videos, records.documents, records.corrections, inference)

    def _index_task(self, task: Task, records: TaskRecords, update: GraphUpdate) -> None:
        self._stores.vectors.replace("texts", [task.id], points.task_points(self._stores, self._models, task))
        update.put_graph(mine_graph(task))
        indexed = self._stores.graph.video_digests(task.id)
        spans = {demonstration.video_id: demonstration.spans for demonstration in task.demonstrations}
        for video in records.videos:
            if indexed.get(video.id) != video_digest(video, spans[video.id], task.steps):
                update.put_video(video, spans[video.id], task.steps)
        for document in records.documents:
            update.put_document(document, task)


def _stamp(revision: str) -> str:
    return f"{INDEX_VERSION}:{revision}"
