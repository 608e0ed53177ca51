"""What stands in front of the routes, of the library's server and of the model's alike."""

from fastapi import FastAPI
from prometheus_client import CollectorRegistry
from starlette.middleware.cors import CORSMiddleware

from services.api.access import Access
from services.api.gate import Gate, MayRead
from services.api.observing import REQUEST_ID, Observer
from services.api.problems import handle_errors
from services.api.rights import only_reads

EXPOSED_HEADERS = (REQUEST_ID, "Location", "Retry-After", "Content-Disposition", "Content-Range")


def guard(app: FastAPI, access: Access, may_read: MayRead = only_reads) -> FastAPI:
    """Call it last, so that no other middleware comes before the gate."""
    app.state.access, app.state.registry = access, CollectorRegistry()
    handle_errors(app)
    app.add_middleware(Gate, access=access, may_read=may_read)
    app.add_middleware(Observer, registry=app.state.registry)
    if access.origins:
        # Outermost: a preflight carries no key, and a page must be able to read why it was refused.
        app.add_middleware(
            CORSMiddleware,
            allow_origins=access.origins,
            allow_methods=["*"],
            allow_headers=["*"],
            allow_credentials=True,
            allow_private_network=True,
            expose_headers=EXPOSED_HEADERS,
        )
    return app
