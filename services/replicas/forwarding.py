"""Sends writes to the library's one writer, and a run's calls to the server that began it."""

import asyncio
import json
import re
from contextlib import suppress

from starlette.requests import HTTPConnection, Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from core.errors import NotFoundError, StepsightError, UnavailableError
from services.api.access import Access
from services.api.problems import problem_response
from services.api.rights import SESSION_PATH, only_reads
from services.application import Application
from services.replicas.directory import WRITER, listings
from services.replicas.relay import RELAYED, Relay
from store.files import ID

RUN_PATH = re.compile(r"/v1/runs/([^/]+).*")
KEPT_RUNS = 10_000


class Forwarding:
    def __init__(self, app: ASGIApp, application: Application, access: Access) -> None:
        self._app, self._application = app, application
        self._listings, self._relay = listings(application.settings), Relay(application.settings, access)
        self._homes: dict[str, str] = {}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await self._app(scope, receive, send)
            return
        run = found[1] if (found := RUN_PATH.fullmatch(scope["path"])) else None
        try:
            if scope["type"] == "http" and scope["path"] == "/v1/ask":
                run, receive = await _run_asked_about(scope, receive)
            url = await self._home_of(run, scope) if run else self._writer_for(scope)
            if url:
                relay = self._relay.request if scope["type"] == "http" else self._relay.socket
                await relay(url, scope, receive, send)
                return
        except StepsightError as error:
            self._homes.pop(run or "", None)
            await problem_response(error.status, str(error))(scope, receive, send)
        else:
            await self._app(scope, receive, send)

    def _writer_for(self, scope: Scope) -> str | None:
        if self._application.is_writer or scope["type"] != "http":
            return None
        path = scope["path"]
        stays = only_reads(scope["method"], path) or path in ("/v1/runs", SESSION_PATH)
        if stays and not path.startswith("/v1/jobs"):
            return None
        writer = self._listings.get(WRITER)
        if writer is None or RELAYED in HTTPConnection(scope).headers:
            raise UnavailableError(
                "The server that writes to the library is not running. This one only reads."
            )
        return writer.url

    async def _home_of(self, run: str, scope: Scope) -> str | None:
        """None for a run that is here or nowhere."""
        with suppress(NotFoundError):
            self._application.runs.find(run)
            return None
        if RELAYED in HTTPConnection(scope).headers or not ID.fullmatch(run):
            return None
        if run not in self._homes:
            urls = [listing.url for listing in self._listings]
            found = await asyncio.gather(*(self._relay.has(url, f"/v1/runs/{run}", scope) for url in urls))
            if True not in found:
                return None
            if len(self._homes) >= KEPT_RUNS:
                self._homes.clear()
            self._homes[run] = urls[found.index(True)]
        return self._homes[run]


async def _run_asked_about(scope: Scope, receive: Receive) -> tuple[str | None, Receive]:
    """The question's `run`, and a way to read its body again."""
    body = await Request(scope, receive).body()
    unread: list[Message] = [{"type": "http.request", "body": body}]

    async def receive_again() -> Message:
        return unread.pop() if unread else await receive()

    with suppress(ValueError, AttributeError, RecursionError):
        if isinstance(run := json.loads(body).get("run"), str):
            return run, receive_again
    return None, receive_again
