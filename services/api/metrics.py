"""Prometheus metrics of the library and its work. Those of requests are in observing.py."""

import shutil
from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime

from fastapi import APIRouter, Request, Response
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from services.application import Application

router = APIRouter(tags=["Health"])


@router.get("/metrics", response_class=Response, responses={200: {"content": {"text/plain": {}}}})
def get_metrics(request: Request) -> Response:
    """Requests, jobs, runs, the library's size and the process's memory and CPU, for Prometheus."""
    return Response(generate_latest(request.app.state.registry), media_type=CONTENT_TYPE_LATEST)


class LibraryMetrics(Collector):
    """Asks neither store, so that a scrape is answered while they are down."""

    def __init__(self, application: Application) -> None:
        self._app = application

    def collect(self) -> Iterator[Metric]:
        yield from self._jobs()
        yield from self._runs()
        yield from self._library()

    def _jobs(self) -> Iterator[Metric]:
        jobs, now = self._app.jobs, datetime.now(UTC)
        ages = [(now - job.created).total_seconds() for job in jobs.open()]
        yield _gauge("jobs_open", "Jobs queued or running.", len(ages))
        yield _gauge("oldest_job_seconds", "The age of the oldest open job.", max(ages, default=0))
        # A series that first appears at 1 shows no increase, and so the first failure would raise no alert.
        ended = {("ingest", "done"): 0, ("ingest", "failed"): 0, **jobs.ended}
        yield _counter("jobs", "Jobs that ended.", ["kind", "state"], ended)
        files = {(status,): count for status, count in {"added": 0, "failed": 0, **jobs.files}.items()}
        yield _counter("files", "What became of the files of those jobs.", ["status"], files)

    def _runs(self) -> Iterator[Metric]:
        totals = self._app.runs.totals()
        yield _gauge("runs_open", "Runs open now.", len(self._app.runs.live()))
        yield _gauge("runs_limit", "The most runs that may be open.", self._app.settings.max_runs)
        yield _counter("runs", "Runs started.", [], {(): totals["runs"]})
        frames = {("seen",): totals["frames"], ("dropped",): totals["dropped"]}
        yield _counter("frames", "Frames of runs. A dropped one gave way to a newer.", ["fate"], frames)

    def _library(self) -> Iterator[Metric]:
        library = self._app.stores.library
        yield _gauge("videos", "Videos in the library.", len(library.videos.ids()))
        yield _gauge("documents", "Documents in the library.", len(library.documents.ids()))
        yield _gauge("reports", "Saved reports of runs.", len(library.reports.ids()))
        yield _gauge("disk_free_bytes", "Room on the library's disk.", shutil.disk_usage(library.folder).free)


def _gauge(name: str, description: str, value: float) -> Metric:
    return GaugeMetricFamily(f"stepsight_{name}", description, value)


def _counter[Labels: tuple[str, ...]](
    name: str, description: str, labels: Sequence[str], counts: Mapping[Labels, int]
) -> Metric:
    family = CounterMetricFamily(f"stepsight_{name}", description, labels=labels)
    for values, count in counts.items():
        family.add_metric(values, count)
    return family
