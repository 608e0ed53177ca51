"""What people change in a library by hand: removals and corrections."""

from collections.abc import Callable, Sequence

from core.errors import BadInputError, ConflictError
from core.names import name_key, step_id
from core.records import Corrections, Document, Rule, Segment, Video
from core.task import Task
from ingest.indexer import Indexer
from store.step_names import known_steps
from store.stores import Stores


class Editor:
    """Videos, documents, tasks and steps are given by id or by name."""

    def __init__(self, stores: Stores, indexer: Indexer) -> None:
        self._stores, self._indexer, self._library = stores, indexer, stores.library

    def remove_video(self, reference: str) -> Video:
        with self._indexer.lock:
            video = self._stores.find_video(reference)
            with self._indexer.change(videos=[video.id], tasks=[video.task_id]):
                self._library.videos.remove(video.id)
                self._library.remove_upload(video.file)
                if corrections := self._library.corrections.get(video.task_id or ""):
                    self._library.corrections.put(
                        corrections.task_id, _with_segments(corrections, video, None)
                    )
            self._drop_orphaned_corrections(video.task_id)
        return video

    def remove_document(self, reference: str) -> Document:
        with self._indexer.lock:
            document = self._stores.find_document(reference)
            with self._indexer.change(documents=[document.id], tasks=[document.task_id]):
                self._library.documents.remove(document.id)
                self._library.remove_upload(document.file)
            self._drop_orphaned_corrections(document.task_id)
        return document

    def approve_document(self, reference: str, approved: bool) -> Document:
        with self._indexer.lock:
            document = self._stores.find_document(reference).model_copy(update={"approved": approved})
            with self._indexer.change(documents=[document.id], tasks=[document.task_id]):
                self._library.documents.put(document.id, document)
        return document

    def correct(self, task: str, edit: Callable[[Task, Corrections], Corrections]) -> str:
        """Stores what `edit` makes of the task's corrections, and returns the task's id."""
        with self._indexer.lock:
            task_id = self._stores.find_task(task).id
            before = self._library.corrections.get(task_id) or Corrections(task_id=task_id)
            after = edit(self._stores.routine(task_id).task, before)
            with self._indexer.change(tasks=[task_id]):
                self._library.corrections.put(task_id, after)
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
        with self._indexer.lock:
            video = self._stores.find_video(reference)
            if video.task_id is None:
                raise ConflictError(
                    f"{video.name!r} has no task, and a step belongs to one. Give it a task first."
                )
            if video.content and any(s.end_seconds > video.duration_seconds + 1 for s in segments or ()):
                raise BadInputError(f"{video.name!r} is only {video.duration_seconds:g} s long.")
            self.correct(video.task_id, lambda _, corrections: _with_segments(corrections, video, segments))
        return video

    def move_video(self, reference: str, task: str) -> Video:
        """Its corrected segments go with it."""
        with self._indexer.lock:
            video = self._stores.find_video(reference)
            if video.file is None:
                raise ConflictError(
                    f"{video.name!r} has no file, so its task is part of what it is. Ingest it anew."
                )
            moved = Video(**dict(video) | {"task": task, "task_source": "given"})
            with self._indexer.change(videos=[video.id], tasks=[video.task_id, moved.task_id]):
                carry_step_corrections(self._stores, video.task_id, moved.task_id)
                carry_corrections(self._stores, video, moved)
                self._library.videos.put(video.id, moved)
        return moved

    def _drop_orphaned_corrections(self, task_id: str | None) -> None:
        if task_id and self._stores.graph.task(task_id) is None:
            self._library.corrections.remove(task_id)


def carry_corrections(stores: Stores, old: Video, new: Video) -> None:
    """Keeps a person's segments with a video whose id or task changes."""
    shelf = stores.library.corrections
    before = shelf.get(old.task_id or "")
    if (
        before
        and old.id in before.segments
        and new.task_id
        and (old.id, old.task_id) != (new.id, new.task_id)
    ):
        target = shelf.get(new.task_id) or Corrections(task_id=new.task_id)
        shelf.put(new.task_id, _with_segments(target, new, before.segments[old.id]))
        shelf.put(before.task_id, _with_segments(shelf.get(before.task_id) or before, old, None))


def carry_step_corrections(stores: Stores, old_task: str | None, new_task: str | None) -> None:
    """A task that begins with another's video, as when its folder is renamed, gets its names, merges and rules.

    Call it before the records change: a step's id is worked out again from its label.
    """
    library = stores.library
    before = library.corrections.get(old_task or "")
    if before is None or new_task is None or stores.graph.task(new_task):
        return
    records, inference = stores.task_records(before.task_id), library.inferences.get(before.task_id)
    segments = [
        *(video.segments for video in records.videos),
        *before.segments.values(),
        *(inference.segments.values() if inference else ()),
    ]
    labels = {segment.step for some in segments for segment in some}
    labels |= {instruction.label for document in records.documents for instruction in document.instructions}
    ids = {step_id(before.task_id, label): step_id(new_task, label) for label in labels}
    ids = {step: step_id(new_task, name) for step, name in before.names.items()} | ids
    carried = {
        "names": {ids[step]: name for step, name in before.names.items()},
        "merges": {ids[a]: ids[b] for a, b in before.merges.items() if a in ids and b in ids},
        "rules": tuple(
            Rule(step=ids[rule.step], needs=ids[rule.needs], holds=rule.holds)
            for rule in before.rules
            if rule.step in ids and rule.needs in ids
        ),
    }
    target = library.corrections.get(new_task) or Corrections(task_id=new_task)
    library.corrections.put(new_task, target.model_copy(update=carried))


def _with_segments(corrections: Corrections, video: Video, segments: Sequence[Segment] | None) -> Corrections:
    kept = {key: value for key, value in corrections.segments.items() if key != video.id}
    return corrections.model_copy(
        update={"segments": kept if segments is None else kept | {video.id: tuple(segments)}}
    )
