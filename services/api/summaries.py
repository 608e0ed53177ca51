"""Summaries, and training the summariser."""

import re
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Self

from fastapi import APIRouter, Depends, Response
from fastapi.responses import FileResponse
from pydantic import Field, model_validator

from core.jobs import Job
from core.summary_formats import SUFFIXES, SummaryFormat
from ingest.summarizer_training import annotated_tasks
from retrieval.summaries import Summary, summarize, video_for_query
from retrieval.summary_exports import export_summary
from services.api.dependencies import App, Body, Words
from services.api.ingest import accepted

router = APIRouter(prefix="/v1", tags=["Summaries"])

MEDIA_TYPES = {"vtt": "text/vtt", "markdown": "text/markdown", "zip": "application/zip", "mp4": "video/mp4"}


class SummaryRequest(Body):
    video: Words | None = Field(default=None, description="A video's name or id.")
    query: Words | None = Field(default=None, description="Instead of `video`: the best match is summarised.")
    budget: float | None = Field(
        default=None, gt=0, le=1, description="The most that the summary may last, as a share of the video."
    )
    format: SummaryFormat = Field(
        default="json",
        description="`vtt`: chapters. `markdown`: a guide with its pictures inside. `zip`: the guide with its "
        "pictures beside it. `mp4`: the cut video.",
    )

    @model_validator(mode="after")
    def _names_one_video(self) -> Self:
        if (self.video is None) == (self.query is None):
            raise ValueError("give either a video or a query")
        return self


def scratch_folder() -> Iterator[Path]:
    """Removed once the response is sent, or has failed."""
    with TemporaryDirectory(prefix="stepsight-") as folder:
        yield Path(folder)


@router.post(
    "/summaries",
    response_model=Summary,
    responses={200: {"content": {media_type: {} for media_type in MEDIA_TYPES.values()}}},
)
def summarize_video(
    app: App, request: SummaryRequest, folder: Annotated[Path, Depends(scratch_folder)]
) -> Summary | FileResponse:
    """A video's key segments, by step."""
    if request.video:
        video = app.stores.find_video(request.video)
    else:
        video = video_for_query(app.stores, app.models, request.query or "")
    summary = summarize(app.stores, app.models, video, request.budget)
    if request.format == "json":
        return summary
    export_summary(app.stores.library, video, summary, request.format, folder / "summary")
    name = re.sub(r"\W+", "-", video.name)[:60].strip("-")
    return FileResponse(
        folder / "summary",
        media_type=MEDIA_TYPES[request.format],
        filename=f"{name}-summary{SUFFIXES[request.format]}".lstrip("-"),
        headers={"X-Content-Type-Options": "nosniff"},
    )


@router.post("/train/summarizer", status_code=202)
def train_summarizer(app: App, response: Response) -> Job:
    """Trains on the annotated videos. The job's `result` says for which kinds of video the model is used."""
    annotated_tasks(app.stores)  # With too few, the request is refused and no job begins.
    return accepted(app.jobs.submit("train summarizer"), response)
