"""Qdrant's engine in process."""

import logging
import shutil
import threading
from collections.abc import Sequence
from pathlib import Path

import qdrant_edge as edge

from core.records import Vectors
from store.files import replacing
from store.vectors.store import BM25, COLLECTIONS, DENSE, FILTERS, WORDS, Collection, Hit, Point, Where

log = logging.getLogger(__name__)


class EdgeVectors:
    """One shard for each collection. `optimize()` is never called: it holds the GIL for all of its run."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._shards: dict[Collection, edge.EdgeShard] = {}
        self._lock = threading.RLock()
        try:
            for collection in COLLECTIONS:
                if (folder / collection).exists():
                    self._shards[collection] = edge.EdgeShard.load(str(folder / collection))
        except Exception as error:  # Edge raises nothing more specific.
            log.warning("The vector index can't be opened (%s); it will be rebuilt.", error)
            self.clear()

    def replace(self, collection: Collection, owners: Sequence[str], points: Sequence[Point]) -> None:
        rows = [
            edge.Point(p.id, {DENSE: p.vector.tolist(), WORDS: BM25.embed_document(p.words)}, p.payload)
            for p in points
        ]
        with self._lock:
            if points and collection not in self._shards:
                self._create(collection, len(points[0].vector))
            if shard := self._shards.get(collection):
                shard.update(edge.UpdateOperation.delete_points_by_filter(_filter({"owner": owners})))
                shard.update(edge.UpdateOperation.upsert_points(rows))

    def search(self, collection: Collection, query: Vectors | str, limit: int, where: Where) -> list[Hit]:
        if isinstance(query, str):
            nearest = edge.Query.Nearest(BM25.embed_query(query), using=WORDS)
        else:
            nearest = edge.Query.Nearest(query.tolist(), using=DENSE)
        request = edge.QueryRequest(limit, query=nearest, filter=_filter(where), with_payload=True)
        with self._lock:
            shard = self._shards.get(collection)
            return [Hit(point.score, point.payload or {}) for point in shard.query(request)] if shard else []

    def revision(self) -> str | None:
        path = self._folder / "revision"
        revision, *collections = path.read_text().split() if path.exists() else [""]
        return revision if revision and set(collections) <= set(self._shards) else None

    def put_revision(self, revision: str) -> None:
        with self._lock:
            for shard in self._shards.values():
                shard.flush()
            with replacing(self._folder / "revision") as file:
                file.write(" ".join([revision, *self._shards]).encode())

    def clear(self) -> None:
        with self._lock:
            self.close()
            (self._folder / "revision").unlink(missing_ok=True)
            shutil.rmtree(self._folder, ignore_errors=True)

    def close(self) -> None:
        with self._lock:
            while self._shards:
                self._shards.popitem()[1].close()

    def _create(self, collection: Collection, dimensions: int) -> None:
        (self._folder / collection).mkdir(parents=True)
        config = edge.EdgeConfig(
            vectors={DENSE: edge.EdgeVectorParams(dimensions, edge.Distance.Cosine)},
            sparse_vectors={WORDS: edge.EdgeSparseVectorParams(modifier=edge.Modifier.Idf)},
            # The library is the log: whatever a crash loses here is written again from it.
            wal_enabled=False,
        )
        shard = edge.EdgeShard.create(str(self._folder / collection), config)
        for field in FILTERS:
            shard.update(edge.UpdateOperation.create_field_index(field, edge.PayloadSchemaType.Keyword))
        self._shards[collection] = shard


def _filter(where: Where) -> edge.Filter:
    return edge.Filter(
        [edge.FieldCondition(key, edge.MatchAny(list(values))) for key, values in where.items()]
    )
