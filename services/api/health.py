"""Liveness and readiness."""

from fastapi import APIRouter
from fastapi.responses import RedirectResponse

from core.errors import UnavailableError
from core.records import Record
from services.api.dependencies import AppAsItIs

router = APIRouter(tags=["Health"])


class Health(Record):
    status: str


@router.get("/", include_in_schema=False)
async def home() -> RedirectResponse:
    return RedirectResponse("docs")


@router.get("/healthz")
async def alive() -> Health:
    """The process answers."""
    return Health(status="alive")


@router.get("/readyz")
def ready(app: AppAsItIs) -> Health:
    """Both stores answer and hold the library; otherwise 503, naming the part."""
    if app.indexer.lock.acquire(blocking=False):
        try:
            app.indexer.catch_up()
        finally:
            app.indexer.lock.release()
    elif not (app.indexer.is_current and app.stores.graph.revision() and app.stores.vectors.revision()):
        raise UnavailableError("The indexes are being rebuilt.")
    return Health(status="ready")
