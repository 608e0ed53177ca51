"""Where the servers of one library can be reached, kept in the folder that they share."""

from collections.abc import Iterator
from contextlib import contextmanager

from core.names import short_hash
from core.records import Record
from core.settings import Settings
from store.files import Shelf

WRITER = "writer"


class Listing(Record):
    url: str


def shares_stores(settings: Settings) -> bool:
    """An embedded store belongs to one process, so only a library on both servers can have replicas."""
    return bool(settings.neo4j_uri and settings.qdrant_url)


def listings(settings: Settings) -> Shelf[Listing]:
    return Shelf(settings.library / ".replicas", Listing)


@contextmanager
def listed(settings: Settings, url: str, writer: bool) -> Iterator[None]:
    """`url` is where this server listens; STEPSIGHT_URL outranks it."""
    if not shares_stores(settings):
        yield
        return
    listing = Listing(url=(settings.url or url).rstrip("/"))
    name = WRITER if writer else short_hash(listing.url)
    listings(settings).put(name, listing)
    try:
        yield
    finally:
        listings(settings).remove(name)
