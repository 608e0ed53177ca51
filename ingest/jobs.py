"""Runs long work in the background, one job at a time. An accepted job outlives the process."""

import json
import logging
import threading
import time
import uuid
from collections import Counter
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from pydantic import JsonValue

from core.errors import NotFoundError, OutageError, StepsightError, UnavailableError
from core.jobs import Job, Ticket
from core.limits import check_queue
from ingest.erasing import without_outcomes
from ingest.outcomes import cause_of
from ingest.progress import CancelledError, Progress
from store.files import Shelf

log = logging.getLogger(__name__)

KEPT_JOBS = 1000
# How often a server's job looks whether a store is back, or the disk has room again.
RETRY_SECONDS = 1.0

Work = Callable[[Any, Progress], JsonValue]


class Jobs:
    """`works` has a function of the request for each kind of job; what it returns is the job's `result`.

    It must be safe to run again. `after` is told of a job once its end is on record.
    """

    def __init__(
        self,
        queue: Shelf[Ticket],
        ended: Shelf[Job],
        works: Mapping[str, Work],
        after: Callable[[Ticket, Job], None] = lambda ticket, job: None,
    ) -> None:
        self._queue, self._shelf, self._works, self._after = queue, ended, works, after
        self._changed = threading.Condition()
        self._open: dict[str, Progress] = {}
        self._running: str | None = None
        self._cancelled = self._stopped = False
        # Jobs whose end a full disk kept off the record.
        self._unrecorded: dict[str, Job] = {}
        self._is_patient = False
        self._worker = threading.Thread(target=self._work, name="jobs", daemon=True)
        self.ended: Counter[tuple[str, str]] = Counter()
        self.files: Counter[str] = Counter()

    def take_over(self) -> None:
        """Queues the jobs that an earlier process left. They wait for `resume`, or for a new job."""
        self._open = {ticket.job.id: Progress(ticket, self._keep) for ticket in self._left_over()}

    def resume(self) -> None:
        """For a server: takes up the jobs that were left, and from now on waits out an outage."""
        with self._changed:
            self._is_patient = True
            self._wake()

    def submit(self, kind: str, request: Any = None) -> Job:
        """Jobs that were left go first. One that is the last in line already is not added again."""
        text = json.dumps(request)
        with self._changed:
            last = next(reversed(self._open.values()), None)
            ticket = last.ticket if last and last.ticket.job.id != self._running else None
            if ticket is None or (ticket.job.kind, ticket.request) != (kind, text):
                check_queue(len(self._open))
                job_id = f"{time.time_ns() // 1000:014x}{uuid.uuid4().hex[:6]}"
                ticket = Ticket(job=Job(id=job_id, kind=kind, created=datetime.now(UTC)), request=text)
                self._keep(ticket)
                self._open[job_id] = Progress(ticket, self._keep)
            self._wake()
        return ticket.job

    def get(self, job_id: str, wait_seconds: float = 0) -> Job:
        """The job as it stands, after waiting up to `wait_seconds` for its end."""
        with self._changed:
            self._changed.wait_for(lambda: job_id not in self._open or self._stopped, wait_seconds)
            if progress := self._open.get(job_id):
                return self._snapshot(progress)
        if job := self._unrecorded.get(job_id) or self._shelf.get(job_id):
            return job
        raise NotFoundError(f"There is no job {job_id!r}.")

    def open(self) -> list[Job]:
        with self._changed:
            return [self._snapshot(progress) for progress in self._open.values()]

    def latest(self, limit: int, offset: int = 0) -> list[Job]:
        with self._changed:
            return [self.get(job_id) for job_id in sorted(self.ids(), reverse=True)[offset : offset + limit]]

    def ids(self) -> set[str]:
        with self._changed:
            return {*self._open, *self._unrecorded, *self._shelf.ids()}

    def cancel(self, job_id: str) -> Job:
        """Files that were finished stay in the library."""
        with self._changed:
            progress = self._open.get(job_id)
            if progress and job_id == self._running:
                self._cancelled = progress.interrupted = True
                self._changed.notify_all()
            job = None
            if progress and job_id != self._running:
                job = self._record(progress, {"state": "cancelled"})
                self._end(job)
        if progress and job:
            self._after(progress.ticket, job)
        return self.get(job_id, wait_seconds=2)

    def erase(self, ids: Collection[str]) -> None:
        """Takes the files of these videos and documents out of every job's account."""
        with self._changed:
            if self._running:
                self._open[self._running].erased.update(ids)
            for job_id in {job_id for erased in ids for job_id in self._shelf.mentioning(erased)}:
                if job := self._shelf.get(job_id):
                    self._shelf.put(
                        job_id, job.model_copy(update={"files": without_outcomes(job.files, ids)})
                    )

    def stop(self) -> None:
        """Returns at once. The running job stops where it is, and all go on at the next start."""
        with self._changed:
            self._stopped = True
            if self._running:
                self._open[self._running].interrupted = True
            self._changed.notify_all()

    def close(self) -> None:
        self.stop()
        if self._worker.ident:
            self._worker.join()

    def _left_over(self) -> list[Ticket]:
        tickets = []
        for job_id in self._queue.ids():
            try:
                ticket = None if self._shelf.has(job_id) else self._queue.get(job_id)
            except UnavailableError as error:
                log.warning("%s", error)
                continue
            if ticket is None:
                self._queue.remove(job_id)
            else:
                crashes = Counter(ticket.crashes) + Counter([] if ticket.at is None else [ticket.at])
                tickets.append(ticket.model_copy(update={"at": None, "crashes": dict(crashes)}))
        return tickets

    def _keep(self, ticket: Ticket) -> None:
        self._queue.put(ticket.job.id, ticket)

    def _wake(self) -> None:
        if not (self._worker.ident or self._stopped):
            self._worker.start()
        self._changed.notify_all()

    def _work(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._open or self._stopped)
                if self._stopped:
                    return
                self._running, progress = next(iter(self._open.items()))
                self._cancelled = False
            ending = self._outcome(progress)
            with self._changed:
                job = None if ending is None else self._record(progress, ending)
            # Outside the lock, since it may read large files; before the end is told, so that it is done by then.
            if job and job.id not in self._unrecorded:
                with suppress(OSError, StepsightError):
                    self._after(progress.ticket, job)
            with self._changed:
                self._running = None
                if job:
                    self._end(job)

    def _outcome(self, progress: Progress) -> dict[str, Any] | None:
        """The fields with which the job ends; None if it is left for the next start."""
        try:
            return {"state": "done", "progress": 1.0, "result": self._run(progress)}
        except CancelledError:
            if self._cancelled:
                return {"state": "cancelled"}
            with suppress(UnavailableError):
                progress.mark(None)
            return None
        except Exception as error:
            if not isinstance(error, StepsightError):
                log.exception("Job %s failed", progress.ticket.job.id)
            return {"state": "failed", "error": cause_of(error)}

    def _run(self, progress: Progress) -> JsonValue:
        ticket = progress.ticket
        progress.check("")
        while True:
            try:
                progress.mark("")
                return self._works[ticket.job.kind](json.loads(ticket.request), progress)
            except OutageError as error:
                if not self._is_patient:
                    raise
                with suppress(UnavailableError):
                    progress.mark(None)
                progress.report(progress.share, f"Waiting: {error}")
                with self._changed:
                    self._changed.wait_for(lambda: progress.interrupted, RETRY_SECONDS)

    def _record(self, progress: Progress, ending: dict[str, Any]) -> Job:
        job = self._snapshot(progress).model_copy(update=ending | {"seconds_left": None, "activity": None})
        try:
            self._shelf.put(job.id, job)
            self._queue.remove(job.id)
            for old in self._shelf.ids()[:-KEPT_JOBS]:
                self._shelf.remove(old)
        except (UnavailableError, OSError, ValueError) as error:
            log.warning("The end of job %s could not be recorded: %s", job.id, error)
            self._unrecorded[job.id] = job
        return job

    def _end(self, job: Job) -> None:
        del self._open[job.id]
        self.ended[job.kind, job.state] += 1
        self.files.update(outcome.status for outcome in job.files)
        self._changed.notify_all()

    def _snapshot(self, progress: Progress) -> Job:
        job = progress.ticket.job
        return job.model_copy(
            update={
                "state": "running" if job.id == self._running else "queued",
                "progress": round(progress.share, 4),
                "seconds_left": progress.seconds_left(),
                "activity": progress.activity,
                "files": tuple(
                    outcome.model_copy(update={"file": outcome.file.removeprefix(progress.hidden_prefix)})
                    for outcome in without_outcomes(progress.files, progress.erased)
                ),
            }
        )
