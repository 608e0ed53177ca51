"""Who may call: anyone on this machine, or with a key set, whoever has the key."""

import ipaddress
import secrets
from dataclasses import dataclass
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from services.api.problems import problem_response

OPEN_PATHS = frozenset({"/", "/docs", "/openapi.json", "/healthz", "/readyz"})
# Routes that read the server's own files, for the CLI alone.
LOCAL_PREFIX = "/local/"


@dataclass(frozen=True)
class Access:
    """`token` is known only to who can read the library's folder. With no `key`, loopback is open."""

    token: str
    key: str | None = None


def is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


class Gate:
    def __init__(self, app: ASGIApp, access: Access) -> None:
        self._app, self._access = app, access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = None if scope["type"] == "lifespan" else self._refusal(scope["path"], Headers(scope=scope))
        await (refusal or self._app)(scope, receive, send)

    def _refusal(self, path: str, headers: Headers) -> Response | None:
        scheme, _, offered = headers.get("authorization", "").partition(" ")

        def has(secret: str) -> bool:
            return scheme.lower() == "bearer" and secrets.compare_digest(
                offered.encode("latin-1"), secret.encode()
            )

        if has(self._access.token):
            return None
        if path.startswith(LOCAL_PREFIX):
            return problem_response(403, "Only the stepsight command on the server's machine may do this.")
        if self._access.key is None:
            return _foreign_page(headers)
        if path in OPEN_PATHS or has(self._access.key):
            return None
        return problem_response(
            401, "Send the API key as `Authorization: Bearer KEY`.", {"WWW-Authenticate": "Bearer"}
        )


def _foreign_page(headers: Headers) -> Response | None:
    """Keeps a web page from driving a keyless server through its visitor's browser, DNS rebinding included."""
    host = headers.get("host", "")
    try:
        local = is_loopback(urlsplit(f"//{host}").hostname or "")
    except ValueError:
        local = False
    if not local:
        return problem_response(403, "Without STEPSIGHT_API_KEY, the server answers only as localhost.")
    if headers.get("origin") not in (None, f"http://{host}", f"https://{host}"):
        return problem_response(403, "Pages of other sites may not call this server.")
    return None
