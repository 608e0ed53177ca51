"""Serves the web app and the API reference, with nothing from another host."""

import base64
import hashlib
import mimetypes
import re
from collections.abc import Callable
from pathlib import Path

from fastapi import FastAPI, Response
from fastapi.responses import HTMLResponse
from starlette.middleware.gzip import GZipMiddleware
from starlette.staticfiles import StaticFiles
from starlette.types import Scope

STATIC = Path(__file__).parent / "static"
POLICY = (
    "default-src 'none'; style-src 'self'; connect-src 'self'; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'none'"
)
# Trusted Types make the browser refuse to parse any string as HTML, so text stays text.
APP_POLICY = (
    "font-src 'self'; img-src 'self'; media-src 'self' blob:; "
    "require-trusted-types-for 'script'; trusted-types 'none'"
)
REFERENCE_POLICY = "img-src 'self' data: blob:"
# After an upgrade, a browser must not mix old modules with new ones.
HEADERS = {"Cache-Control": "no-cache", "X-Content-Type-Options": "nosniff", "Referrer-Policy": "same-origin"}


class _Files(StaticFiles):
    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        response.headers.update(HEADERS | {"Content-Security-Policy": POLICY})
        return response


def mount(app: FastAPI) -> None:
    """Adds `/`, `/docs` and `/app/`. hatch_build.py makes the package that holds the libraries."""
    # Windows may have another type on record, and a browser runs no module that has one.
    for suffix in (".js", ".mjs"):
        mimetypes.add_type("text/javascript", suffix)
    app.add_api_route("/", _page("index.html", APP_POLICY), include_in_schema=False, name="web_app")
    app.add_api_route(
        "/docs", _page("docs.html", REFERENCE_POLICY), include_in_schema=False, name="reference"
    )
    app.mount(
        "/app/libraries", GZipMiddleware(_Files(packages=[("stepsight_libraries", "")]), compresslevel=3)
    )
    app.mount("/app", _Files(directory=STATIC))


def _page(name: str, policy: str) -> Callable[[], Response]:
    def page() -> Response:
        text = (STATIC / name).read_text(encoding="utf-8")
        # An import map can only be inline, so it is let in by its hash.
        maps = re.findall(r'<script type="importmap">(.*?)</script>', text, re.DOTALL)
        hashes = (base64.b64encode(hashlib.sha256(found.encode()).digest()).decode() for found in maps)
        scripts = " ".join(["script-src 'self'", *(f"'sha256-{digest}'" for digest in hashes)])
        return HTMLResponse(
            text, headers=HEADERS | {"Content-Security-Policy": f"{POLICY}; {policy}; {scripts}"}
        )

    return page
