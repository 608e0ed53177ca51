"""What the graph and vector stores hold for some records, and for their tasks."""

import logging
from collections.abc import Sequence
from itertools import islice

from core.errors import OutageError, StepsightError
from core.mining import mine_graph
from core.records import Document, Inference, Video
from core.task import Task, gather_task
from ingest import points
from ingest.erasing import erase_from_task, erase_from_videos
from ingest.inference import infer_steps
from ingest.outcomes import cause_of
from model.models import Models
from store.changes import Revision
from store.graph.updates import GraphUpdate, video_digest
from store.stores import Stores, TaskRecords

log = logging.getLogger(__name__)

BATCH_RECORDS = 100


class Indexing:
    """One pass for `revision`. Steps are inferred for its tasks unless that was done before."""

    def __init__(self, stores: Stores, models: Models, revision: Revision) -> None:
        self._stores, self._models, self._library = stores, models, stores.library
        self._to_infer = set(revision.tasks if revision.change else ())
        self._erases = bool(revision.erased)
        self.uninferred = {t: cause for t, cause in revision.uninferred.items() if t not in self._to_infer}

    def index(
        self, video_ids: Sequence[str], document_ids: Sequence[str], task_ids: Sequence[str]
    ) -> GraphUpdate:
        """Writes the vectors of these records, and returns what the graph needs."""
        update = GraphUpdate()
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
                self._index_task(self._gather(task_id, records), records, update)
            else:
                self._drop_task(task_id, update)
        return update

    def _index_vectors(
        self,
        video_ids: Sequence[str],
        videos: dict[str, Video],
        document_ids: Sequence[str],
        documents: dict[str, Document],
    ) -> None:
        stores, models = self._stores, self._models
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

    def _gather(self, task_id: str, records: TaskRecords) -> Task:
        if task_id in self._to_infer:
            self._infer(task_id, records)
        inference = self._library.inferences.get(task_id)
        return gather_task(records.videos, records.documents, records.corrections, inference)

    def _infer(self, task_id: str, records: TaskRecords) -> None:
        if self._erases:
            erase_from_task(self._library, records)
        try:
            inference = infer_steps(self._stores, self._models, records)
        except OutageError:
            raise
        except Exception as error:
            # The records are stored already, and no later change can be made until this one is indexed.
            expected = isinstance(error, StepsightError)
            log.warning("Steps could not be inferred for task %s: %s", task_id, error, exc_info=not expected)
            self.uninferred[task_id] = cause_of(error)
            earlier = self._library.inferences.get(task_id)
            present = {video.id for video in records.videos}
            kept = {v: found for v, found in earlier.segments.items() if v in present} if earlier else {}
            inference = Inference(task_id=task_id, merges=earlier.merges if earlier else {}, segments=kept)
        self._library.inferences.put(task_id, inference)
        if self._erases:
            erase_from_videos(self._library, records, inference)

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

    def _drop_task(self, task_id: str, update: GraphUpdate) -> None:
        """A task that was only vacated keeps its corrections, for when its videos come back."""
        if self._erases:
            self._library.corrections.remove(task_id)
        self._library.inferences.remove(task_id)
        self._library.remove_arrays(task_id)
        self._stores.vectors.replace("texts", [task_id], [])
        update.drop("Task", [task_id])
