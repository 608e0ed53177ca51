"""In a replica, the indexer's place is taken by one that writes nothing and follows the writer's changes."""

from core.errors import UnavailableError
from ingest.indexer import Indexer, stamp
from model.models import Models
from store.stores import Stores


class ReplicaIndexer(Indexer):
    """Each request reads the last revision's id, so it sees every write that was acknowledged before it."""

    def __init__(self, stores: Stores, models: Models) -> None:
        super().__init__(stores, models, erase=lambda ids: None)
        self._followed: str | None = None

    @property
    def is_current(self) -> bool:
        return self.is_readable and self._followed == stamp(self._library.revision_id())

    def prepare_for_reading(self) -> None:
        self.catch_up()

    def catch_up(self) -> None:
        stores = self._stores
        with self.lock:
            if stores.lost.is_set():
                self._graph_is_whole, self._followed = False, None
                stores.lost.clear()
            # The graph first: the revision read after it can't be older.
            found, revision = stores.graph.revision(), self._library.revision()
            if found is None:
                self._graph_is_whole = False
                raise UnavailableError(
                    "The library's writer has yet to build the indexes. Try again shortly."
                )
            is_last = found == stamp(revision.id)
            if found != self._followed:
                self._library.read_manifest()
                stores.graph.forget()
                is_next = is_last and self._followed == stamp(revision.previous)
                stores.forget(revision.tasks if is_next else None)
            coming = frozenset(() if is_last else revision.videos)
            stores.arriving = coming.difference(stores.graph.videos_by_id(coming))
            self._followed, self._graph_is_whole = found, True
