"""What models work out for a task that people did not label."""

from core.records import Inference, Video
from model.models import Models
from store.stores import Stores, TaskRecords


def infer_steps(stores: Stores, models: Models, records: TaskRecords) -> Inference:
    return Inference(task_id=records.corrections.task_id)


def infer_task(stores: Stores, models: Models, video: Video) -> str | None:
    """The task of a video that came without one. Chapters make it a task of its own."""
    return (video.title or video.name) if video.segments else None
