"""Runs long work in the background, one job at a time, with progress and cancelling."""

import logging
import threading
import time
import uuid
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

from pydantic import JsonValue

from core.errors import NotFoundError, StepsightError
from core.jobs import Job, Outcome
from store.files import Shelf

log = logging.getLogger(__name__)

KEPT_JOBS = 1000


class CancelledError(Exception):
    """Raised inside a job's work, where it reports progress."""


class Progress:
    """How a job's work tells where it is."""

    def __init__(self, hidden_prefix: str = "") -> None:
        self.hidden_prefix = hidden_prefix
        self.share = 0.0
        self.activity: str | None = None
        self.files: list[Outcome] = []
        self.started: float | None = None
        self.cancelled = False
        self._first: tuple[float, float] | None = None

    def report(self, share: float, activity: str | None = None) -> None:
        """`share` of the work is done. This is where a cancelled job stops."""
        if self.cancelled:
            raise CancelledError
        self.share, self.activity = min(share, 1.0), activity or self.activity
        if self._first is None and share > 0:
            self._first = time.monotonic(), share

    def seconds_left(self) -> float | None:
        """From the pace since the first progress, which leaves out the loading of models."""
        if self._first is None or self.share <= self._first[1]:
            return None
        pace = (time.monotonic() - self._first[0]) / (self.share - self._first[1])
        return round(pace * (1 - self.share), 1)


Work = Callable[[Progress], JsonValue]


class Jobs:
    def __init__(self, shelf: Shelf[Job]) -> None:
        self._shelf = shelf
        self._worker = ThreadPoolExecutor(1, "job")
        self._open: dict[str, tuple[Job, Progress, threading.Event]] = {}

    def submit(self, kind: str, work: Work, hidden_prefix: str = "") -> Job:
        """What `work` returns becomes the job's `result`. `hidden_prefix` is cut from the names of its files."""
        job = Job(
            id=f"{time.time_ns() // 1000:014x}{uuid.uuid4().hex[:6]}", kind=kind, created=datetime.now(UTC)
        )
        self._shelf.put(job.id, job)
        self._open[job.id] = job, Progress(hidden_prefix), threading.Event()
        self._worker.submit(self._run, job.id, work)
        return job

    def get(self, job_id: str, wait_seconds: float = 0) -> Job:
        """The job as it stands, after waiting up to `wait_seconds` for its end."""
        if (entry := self._open.get(job_id)) and not entry[2].wait(wait_seconds):
            return _snapshot(entry[0], entry[1])
        job = self._shelf.get(job_id)
        if job is None:
            raise NotFoundError(f"There is no job {job_id!r}.")
        if job.ended:
            return job
        cause = "Stepsight stopped before the job ended. Run it again: what was finished is not redone."
        return job.model_copy(update={"state": "failed", "error": cause})

    def latest(self, limit: int) -> list[Job]:
        return [self.get(job_id) for job_id in self._shelf.ids()[::-1][:limit]]

    def cancel(self, job_id: str) -> Job:
        """Files that were finished stay in the library."""
        if entry := self._open.get(job_id):
            entry[1].cancelled = True
        return self.get(job_id, wait_seconds=2)

    def close(self) -> None:
        for _, progress, _ in list(self._open.values()):
            progress.cancelled = True
        self._worker.shutdown()

    def _run(self, job_id: str, work: Work) -> None:
        job, progress, ended = self._open[job_id]
        progress.started = time.monotonic()
        ending: dict[str, JsonValue]
        try:
            ending = {"result": work(progress), "state": "done", "progress": 1.0}
        except CancelledError:
            ending = {"state": "cancelled"}
        except StepsightError as error:
            ending = {"state": "failed", "error": str(error)}
        except Exception as error:
            log.exception("Job %s failed", job_id)
            ending = {
                "state": "failed",
                "error": f"Unexpected {type(error).__name__}; the log has the details.",
            }
        try:
            ending |= {"seconds_left": None, "activity": None}
            self._shelf.put(job_id, _snapshot(job, progress).model_copy(update=ending))
            for old in self._shelf.ids()[:-KEPT_JOBS]:
                self._shelf.remove(old)
        finally:
            ended.set()
            del self._open[job_id]


def _snapshot(job: Job, progress: Progress) -> Job:
    waiting = "cancelled" if progress.cancelled else "queued"
    return job.model_copy(
        update={
            "state": waiting if progress.started is None else "running",
            "progress": round(progress.share, 4),
            "seconds_left": progress.seconds_left(),
            "activity": progress.activity,
            "files": tuple(
                outcome.model_copy(update={"file": outcome.file.removeprefix(progress.hidden_prefix)})
                for outcome in progress.files
            ),
        }
    )
