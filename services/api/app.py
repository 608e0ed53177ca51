"""Puts the routers together."""

from importlib.metadata import version
from typing import Any

from fastapi import FastAPI
from prometheus_client import CollectorRegistry

from services.api import (
    alignment,
    ask,
    documents,
    frames,
    health,
    ingest,
    procedure,
    runs,
    search,
    summaries,
    tasks,
    videos,
)
from services.api.access import OPEN_PATHS, Access, Gate
from services.api.problems import RESPONSES, handle_errors
from services.application import Application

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
    health.router,
]
DESCRIPTION = """Learns the steps of tasks from how-to videos and documents, then searches, answers and follows.

Tasks, steps, videos and documents are accepted by name or by id. Times are seconds. Errors are RFC 9457
problem documents. A server started with `STEPSIGHT_API_KEY` wants it as a bearer token."""


class Api(FastAPI):
    def openapi(self) -> dict[str, Any]:
        """Adds the key, which `Gate` checks before any route is reached."""
        schema = super().openapi()
        schema["components"]["securitySchemes"] = {"key": {"type": "http", "scheme": "bearer"}}
        for path in schema["paths"].keys() - OPEN_PATHS:
            for operation in schema["paths"][path].values():
                operation["security"] = [{"key": []}, {}]
        return schema


def create_app(application: Application, access: Access) -> FastAPI:
    app = Api(
        title="Stepsight",
        version=version("stepsight"),
        description=DESCRIPTION,
        responses=RESPONSES,
        redoc_url=None,
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.application = application
    app.state.registry = CollectorRegistry()
    for router in ROUTERS:
        app.include_router(router)
    handle_errors(app)
    app.add_middleware(Gate, access=access)
    app.add_middleware(health.RequestMetrics, registry=app.state.registry)
    return app
