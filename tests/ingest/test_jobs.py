import threading

import pytest

from core.errors import BadInputError, BusyError, OutageError
from core.jobs import Job, Outcome, Ticket
from ingest.jobs import Jobs
from store.files import Shelf


@pytest.fixture
def open_jobs(tmp_path):
    opened = []

    def open_jobs(after=lambda ticket, job: None, **works):
        opened.append(Jobs(Shelf(tmp_path / "queue", Ticket), Shelf(tmp_path / "jobs", Job), works, after))
        opened[-1].take_over()
        return opened[-1]

    yield open_jobs
    for jobs in opened:
        jobs.close()


def endless(halfway):
    def work(request, progress):
        progress.report(0.25, "a.mp4")
        progress.mark("a.mp4")
        while True:
            progress.report(0.5)
            halfway.set()
            threading.Event().wait(0.01)

    return work


def echo(request, progress):
    return request


def test_a_running_job_shows_its_progress_and_can_be_cancelled(open_jobs):
    halfway = threading.Event()
    jobs = open_jobs(slow=endless(halfway), echo=echo)
    running, queued, dropped = jobs.submit("slow"), jobs.submit("echo", "next"), jobs.submit("echo", "never")
    halfway.wait()
    seen = jobs.get(running.id)
    assert (seen.state, seen.progress, seen.activity) == ("running", 0.5, "a.mp4")
    assert seen.seconds_left is not None
    assert jobs.get(queued.id).state == "queued"
    assert jobs.cancel(dropped.id).state == "cancelled"
    jobs.cancel(running.id)
    assert jobs.get(queued.id, wait_seconds=60).result == "next"
    assert [job.state for job in jobs.latest(5)] == ["cancelled", "done", "cancelled"]
    assert ([job.id for job in jobs.latest(1, offset=1)], len(jobs.ids())) == ([queued.id], 3)
    assert open_jobs().open() == []


def test_tidying_up_after_a_job_holds_up_no_caller_and_comes_before_its_end(open_jobs):
    tidying, go, waits = threading.Event(), threading.Event(), []
    jobs = open_jobs(lambda ticket, job: tidying.set() or waits.append(go.wait(60)), echo=echo)
    first = jobs.submit("echo", 1)
    assert tidying.wait(60)
    second = jobs.submit("echo", 2)
    assert [job.state for job in jobs.latest(2)] == ["queued", "running"]
    go.set()
    assert [jobs.get(job.id, 60).result for job in (first, second)] == [1, 2]
    assert waits == [True, True]


def test_a_failure_is_kept_with_its_cause(open_jobs):
    def work(request, progress):
        raise BadInputError("No videos there.")

    jobs = open_jobs(work=work)
    job = jobs.get(jobs.submit("work").id, wait_seconds=60)
    assert (job.state, job.error) == ("failed", "No videos there.")


def test_jobs_that_a_stop_cut_short_go_on_at_the_next_start(open_jobs):
    halfway = threading.Event()
    jobs = open_jobs(work=endless(halfway))
    first, second = jobs.submit("work", 1), jobs.submit("work", 2)
    halfway.wait()
    jobs.close()
    again = open_jobs(work=lambda request, progress: [request, progress.ticket.crashes])
    assert [job.state for job in again.open()] == ["queued", "queued"]
    again.resume()
    assert [again.get(job.id, 60).result for job in (first, second)] == [[1, {}], [2, {}]]


def test_a_server_that_restarts_with_the_same_paths_has_one_job_for_them(open_jobs):
    halfway = threading.Event()
    jobs = open_jobs(work=endless(halfway))
    first = jobs.submit("work", ["videos"])
    halfway.wait()
    jobs.close()
    assert open_jobs(work=echo).submit("work", ["videos"]).id == first.id


def test_a_servers_job_waits_for_a_store_and_a_commands_job_fails_at_once(open_jobs, monkeypatch):
    monkeypatch.setattr("ingest.jobs.RETRY_SECONDS", 0.01)
    seen = []

    def work(request, progress):
        seen.append(progress.activity)
        if len(seen) < 3:
            raise OutageError("Neo4j can't be reached.")

    jobs = open_jobs(work=work)
    assert jobs.get(jobs.submit("work").id, 60).error == "Neo4j can't be reached."
    jobs.resume()
    assert jobs.get(jobs.submit("work").id, 60).state == "done"
    assert seen[-1] == "Waiting: Neo4j can't be reached."


def test_a_full_queue_refuses_one_more(open_jobs, monkeypatch):
    monkeypatch.setattr("core.limits.MAX_QUEUED_JOBS", 2)
    jobs = open_jobs(work=endless(threading.Event()))
    jobs.submit("work", 1)
    jobs.submit("work", 2)
    with pytest.raises(BusyError, match="2 jobs are waiting"):
        jobs.submit("work", 3)


def test_a_removed_video_leaves_the_accounts_of_jobs(open_jobs):
    def work(request, progress):
        progress.files += [
            Outcome(file="x/a.mp4", status="added", id="aa11"),
            Outcome(file="x/a.de.vtt", status="skipped"),
            Outcome(file="x/ab.mp4", status="added", id="bb22"),
        ]
        if request == "meanwhile":
            jobs.erase(["aa11"])

    jobs = open_jobs(work=work)
    earlier = jobs.get(jobs.submit("work").id, 60)
    assert len(earlier.files) == 3
    later = jobs.get(jobs.submit("work", "meanwhile").id, 60)
    assert [o.file for o in jobs.get(earlier.id).files] == [o.file for o in later.files] == ["x/ab.mp4"]
