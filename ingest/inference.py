"""What models work out for a task that people did not label. docs/alignment.md describes the choices."""

from collections.abc import Callable, Mapping, Sequence

from core.names import step_id
from core.records import Inference, Segment, Video
from core.task import Task, best_segments, gather_task
from ingest.discovering import discovered_segments
from ingest.placing import Placer
from ingest.rewording import infer_merges
from model.examples import EXAMPLES, Examples, plans_of
from model.materials import Materials
from model.models import Models
from store.stores import Stores, TaskRecords

Segments = dict[str, tuple[Segment, ...]]


def infer_steps(stores: Stores, models: Models, records: TaskRecords) -> Inference:
    """The same records give the same result, in whatever order they came. A fully annotated task costs nothing."""
    materials, corrections = Materials(stores, models), records.corrections
    videos = {video.id: video for video in sorted(records.videos, key=lambda video: video.id)}
    merges = infer_merges(materials, records)
    waiting = [
        video
        for video in videos.values()
        if (video.content or video.speech) and not video.segments and video.id not in corrections.segments
    ]
    segments: Segments = {}
    if not waiting:
        return Inference(task_id=corrections.task_id, merges=merges)

    def task_with(found: Segments) -> Task:
        inference = Inference(task_id=corrections.task_id, merges=merges, segments=found)
        return gather_task(records.videos, records.documents, corrections, inference)

    placer, labelled = Placer(stores.library, materials), any(video.segments for video in videos.values())
    if records.documents:
        readable = [video for video in waiting if materials.can_read(video)]
        segments = _from_documents(materials, placer, readable, records, task_with)
        if labelled:
            segments = {video: found for video, found in segments.items() if found}
    elif not labelled:
        segments = discovered_segments(stores.library, materials, list(videos.values()), corrections)
    if rest := [video for video in waiting if video.id not in segments]:
        task = task_with(segments)
        if plans := plans_of(task.demonstrations):
            examples, labels = Examples(materials, task, videos), _labels(task, records, segments)
            placed = {v.id: placer.by_example(v, task.id, plans, labels, examples).segments for v in rest}
            segments = segments | placed
    found = {video.id: segments[video.id] for video in waiting if segments.get(video.id)}
    return Inference(task_id=corrections.task_id, merges=merges, segments=found)


def _from_documents(
    materials: Materials,
    placer: Placer,
    videos: Sequence[Video],
    records: TaskRecords,
    task_with: Callable[[Segments], Task],
) -> Segments:
    """Each video by the text alone, and then again with what the others made of the same steps."""
    documents = {document.id: document for document in sorted(records.documents, key=lambda d: d.id)}
    firsts = {video.id: placer.by_text(video, list(documents.values())) for video in videos}
    task = task_with({video.id: firsts[video.id].segments for video in videos[:EXAMPLES]})
    examples = Examples(materials, task, {video.id: video for video in records.videos})
    return {
        video.id: placer.refined(video, first, documents[first.document], examples).segments
        for video, first in zip(videos, firsts.values(), strict=True)
    }


def _labels(task: Task, records: TaskRecords, segments: Segments) -> Mapping[str, str]:
    """For each step, a label that resolves to it: its own, as first written, so a rename changes nothing."""
    inferred = Inference(task_id=task.id, segments=segments)
    written = [
        s.step for video in records.videos for s in best_segments(video, records.corrections, inferred)
    ]
    own = {step_id(task.id, label): label for label in sorted(written)}
    return {step: own.get(step, name) for step, name in task.steps.items()}
