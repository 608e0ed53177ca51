"""Uploads, and the jobs that ingest them."""

from typing import Annotated

from fastapi import APIRouter, File, Form, Query, Response, UploadFile

from core.jobs import IngestRequest, Job
from core.records import Record
from services.api.dependencies import MAX_TEXT, AppAsItIs, Limit, Offset, Reference
from services.api.rights import LOCAL_PREFIX
from services.api.sizes import UploadRoute
from services.application import Application

router = APIRouter(tags=["Ingest"], route_class=UploadRoute)

Files = Annotated[list[UploadFile], File(description="Repeat the field to send several files.")]
TaskField = Annotated[str | None, Form(description="The task that the files are of.", max_length=MAX_TEXT)]


class JobList(Record):
    jobs: list[Job]
    total: int


def accepted(job: Job, response: Response) -> Job:
    response.headers["Location"] = f"/v1/jobs/{job.id}"
    return job


def _upload(app: Application, files: list[UploadFile], task: str | None, approved: bool = False) -> Job:
    return app.upload(((file.filename or "", file.file) for file in files), task, approved)


@router.post("/v1/videos", status_code=202)
def upload_videos(app: AppAsItIs, response: Response, file: Files, task: TaskField = None) -> Job:
    """Videos or precomputed features, with their captions and yt-dlp info, matched by name.

    Captions may also come alone, before or after their video.
    """
    return accepted(_upload(app, file, task), response)


@router.post("/v1/documents", status_code=202)
def upload_documents(
    app: AppAsItIs,
    response: Response,
    file: Files,
    task: TaskField = None,
    approved: Annotated[bool, Form(description="Its order outranks what the videos do.")] = False,
) -> Job:
    """Saved pages, Markdown, text, PDF or DOCX. Without `task`, a document's title names its task."""
    return accepted(_upload(app, file, task, approved), response)


@router.post("/v1/annotations", status_code=202)
def upload_annotations(app: AppAsItIs, response: Response, file: Files, task: TaskField = None) -> Job:
    """A steps table, the COIN, YouCook2 or CaptainCook4D JSON, or CrossTask's release as a zip."""
    return accepted(_upload(app, file, task), response)


@router.post("/v1/reindex", status_code=202)
def reindex(app: AppAsItIs, response: Response) -> Job:
    """Rebuilds the graph and vector stores from the library. No video is encoded again."""
    return accepted(app.reindex(), response)


@router.post(f"{LOCAL_PREFIX}ingest", status_code=202, include_in_schema=False)
def ingest_paths(app: AppAsItIs, request: IngestRequest) -> Job:
    return app.ingest(request)


@router.get("/v1/jobs")
def list_jobs(app: AppAsItIs, limit: Limit = 20, offset: Offset = 0) -> JobList:
    """The newest first."""
    return JobList(jobs=app.jobs.latest(limit, offset), total=len(app.jobs.ids()))


@router.get("/v1/jobs/{job_id}")
def get_job(
    app: AppAsItIs,
    job_id: Reference,
    wait: Annotated[float, Query(ge=0, le=60, description="Seconds to wait for the job's end.")] = 0,
) -> Job:
    """Its progress, the time left, and what became of each file."""
    return app.jobs.get(job_id, wait)


@router.delete("/v1/jobs/{job_id}")
def cancel_job(app: AppAsItIs, job_id: Reference) -> Job:
    """Stops the job. Files that it finished stay in the library."""
    return app.jobs.cancel(job_id)
