"""Prometheus metrics of the library and its work. Those of requests are in observing.py."""

from collections.abc import Iterator

from fastapi import APIRouter, Request, Response
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from prometheus_client.core import GaugeMetricFamily, Metric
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
        library = self._app.stores.library
        yield GaugeMetricFamily("stepsight_videos", "Videos in the library.", len(library.videos.ids()))
