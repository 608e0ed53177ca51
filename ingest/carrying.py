"""People's corrections follow a video whose id or task changes."""

from collections.abc import Sequence

from core.names import step_id
from core.records import Corrections, Rule, Segment, Video
from store.changes import Change
from store.stores import Stores


def carry_corrections(stores: Stores, change: Change, old: Video, new: Video) -> None:
    """Adds to `change` what keeps a person's segments with the video."""
    if not (old.task_id and new.task_id) or (old.id, old.task_id) == (new.id, new.task_id):
        return
    before = _corrections(stores, change, old.task_id)
    if old.id in before.segments:
        change.corrections[old.task_id] = with_segments(before, old, None)
        target = _corrections(stores, change, new.task_id)
        change.corrections[new.task_id] = with_segments(target, new, before.segments[old.id])


def carry_step_corrections(
    stores: Stores, change: Change, old_task: str | None, new_task: str | None
) -> None:
    """A task that begins with another's video, as when its folder is renamed, gets its names, merges and rules.

    A step's id is worked out again from its label.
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
    change.corrections[new_task] = _corrections(stores, change, new_task).model_copy(update=carried)


def with_segments(corrections: Corrections, video: Video, segments: Sequence[Segment] | None) -> Corrections:
    kept = {key: value for key, value in corrections.segments.items() if key != video.id}
    return corrections.model_copy(
        update={"segments": kept if segments is None else kept | {video.id: tuple(segments)}}
    )


def _corrections(stores: Stores, change: Change, task_id: str) -> Corrections:
    found = change.corrections.get(task_id) or stores.library.corrections.get(task_id)
    return found or Corrections(task_id=task_id)
