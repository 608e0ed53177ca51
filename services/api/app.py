"""Puts the routers together."""

from importlib.metadata import version
from typing import Any

from fastapi import FastAPI
from prometheus_client import ProcessCollector

from core.errors import NotFoundError, StepsightError
from services import web
from services.api import (
    alignment,
    ask,
    doctor,
    documents,
    frames,
    graph_exports,
    health,
    ingest,
    metrics,
    procedure,
    runs,
    search,
    sessions,
    summaries,
    tasks,
    videos,
)
from services.api.access import Access
from services.api.guarding import guard
from services.api.problems import RESPONSES
from services.api.rights import is_open, only_follows, only_reads
from services.api.sizes import BodySizes
from services.application import Application
from services.replicas.directory import shares_stores

ROUTERS = [
    ask.router,
    search.router,
    procedure.router,
    runs.router,
    frames.router,
    alignment.router,
    summaries.router,
    ingest.router,
    videos.router,
    documents.router,
    tasks.router,
    graph_exports.router,
    sessions.router,
    metrics.router,
    doctor.router,
    health.router,
]
DESCRIPTION = """Learns the steps of tasks from how-to videos and documents, then searches, answers and follows.

Tasks, steps, videos and documents are accepted by name or by id. Times are seconds. Errors are RFC 9457
problem documents. A server started with keys wants one as a bearer token; a read-only key gets 403 where a
call would change the library."""


class Api(FastAPI):
    def openapi(self) -> dict[str, Any]:
        """Adds the key, which `Gate` checks before any route is reached."""
        schema = super().openapi()
        schema["components"]["securitySchemes"] = {"key": {"type": "http", "scheme": "bearer"}}
        for path, operations in schema["paths"].items():
            for method, operation in operations.items():
                if not is_open(method.upper(), path):
                    operation["security"] = [{"key": []}, {}]
        return schema


def create_app(application: Application, access: Access) -> FastAPI:
    app = Api(
        title="Stepsight",
        version=version("stepsight"),
        description=DESCRIPTION,
        responses=RESPONSES,
        docs_url=None,
        redoc_url=None,
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.application = application
    web.mount(app)
    for router in ROUTERS:
        app.include_router(router)

    def leaves_no_report(run: str) -> bool:
        """A run that is not here gets a 404, or is judged by the replica that has it."""
        try:
            application.runs.find(run)
        except StepsightError as error:
            return isinstance(error, NotFoundError)
        return application.runs.is_unsaved(run)

    def may_read(method: str, path: str) -> bool:
        return only_reads(method, path) or only_follows(method, path, leaves_no_report)

    if shares_stores(application.settings):
        from services.replicas.forwarding import Forwarding

        app.add_middleware(Forwarding, application=application, access=access)
    app.add_middleware(BodySizes)
    guard(app, access, may_read)
    ProcessCollector(registry=app.state.registry)
    app.state.registry.register(metrics.LibraryMetrics(application))
    return app
