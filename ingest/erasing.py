"""What a removed video or document leaves beside its own record, and how that goes too."""

from collections.abc import Collection, Sequence

from core.jobs import Outcome
from core.media import video_name
from core.records import Inference
from ingest.discovering import Discovery
from ingest.placing import PLACINGS, Placing
from store.library import Library
from store.stores import TaskRecords


def without_outcomes(outcomes: Sequence[Outcome], ids: Collection[str]) -> tuple[Outcome, ...]:
    """All but the outcomes of these records, and of the captions and info that bear their names."""
    stems = tuple(f"{video_name(outcome.file)}." for outcome in outcomes if outcome.id in ids)
    return tuple(o for o in outcomes if (o.id not in ids if o.id else not o.file.startswith(stems)))


def erase_from_task(library: Library, records: TaskRecords) -> None:
    """Before the task's steps are inferred again: what was kept of its texts and of videos that are gone."""
    task_id = records.corrections.task_id
    for path in (library.arrays / task_id).glob("*-*.npz"):
        path.unlink()
    shelf = library.worked_out(task_id, Discovery)
    if known := shelf.get("discovery"):
        present = {video.id for video in records.videos}
        kept = {video: found for video, found in known.segments.items() if video in present}
        shelf.put("discovery", known.model_copy(update={"segments": kept}))


def erase_from_videos(library: Library, records: TaskRecords, inference: Inference) -> None:
    """After that: placings in the other videos that quote a step or a document which the task no longer has."""
    segments = [*(video.segments for video in records.videos), *inference.segments.values()]
    labels = {segment.step for some in segments for segment in some}
    labels |= {instruction.label for document in records.documents for instruction in document.instructions}
    documents = {"", *(document.id for document in records.documents)}
    for video in records.videos:
        shelf = library.worked_out(video.id, Placing)
        for name in PLACINGS:
            placing = shelf.get(name)
            if placing and not (
                placing.document in documents and {s.step for s in placing.segments} <= labels
            ):
                shelf.remove(name)
