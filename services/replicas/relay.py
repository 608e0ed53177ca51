"""Passes a request or a WebSocket on to another server of the library, and its answer back."""

import asyncio
import ssl
from contextlib import suppress
from urllib.parse import urlsplit

import httpx2
from starlette.requests import Request
from starlette.responses import StreamingResponse
from starlette.types import Receive, Scope, Send
from starlette.websockets import WebSocket, WebSocketDisconnect
from websockets.asyncio.client import ClientConnection, connect
from websockets.exceptions import ConnectionClosed, WebSocketException

from core.errors import UnavailableError
from core.settings import Settings
from services.api.access import Access
from services.api.observing import REQUEST_ID
from services.api.origins import is_loopback
from services.logs import request_id

# Marks what was passed on once, so that it never is again.
RELAYED = "stepsight-relayed"
PASSED_ON = {"accept", "content-type", "content-length"}
PASSED_BACK = {"content-type", "location", "retry-after"}
CONNECT_SECONDS = 2.0


class Relay:
    """The caller was let in here, so the other server is shown the key of the caller's right and no more."""

    def __init__(self, settings: Settings, access: Access) -> None:
        self._keys = access.keys
        self._verifying = ssl.create_default_context()
        if settings.tls_cert:
            self._verifying.load_verify_locations(settings.tls_cert)
        # On this machine a certificate bears the name that others use, and nobody stands in between.
        self._local = httpx2.create_ssl_context(verify=False)

    async def has(self, url: str, path: str, scope: Scope) -> bool:
        with suppress(httpx2.TransportError):
            async with self._client(url, scope) as client:
                return (await client.get(path, timeout=CONNECT_SECONDS)).is_success
        return False

    async def request(self, url: str, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope, receive)
        headers = {name: value for name, value in request.headers.items() if name in PASSED_ON}
        async with self._client(url, scope) as client:
            asked = client.build_request(
                request.method, _target(scope), headers=headers, content=request.stream()
            )
            try:
                answer = await client.send(asked, stream=True)
            except httpx2.TransportError as error:
                raise UnavailableError("The server that this call belongs to can't be reached.") from error
            kept = {name: value for name, value in answer.headers.items() if name in PASSED_BACK}
            await StreamingResponse(answer.aiter_bytes(), answer.status_code, kept)(scope, receive, send)

    async def socket(self, url: str, scope: Scope, receive: Receive, send: Send) -> None:
        near = WebSocket(scope, receive, send)
        tls = self._tls(url) if url.startswith("https") else None
        target = f"ws{url.removeprefix('http')}{_target(scope)}"
        try:
            far = await connect(
                target, additional_headers=self._headers(scope), ssl=tls, proxy=None, compression=None
            )
        except OSError, WebSocketException:
            await near.close(1013)
            return
        async with far:
            await near.accept()
            inward = asyncio.create_task(_pass_frames(near, far))
            with suppress(ConnectionClosed, WebSocketDisconnect):
                async for message in far:
                    await near.send({"type": "websocket.send", "text": message})
            inward.cancel()
            with suppress(RuntimeError, WebSocketDisconnect):
                await near.close(1011 if far.close_code in (None, 1006) else far.close_code, far.close_reason)

    def _client(self, url: str, scope: Scope) -> httpx2.AsyncClient:
        timeout = httpx2.Timeout(None, connect=CONNECT_SECONDS)
        return httpx2.AsyncClient(
            base_url=url,
            headers=self._headers(scope),
            verify=self._tls(url),
            timeout=timeout,
            trust_env=False,
        )

    def _tls(self, url: str) -> ssl.SSLContext:
        return self._local if is_loopback(urlsplit(url).hostname or "") else self._verifying

    def _headers(self, scope: Scope) -> dict[str, str]:
        key = self._keys.get(scope["state"]["right"])
        headers = {RELAYED: "1", REQUEST_ID: request_id.get() or ""}
        return headers | ({"Authorization": f"Bearer {key}"} if key else {})


def _target(scope: Scope) -> str:
    """Always a path: a request line may hold a whole URL, which would take the other server's place."""
    path: bytes = b"/" + scope["raw_path"].lstrip(b"/")
    query: bytes = scope["query_string"]
    return (path + (b"?" + query if query else b"")).decode("latin-1")


async def _pass_frames(near: WebSocket, far: ClientConnection) -> None:
    with suppress(ConnectionClosed):
        while (message := await near.receive())["type"] == "websocket.receive":
            await far.send(message["text"] if message.get("text") is not None else message["bytes"])
        await far.close()
