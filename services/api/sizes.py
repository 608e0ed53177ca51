"""Refuses a request that is too large: by its stated length at once, or else as soon as that much has come."""

from collections.abc import Callable, Coroutine
from typing import Any

from fastapi import Request, Response
from fastapi.routing import APIRoute
from starlette.datastructures import FormData, Headers
from starlette.exceptions import HTTPException
from starlette.formparsers import MultiPartException, MultiPartParser
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from core.limits import (
    MAX_BODY_BYTES,
    MAX_FRAME_BYTES,
    MAX_TEXT,
    MAX_UPLOAD_BYTES,
    MAX_UPLOAD_FILES,
    size_text,
)
from services.api.problems import problem_response

UPLOAD_PATHS = ("/v1/videos", "/v1/documents", "/v1/annotations")


def most_bytes(path: str) -> int:
    if path in UPLOAD_PATHS:
        return MAX_UPLOAD_BYTES
    return MAX_FRAME_BYTES if path.endswith("/frames") else MAX_BODY_BYTES


class BodySizes:
    """Starlette's own middleware answers in plain text, and does not say what the limit is."""

    def __init__(self, app: ASGIApp, limit: Callable[[str], int] = most_bytes) -> None:
        self._app, self._limit = app, limit

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        left = self._limit(scope["path"].removeprefix(scope.get("root_path", "")))
        detail = f"The request is larger than the limit of {size_text(left)}."
        stated = Headers(scope=scope).get("content-length", "")
        if stated.isdecimal() and int(stated) > left:
            await problem_response(413, detail)(scope, receive, send)
            return

        async def counted() -> Message:
            nonlocal left
            message = await receive()
            if (left := left - len(message.get("body", b""))) < 0:
                # FastAPI turns any other error met while reading a body into a 400.
                raise HTTPException(413, detail)
            return message

        await self._app(scope, counted, send)


class _SpoolingParser(MultiPartParser):
    spool_max_size = 128 * 1024  # Of each file, no more than this stays in memory.


class _Upload(Request):
    async def form(self, **_: Any) -> FormData:  # type: ignore[override]
        """Starlette's own would keep 1,000 fields and 1,000 files of 1 MB each in memory."""
        if not self.headers.get("content-type", "").lower().startswith("multipart/form-data"):
            raise HTTPException(415, "Send the files as multipart/form-data, each in a field called `file`.")
        parser = _SpoolingParser(
            self.headers, self.stream(), max_files=MAX_UPLOAD_FILES, max_fields=16, max_part_size=4 * MAX_TEXT
        )
        try:
            return await parser.parse()
        except MultiPartException as error:
            raise HTTPException(422, f"The form can't be read: {error.message}") from error


class UploadRoute(APIRoute):
    """The class for a router whose forms may be as large as an upload."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def handler(request: Request) -> Response:
            return await handle(_Upload(request.scope, request.receive))

        return handler
