import threading

import pytest

from core.errors import BadInputError
from core.jobs import Job
from ingest.jobs import Jobs
from store.files import Shelf


@pytest.fixture
def jobs(tmp_path):
    jobs = Jobs(Shelf(tmp_path, Job))
    yield jobs
    jobs.close()


def endless(halfway):
    def work(progress):
        progress.report(0.25, "a.mp4")
        while True:
            progress.report(0.5)
            halfway.set()
            threading.Event().wait(0.01)

    return work


def test_a_running_job_shows_its_progress_and_can_be_cancelled(jobs):
    halfway = threading.Event()
    running, queued = jobs.submit("ingest", endless(halfway)), jobs.submit("ingest", lambda progress: "next")
    halfway.wait()
    seen = jobs.get(running.id)
    assert (seen.state, seen.progress, seen.activity) == ("running", 0.5, "a.mp4")
    assert seen.seconds_left is not None
    assert jobs.get(queued.id).state == "queued"
    jobs.cancel(running.id)
    assert jobs.get(queued.id, wait_seconds=60).result == "next"
    assert [job.state for job in jobs.latest(5)] == ["done", "cancelled"]


def test_a_failure_is_kept_with_its_cause(jobs):
    def work(progress):
        raise BadInputError("No videos there.")

    job = jobs.get(jobs.submit("ingest", work).id, wait_seconds=60)
    assert (job.state, job.error) == ("failed", "No videos there.")


def test_a_job_left_by_a_dead_process_is_not_shown_as_running(jobs, tmp_path):
    job = jobs.submit("ingest", endless(threading.Event()))
    assert "stopped before the job ended" in Jobs(Shelf(tmp_path, Job)).get(job.id).error
