"""Liveness and readiness."""

from concurrent.futures import wait

from fastapi import APIRouter
from pydantic import Field

from core.errors import UnavailableError
from core.records import Record
from services.api.dependencies import AppAsItIs
from services.application import Application
from store.lines import in_background
from store.room import need_room

router = APIRouter(tags=["Health"])

# Indexes that take longer than this to catch up go on in the background.
CATCH_UP_SECONDS = 5.0


class Health(Record):
    status: str
    warnings: tuple[str, ...] = Field(default=(), description="What holds up changes, though not queries.")


@router.get("/healthz")
async def alive() -> Health:
    """The process answers."""
    return Health(status="alive")


@router.get("/readyz")
def ready(app: AppAsItIs) -> Health:
    """Queries can be answered: both stores are reached, and hold the library. Otherwise 503, naming the part."""
    is_held = False
    if app.indexer.rebuilding is None:
        if not (is_held := _stores_hold_library(app)) and app.indexer.is_current:
            app.stores.lost.set()
        if not app.indexer.is_current:
            for ended in wait([in_background(app.indexer.prepare_for_reading)], CATCH_UP_SECONDS).done:
                ended.result()
                is_held = _stores_hold_library(app)
    if not (is_held and app.indexer.is_readable):
        share = app.indexer.rebuilding or 0
        raise UnavailableError(f"The indexes are being rebuilt from the library ({share:.0%} done).")
    try:
        need_room(app.stores.library.folder)
    except UnavailableError as error:
        return Health(status="ready", warnings=(str(error),))
    return Health(status="ready")


def _stores_hold_library(app: Application) -> bool:
    """Both at once, so that both are named when both are down."""
    stamps = [in_background(app.stores.graph.revision), in_background(app.stores.vectors.revision)]
    faults = [error for stamp in stamps if isinstance(error := stamp.exception(), UnavailableError)]
    if faults:
        raise UnavailableError(" ".join(map(str, faults)))
    return all(stamp.result() for stamp in stamps)
