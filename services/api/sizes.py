"""Refuses a request that is too large: by its stated length at once, or else as soon as that much has come."""

from collections.abc import Callable

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from core.limits import MAX_BODY_BYTES, MAX_FRAME_BYTES, MAX_UPLOAD_BYTES, size_text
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
