"""OpenAI's clients show only a body's `error.message`, so each problem document gets one as an extension member."""

import json

from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from services.api.problems import MEDIA_TYPE


def error_member(status: int, detail: str) -> dict[str, dict[str, str]]:
    return {
        "error": {"message": detail, "type": "server_error" if status >= 500 else "invalid_request_error"}
    }


class OpenAiErrors:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        start: Message | None = None

        async def extending(message: Message) -> None:
            nonlocal start
            if message["type"] == "http.response.start":
                if MutableHeaders(scope=message).get("content-type") == MEDIA_TYPE:
                    start = message
                    return
            elif start:
                problem = json.loads(message["body"])
                body = json.dumps(problem | error_member(problem["status"], problem["detail"])).encode()
                MutableHeaders(scope=start)["content-length"] = str(len(body))
                await send(start)
                message = {**message, "body": body}
            await send(message)

        await self._app(scope, receive, extending)
