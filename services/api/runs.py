"""Live runs and reports. docs/live.md describes the messages."""

from datetime import datetime
from typing import Annotated, Literal

from fastapi import APIRouter, Query, Request, Response
from pydantic import Field
from starlette.concurrency import run_in_threadpool

from core.engines import ENGINE_HELP, Engine
from core.errors import ConflictError
from core.limits import VideoSeconds
from core.records import Record
from core.reports import Report
from retrieval.runs.reports import Recognition, recognise, video_report
from retrieval.runs.run import Run
from retrieval.runs.updates import Update
from services.api.dependencies import App, AppAsItIs, Body, Limit, MayWrite, Offset, Reference, Words
from services.api.frames import FRAME_BODY, MAX_SECONDS, read_frame

router = APIRouter(tags=["Runs"])


class RunRequest(Body):
    task: Words | None = Field(default=None, description="Without it, the run works out the task.")
    engine: Engine = Field(default=Engine.GRAPH, description=ENGINE_HELP)


class RecognitionRequest(Body):
    video: Words
    start: VideoSeconds = 0.0
    end: VideoSeconds | None = None
    task: Words | None = None


class RunState(Record):
    id: str
    state: Literal["open", "finished"]
    created: datetime | None
    task: str | None
    frames: int
    dropped: int
    engine: Engine | None = Field(default=None, description="While it is open.")
    image_size: int | None = Field(
        default=None, description="Images need no more pixels on their shorter side. Null: send features."
    )
    latest: Update | None = None


class RunList(Record):
    runs: list[RunState]
    total: int


def state_of(run: Run | Report) -> RunState:
    if isinstance(run, Report):
        return RunState(
            id=run.id,
            state="finished",
            created=run.created,
            task=run.task,
            frames=run.frames,
            dropped=run.dropped,
        )
    latest = run.situation.update if run.situation else None
    return RunState(
        id=run.id,
        state="open",
        created=run.created,
        task=latest.task if latest else run.task.name if run.task else None,
        frames=run.frames,
        dropped=run.dropped,
        engine=run.engine,
        image_size=run.embedder.image_size,
        latest=latest,
    )


@router.post("/v1/runs", status_code=201)
def start_run(
    app: App, response: Response, may_write: MayWrite, request: RunRequest | None = None
) -> RunState:
    """Send its frames to `/v1/runs/{run}/frames`, or over the WebSocket `/v1/runs/{run}/stream`."""
    request = request or RunRequest()
    run = app.runs.start(request.task, may_write, request.engine)
    response.headers["Location"] = f"/v1/runs/{run.id}"
    return state_of(run)


@router.get("/v1/runs")
def list_runs(app: AppAsItIs, limit: Limit = 100, offset: Offset = 0) -> RunList:
    """Open and finished, the newest first."""
    every: list[Run | Report] = [*app.runs.live(), *app.stores.library.reports]
    states = sorted({run.id: state_of(run) for run in every}.values(), key=lambda run: Reference(run.created))
    return RunList(runs=states[::-1][offset : offset + limit], total=len(states))


@router.get("/v1/runs/{run}")
def get_run(app: AppAsItIs, run: Reference) -> RunState:
    """Its state and, while it is open, its latest update."""
    return state_of(app.runs.find(run))


@router.post("/v1/runs/{run}/frames", openapi_extra={"requestBody": FRAME_BODY})
async def send_frame(
    app: AppAsItIs,
    run: Reference,
    request: Request,
    time: Annotated[
        float | None,
        Query(ge=0, le=MAX_SECONDS, description="Seconds, rising. By default, the server's clock."),
    ] = None,
) -> Update:
    """One frame. If a newer one arrives while it waits, it is dropped, and the answer is the last update."""
    found = app.runs.get(run)
    return await run_in_threadpool(found.see, await read_frame(request, time))


@router.post("/v1/runs/{run}/finish")
def finish_run(app: AppAsItIs, run: Reference) -> Report:
    """Ends the run and saves its report."""
    return app.runs.finish(run)


@router.get("/v1/runs/{run}/report")
def get_run_report(app: AppAsItIs, run: Reference) -> Report:
    """The saved report of a run that has finished or expired."""
    found = app.runs.find(run)
    if isinstance(found, Run):
        raise ConflictError(
            f"This run is still open. POST /v1/runs/{run}/finish ends it and gives its report."
        )
    return found


@router.delete("/v1/runs/{run}")
def remove_run(app: AppAsItIs, run: Reference) -> RunState:
    """Discards an open run, or a finished one's report."""
    return state_of(app.runs.remove(run))


@router.get("/v1/videos/{video}/report")
def get_video_report(app: App, video: Reference) -> Report:
    """The video's steps with their times, and where it departs from the task's other videos and documents."""
    return video_report(app.stores, app.runs.learner, app.stores.find_video(video))


@router.post("/v1/recognize")
def recognize(app: App, request: RecognitionRequest) -> Recognition:
    """The task and steps of a video or of a stretch of it, from its frames alone, and what would come next."""
    task_id = app.stores.find_task(request.task).id if request.task else None
    video = app.stores.find_video(request.video)
    return recognise(app.stores, app.runs.learner, video, request.start, request.end, task_id)
