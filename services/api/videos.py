"""The library's videos."""

from fastapi import APIRouter
from pydantic import Field, model_validator

from core.limits import MAX_SEGMENTS, VideoSeconds
from core.records import Record, Segment
from retrieval.catalogue import VideoDetail, video_detail
from services.api import media
from services.api.dependencies import App, Body, Limit, NameFilter, Offset, Reference, TaskFilter, Words
from store.graph.store import VideoEntry

router = APIRouter(prefix="/v1/videos", tags=["Videos"])
router.include_router(media.router)


class VideoList(Record):
    videos: list[VideoEntry]
    total: int


class Removed(Record):
    id: str
    name: str


class VideoChange(Body):
    task: Words


class TimedStep(Body):
    step: Words = Field(description="A step's name. A new name makes a new step.")
    start: VideoSeconds
    end: VideoSeconds

    @model_validator(mode="after")
    def _runs_forward(self) -> TimedStep:
        if self.end < self.start:
            raise ValueError("ends before it starts")
        return self


class Retiming(Body):
    segments: list[TimedStep] = Field(max_length=MAX_SEGMENTS)


@router.get("")
def list_videos(
    app: App, limit: Limit = 100, offset: Offset = 0, task: TaskFilter = None, name: NameFilter = None
) -> VideoList:
    """In order of name."""
    graph = app.stores.graph
    task_id = app.stores.find_task(task).id if task else None
    if not name:
        return VideoList(videos=graph.videos(limit, offset, task_id), total=graph.count("Video", task_id))
    ids = graph.ids_containing("Video", name, task_id)
    page = ids[offset : offset + limit]
    videos = graph.videos_by_id(page)
    return VideoList(videos=[videos[video] for video in page if video in videos], total=len(ids))


@router.get("/{video}")
def get_video(app: App, video: Reference) -> VideoDetail:
    """One video, with its steps and speech."""
    return video_detail(app.stores, app.stores.find_video(video))


@router.patch("/{video}")
def move_video(app: App, video: Reference, change: VideoChange) -> VideoDetail:
    """Gives the video another task. Ingesting it again does not undo that."""
    return video_detail(app.stores, app.editor.move_video(video, change.task))


@router.delete("/{video}")
def remove_video(app: App, video: Reference) -> Removed:
    """Removes it from the library and the indexes. A file ingested from disk is left where it is."""
    removed = app.editor.remove_video(video)
    return Removed(id=removed.id, name=removed.name)


@router.put("/{video}/segments")
def correct_segments(app: App, video: Reference, retiming: Retiming) -> VideoDetail:
    """Replaces all of the video's steps and times. This outranks annotations and survives ingesting again."""
    segments = [
        Segment(step=s.step, start_seconds=s.start, end_seconds=s.end, source="correction")
        for s in retiming.segments
    ]
    return video_detail(app.stores, app.editor.retime(video, segments))


@router.delete("/{video}/segments")
def withdraw_correction(app: App, video: Reference) -> VideoDetail:
    """Gives the video back the steps it had before they were corrected."""
    return video_detail(app.stores, app.editor.retime(video, None))
