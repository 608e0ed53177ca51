"""Long work, and what became of it."""

from datetime import datetime
from typing import Literal

from pydantic import Field, JsonValue

from core.records import Record

Status = Literal["added", "updated", "unchanged", "skipped", "failed"]


class Outcome(Record):
    """What became of one file. `id` is that of its video or document."""

    file: str
    status: Status
    message: str | None = None
    id: str | None = None


class IngestRequest(Record):
    paths: tuple[str, ...]
    task: str | None = None
    encoder: str | None = None
    approved: bool = False
    ray: str | None = Field(default=None, description="The address of a Ray cluster that does the slow part.")


class Job(Record):
    """A job is `done` when it ran to its end, even if some of its `files` failed."""

    id: str
    kind: str
    created: datetime
    state: Literal["queued", "running", "done", "failed", "cancelled"] = "queued"
    progress: float = Field(default=0.0, description="From 0 to 1.")
    seconds_left: float | None = None
    activity: str | None = Field(default=None, description="What it is working on.")
    files: tuple[Outcome, ...] = ()
    result: JsonValue = None
    error: str | None = None

    @property
    def ended(self) -> bool:
        return self.state not in ("queued", "running")


class Ticket(Record):
    """A job that has not ended, with all it takes to begin it again.

    `request` and `saved` are JSON, kept as ASCII text because a path need not be UTF-8. While the job runs, `at`
    is the file it is on, or "". `crashes` counts for each how often the process died there.
    """

    job: Job
    request: str
    saved: str | None = None
    at: str | None = None
    crashes: dict[str, int] = Field(default_factory=dict)
