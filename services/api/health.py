"""Liveness, readiness and Prometheus metrics."""

import time

from fastapi import APIRouter, Request, Response
from fastapi.responses import RedirectResponse
from prometheus_client import (
    CONTENT_TYPE_LATEST,
    CollectorRegistry,
    Histogram,
    ProcessCollector,
    generate_latest,
)
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from core.errors import UnavailableError
from core.records import Record
from services.api.dependencies import AppAsItIs

router = APIRouter(tags=["Health"])


class Health(Record):
    status: str


class RequestMetrics:
    def __init__(self, app: ASGIApp, registry: CollectorRegistry) -> None:
        self._app = app
        ProcessCollector(registry=registry)
        self._seconds = Histogram(
            "stepsight_request_seconds", "Time to answer a request.", ["route", "status"], registry=registry
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        started = time.perf_counter()

        async def observing(message: Message) -> None:
            if message["type"] == "http.response.start":
                route = f"{scope['method']} {scope['route'].path}" if "route" in scope else "other"
                self._seconds.labels(route, message["status"]).observe(time.perf_counter() - started)
            await send(message)

        await self._app(scope, receive, observing)


@router.get("/", include_in_schema=False)
async def home() -> RedirectResponse:
    return RedirectResponse("docs")


@router.get("/healthz")
async def alive() -> Health:
    """The process answers."""
    return Health(status="alive")


@router.get("/readyz")
def ready(app: AppAsItIs) -> Health:
    """Both stores answer and hold the library; otherwise 503, naming the part."""
    if app.indexer.lock.acquire(blocking=False):
        try:
            app.indexer.catch_up()
        finally:
            app.indexer.lock.release()
    elif not (app.indexer.is_current and app.stores.graph.revision() and app.stores.vectors.revision()):
        raise UnavailableError("The indexes are being rebuilt.")
    return Health(status="ready")


@router.get("/metrics", response_class=Response, responses={200: {"content": {"text/plain": {}}}})
def metrics(request: Request) -> Response:
    """Request times by route, and the process's memory and CPU, for Prometheus."""
    return Response(generate_latest(request.app.state.registry), media_type=CONTENT_TYPE_LATEST)
