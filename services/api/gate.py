"""Decides on every request and WebSocket, before it is routed or its body is read."""

from collections.abc import Callable
from urllib.parse import unquote_to_bytes

from starlette.requests import HTTPConnection
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from services.api.access import Access
from services.api.origins import is_addressed_locally, is_foreign_page
from services.api.problems import problem_response
from services.api.rights import LOCAL_PREFIX, WEBSOCKET, Right, is_open

COOKIE = "stepsight_session"
CHALLENGE = {"WWW-Authenticate": "Bearer"}
# A browser's WebSocket can set no header but its subprotocols: it offers this one, then the key.
SUBPROTOCOL = "bearer"

MayRead = Callable[[str, str], bool]


class Gate:
    """`may_read(method, path)` says what a read-only key may call. Routes find the right in `state.right`."""

    def __init__(self, app: ASGIApp, access: Access, may_read: MayRead) -> None:
        self._app, self._access, self._may_read = app, access, may_read

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self._app(scope, receive, send)
        connection = HTTPConnection(scope)
        offered = _offered_key(connection)
        is_command = offered is not None and self._access.is_token(offered)
        connection.state.right = "write" if is_command else self._right(connection, offered)
        refusal = None if is_command else self._refusal(connection)

        async def agreeing(message: Message) -> None:
            accepts = message["type"] == "websocket.accept"
            await send({**message, "subprotocol": SUBPROTOCOL} if accepts else message)

        return await (refusal or self._app)(
            scope, receive, agreeing if SUBPROTOCOL in scope.get("subprotocols", ()) else send
        )

    def _right(self, connection: HTTPConnection, offered: bytes | None) -> Right | None:
        if not self._access.keys:
            return "write"
        if offered is not None:
            return self._access.right_of_key(offered)
        return self._access.right_of_session(connection.cookies.get(COOKIE, ""))

    def _refusal(self, connection: HTTPConnection) -> Response | None:
        access, headers, right = self._access, connection.headers, connection.state.right
        method, path = connection.scope.get("method", WEBSOCKET), connection.scope["path"]
        if not (access.keys or is_addressed_locally(headers)):
            return problem_response(
                403, f"Without {access.key_name}, the server answers only as localhost, and through no proxy."
            )
        if is_foreign_page(method, headers, access.origins):
            return problem_response(403, "This page's origin is not in the server's STEPSIGHT_CORS_ORIGINS.")
        if path.startswith(LOCAL_PREFIX):
            return problem_response(403, "Only the stepsight command on the server's machine may do this.")
        if right == "write" or is_open(method, path):
            return None
        if right is None:
            return problem_response(
                401, f"Send the server's {access.key_name} as `Authorization: Bearer KEY`.", CHALLENGE
            )
        if self._may_read(method, path):
            return None
        return problem_response(403, "This key is read-only: it can't change the library or others' runs.")


def _offered_key(connection: HTTPConnection) -> bytes | None:
    scheme, _, key = connection.headers.get("authorization", "").partition(" ")
    if scheme.lower() == "bearer":
        return key.encode("latin-1").strip()
    protocols = connection.scope.get("subprotocols", ())
    if len(protocols) == 2 and protocols[0] == SUBPROTOCOL:
        return unquote_to_bytes(protocols[1])
    return None
