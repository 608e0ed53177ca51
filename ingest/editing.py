"""What people change in a library by hand: removals and corrections."""

from collections.abc import Callable, Sequence

from core.errors import BadInputError, ConflictError
from core.limits import check_task_steps
from core.names import name_key
from core.records import Corrections, Document, Segment, Video
from core.task import Task
from ingest.carrying import carry_corrections, carry_step_corrections, with_segments
from ingest.indexer import Indexer
from ingest.task_holdings import Holdings
from store.changes import Change
from store.step_names import known_steps
from store.stores import Stores


class Editor:
    """Videos, documents, tasks and steps are given by id or by name."""

    def __init__(self, stores: Stores, indexer: Indexer) -> None:
        self._stores, self._indexer, self._library = stores, indexer, stores.library

    def remove_video(self, reference: str) -> Video:
        with self._indexer.writing():
            video = self._stores.find_video(reference)
            change = Change(videos={video.id: None}, erased={video.id: video.file})
            corrections = self._library.corrections.get(video.task_id or "")
            if corrections and video.id in corrections.segments:
                change.corrections[corrections.task_id] = with_segments(corrections, video, None)
            self._indexer.commit(change)
        return video

    def remove_document(self, reference: str) -> Document:
        with self._indexer.writing():
            document = self._stores.find_document(reference)
            self._indexer.commit(Change(documents={document.id: None}, erased={document.id: document.file}))
        return document

    def approve_document(self, reference: str, approved: bool) -> Document:
        with self._indexer.writing():
            document = self._stores.find_document(reference).model_copy(update={"approved": approved})
            self._indexer.commit(Change(documents={document.id: document}))
        return document

    def correct(self, task: str, edit: Callable[[Task, Corrections], Corrections]) -> str:
        """Stores what `edit` makes of the task's corrections, and returns the task's id."""
        with self._indexer.writing():
            task_id = self._stores.find_task(task).id
            before = self._library.corrections.get(task_id) or Corrections(task_id=task_id)
            after = edit(self._stores.routine(task_id).task, before)
            self._indexer.commit(Change(corrections={task_id: after}))
        return task_id

    def rename_step(self, task: str, step: str, name: str) -> str:
        def edit(task: Task, corrections: Corrections) -> Corrections:
            [renamed] = known_steps(self._library, task, [step])
            if any(
                other != renamed and name_key(name) == name_key(task.steps[other]) for other in task.steps
            ):
                raise ConflictError(f"{task.name!r} already has a step {name!r}. Merge the two instead.")
            return corrections.model_copy(update={"names": corrections.names | {renamed: name}})

        return self.correct(task, edit)

    def merge_step(self, task: str, step: str, into: str) -> str:
        def edit(task: Task, corrections: Corrections) -> Corrections:
            merged, kept = known_steps(self._library, task, [step, into])
            if merged == kept:
                raise BadInputError("A step can't be merged into itself.")
            return corrections.model_copy(update={"merges": corrections.merges | {merged: kept}})

        return self.correct(task, edit)

    def retime(self, reference: str, segments: Sequence[Segment] | None) -> Video:
        """Makes `segments` the video's steps; None gives it back its own."""
        with self._indexer.writing():
            video = self._stores.find_video(reference)
            if video.task_id is None:
                raise ConflictError(
                    f"{video.name!r} has no task, and a step belongs to one. Give it a task first."
                )
            if video.content and any(s.end_seconds > video.duration_seconds + 1 for s in segments or ()):
                raise BadInputError(f"{video.name!r} is only {video.duration_seconds:g} s long.")
            steps = [
                *self._stores.routine(video.task_id).task.steps.values(),
                *(s.step for s in segments or ()),
            ]
            check_task_steps(video.task or "", len(set(map(name_key, steps))))
            self.correct(video.task_id, lambda _, corrections: with_segments(corrections, video, segments))
        return video

    def move_video(self, reference: str, task: str) -> Video:
        """Its corrected segments go with it."""
        with self._indexer.writing():
            video = self._stores.find_video(reference)
            if video.file is None:
                raise ConflictError(
                    f"{video.name!r} has no file, so its task is part of what it is. Ingest it anew."
                )
            moved = Video(**dict(video) | {"task": task, "task_source": "given"})
            Holdings(self._stores, ()).admit(moved, video)
            change = Change(videos={video.id: moved})
            carry_step_corrections(self._stores, change, video.task_id, moved.task_id)
            carry_corrections(self._stores, change, video, moved)
            self._indexer.commit(change)
        return moved
