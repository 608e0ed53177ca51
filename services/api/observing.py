"""Gives every request an id, a line in the log and a place in the metrics, however it ends."""

import asyncio
import logging
import re
import secrets
import time
from dataclasses import dataclass

from prometheus_client import CollectorRegistry, Gauge, Histogram
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from services.api.problems import problem_response
from services.api.rights import OPEN_PREFIX, WEBSOCKET
from services.logs import request_id

log = logging.getLogger(__name__)

REQUEST_ID = "X-Request-ID"
CALLERS_ID = re.compile(r"[A-Za-z0-9_.-]{1,64}")
# What is polled, or loaded by the dozen, is logged only when it fails.
QUIET_PATHS = ("/healthz", "/readyz", "/metrics", "/v1/jobs", OPEN_PREFIX)
METHODS = frozenset({"GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", WEBSOCKET})
BUCKETS = (0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60)
STARTS = ("http.response.start", "websocket.accept", "websocket.http.response.start")
MAX_LOGGED_PATH = 300


@dataclass
class _Reply:
    status: int | None = None
    seconds_to_start: float = 0.0
    location: str | None = None


class Observer:
    def __init__(self, app: ASGIApp, registry: CollectorRegistry) -> None:
        self._app = app
        self._seconds = Histogram(
            "stepsight_request_seconds",
            "Time until the answer begins.",
            ["route", "status"],
            registry=registry,
            buckets=BUCKETS,
        )
        self._open = Gauge(
            "stepsight_requests_open", "Requests being served now.", ["protocol"], registry=registry
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self._app(scope, receive, send)
        given = Headers(scope=scope).get(REQUEST_ID, "")
        name = given if CALLERS_ID.fullmatch(given) else secrets.token_hex(8)
        # Not reset: the task ends with the request, and uvicorn logs an exception from within it.
        request_id.set(name)
        started, reply = time.perf_counter(), _Reply()

        async def observing(message: Message) -> None:
            if message["type"] in STARTS:
                headers = [*message.get("headers", ())]
                reply.status, reply.seconds_to_start = (
                    message.get("status", 101),
                    time.perf_counter() - started,
                )
                reply.location = Headers(raw=headers).get("location")
                kept = [header for header in headers if header[0] != b"x-request-id"]
                message = {**message, "headers": [*kept, (b"x-request-id", name.encode())]}
            await send(message)

        async def fail(status: int, detail: str) -> None:
            if reply.status is None:
                await problem_response(status, detail)(scope, receive, observing)

        try:
            with self._open.labels(scope["type"]).track_inprogress():
                return await self._app(scope, receive, observing)
        except asyncio.CancelledError:
            return await fail(503, "The server is stopping. Send the request again.")
        except Exception as error:
            await fail(
                500, f"Unexpected {type(error).__name__}. The server's log has the details, under {name}."
            )
            raise
        finally:
            self._record(scope, reply, time.perf_counter() - started)

    def _record(self, scope: Scope, reply: _Reply, seconds: float) -> None:
        # A WebSocket that is closed before it is accepted gets a 403.
        method, status = scope.get("method", WEBSOCKET), reply.status or 403
        # Labels come from the routes, never from the caller, or there would be no end to them.
        known = "route" in scope and method in METHODS
        route = f"{method} {scope['route'].path}" if known else "other"
        self._seconds.labels(route, status).observe(reply.seconds_to_start)
        if status < 400 and method in ("GET", "HEAD") and scope["path"].startswith(QUIET_PATHS):
            return
        # No query, header or body: they hold people's questions, and keys put in the wrong place.
        fields = {
            "method": method,
            "path": scope["path"][:MAX_LOGGED_PATH],
            "status": status,
            "ms": round(1000 * seconds, 1),
            "client": scope["client"][0] if scope.get("client") else None,
            "right": scope.get("state", {}).get("right"),
            "location": reply.location,
        }
        log.log(logging.INFO if status < 500 else logging.ERROR, "request", extra={"fields": fields})
