"""The library's videos."""

import io
import mimetypes
from typing import Annotated

from fastapi import APIRouter, Query, Response
from fastapi.responses import FileResponse
from pydantic import Field, model_validator

from core.records import Record, Seconds, Segment
from retrieval.catalogue import VideoDetail, video_detail
from services.api.dependencies import App, Body, Limit, Offset, Reference, TaskFilter, Words
from store.graph.store import VideoEntry

router = APIRouter(prefix="/v1/videos", tags=["Videos"])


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
    start: Seconds
    end: Seconds

    @model_validator(mode="after")
    def _runs_forward(self) -> "TimedStep":
        if self.end < self.start:
            raise ValueError("ends before it starts")
        return self


class Retiming(Body):
    segments: list[TimedStep] = Field(max_length=10_000)


@router.get("")
def list_videos(app: App, limit: Limit = 100, offset: Offset = 0, task: TaskFilter = None) -> VideoList:
    """In order of name."""
    task_id = app.stores.find_task(task).id if task else None
    return VideoList(
        videos=app.stores.graph.videos(limit, offset, task_id), total=app.stores.graph.count("Video", task_id)
    )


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


@router.get("/{video}/media", response_class=FileResponse, responses={200: {"content": {"video/*": {}}}})
def play_video(app: App, video: Reference) -> FileResponse:
    """The video file, with range requests. Add `#t=START,END` to play a stretch in a browser."""
    path = app.stores.library.pixels(app.stores.find_video(video))
    media_type = mimetypes.guess_type(f"video{path.suffix}")[0] or "application/octet-stream"
    return FileResponse(path, media_type=media_type, headers={"X-Content-Type-Options": "nosniff"})


@router.get("/{video}/frame", response_class=Response, responses={200: {"content": {"image/jpeg": {}}}})
def get_frame(
    app: App,
    video: Reference,
    time: Annotated[float, Query(ge=0, le=10**7, description="Seconds.")] = 0,
    size: Annotated[int, Query(ge=16, le=2160, description="The most pixels on the shorter side.")] = 360,
) -> Response:
    """The frame on show at a time, upright, as a JPEG."""
    from store.media import frame_at

    jpeg = io.BytesIO()
    frame_at(app.stores.library.pixels(app.stores.find_video(video)), time, size).save(
        jpeg, "JPEG", quality=85
    )
    return Response(jpeg.getvalue(), media_type="image/jpeg")
