"""Which calls need no key, and which a read-only key may make. All the others need the right to write."""

import re
from collections.abc import Callable
from typing import Literal

Right = Literal["read", "write"]
# A WebSocket opens with a GET, but what is sent over it may write.
WEBSOCKET = "WEBSOCKET"

OPEN_PATHS = frozenset({"/", "/favicon.ico", "/docs", "/openapi.json", "/healthz", "/readyz"})
# The web app's own files.
OPEN_PREFIX = "/app/"
SESSION_PATH = "/v1/session"
# Routes that read the server's own files, for the CLI alone.
LOCAL_PREFIX = "/local/"

READING_POSTS = frozenset(
    {"/v1/ask", "/v1/predict", "/v1/check", "/v1/align", "/v1/summaries", "/v1/recognize"}
)
RUN_CALL = re.compile(
    rf"POST /v1/runs/([^/]+)/(?:frames|finish)|{WEBSOCKET} /v1/runs/([^/]+)/stream|DELETE /v1/runs/([^/]+)"
)


def is_open(method: str, path: str) -> bool:
    if method in ("GET", "HEAD") and (path in OPEN_PATHS or path.startswith(OPEN_PREFIX)):
        return True
    return path == SESSION_PATH


def only_reads(method: str, path: str) -> bool:
    return method in ("GET", "HEAD") or (method == "POST" and path in READING_POSTS)


def only_follows(method: str, path: str, leaves_no_report: Callable[[str], bool]) -> bool:
    """A run begun with a read-only key leaves no report in the library; the others are not that key's to touch."""
    if call := RUN_CALL.fullmatch(f"{method} {path}"):
        return leaves_no_report("".join(call.groups("")))
    return (method, path) == ("POST", "/v1/runs")
