"""One collection in Qdrant Edge: a folder, and what has been written to it since it was optimised."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Self, cast
from uuid import UUID

import numpy as np
import qdrant_edge as edge

from core.records import Vectors
from store.vectors.store import (
    BM25,
    BUILD_BREADTH,
    DENSE,
    FILTERS,
    LINKS,
    OVERSAMPLING,
    SCAN_KB,
    SEARCH_BREADTH,
    WORDS,
    Hit,
    Point,
    Where,
)

PointId = int | UUID | str
PAGE_POINTS = 512
SEGMENT_KB = 8 << 20
_SEARCH = edge.SearchParams(
    hnsw_ef=SEARCH_BREADTH,
    quantization=edge.QuantizationSearchParams(rescore=True, oversampling=OVERSAMPLING),
)


class Shard:
    """`written` counts points. The caller keeps writes apart from other calls."""

    def __init__(self, folder: Path, written: int = 0, created: edge.EdgeShard | None = None) -> None:
        self.folder, self.written = folder, written
        self._edge = created or edge.EdgeShard.load(str(folder))
        self._unsaved = created is not None

    @classmethod
    def create(cls, folder: Path, dimensions: int) -> Self:
        folder.mkdir(parents=True)
        # Mapped and not read in: opening holds the GIL, and must take no longer for a large shard.
        mapped = edge.Memory.Cold
        dense = edge.EdgeVectorParams(
            dimensions, edge.Distance.Cosine, datatype=edge.VectorStorageDatatype.Float16, memory=mapped
        )
        config = edge.EdgeConfig(
            vectors={DENSE: dense},
            sparse_vectors={WORDS: edge.EdgeSparseVectorParams(modifier=edge.Modifier.Idf)},
            hnsw_config=edge.HnswIndexConfig(LINKS, BUILD_BREADTH, SCAN_KB, memory=mapped),
            quantization_config=edge.ScalarQuantizationConfig(edge.ScalarType.Int8, memory=mapped),
            # Few segments, since each is searched at full breadth. All get a graph, and none keeps a deleted point.
            optimizers=edge.EdgeOptimizersConfig(
                deleted_threshold=0,
                vacuum_min_vector_number=1,
                default_segment_number=2,
                max_segment_size=SEGMENT_KB,
                indexing_threshold=1,
            ),
            # The library is the log: whatever a crash loses here is written again from it.
            wal_enabled=False,
        )
        shard = edge.EdgeShard.create(str(folder), config)
        for field in FILTERS:
            shard.update(edge.UpdateOperation.create_field_index(field, edge.PayloadSchemaType.Keyword))
        return cls(folder, created=shard)

    def replace(self, owners: Sequence[str], points: Sequence[Point]) -> None:
        rows = [
            edge.Point(p.id, {DENSE: p.vector.tolist(), WORDS: BM25.embed_document(p.words)}, p.payload)
            for p in points
        ]
        self._unsaved = True
        self._edge.update(edge.UpdateOperation.delete_points_by_filter(_filter({"owner": owners})))
        self._edge.update(edge.UpdateOperation.upsert_points(rows))
        self.written += len(rows)

    def take_from(self, other: Shard, owners: Sequence[str] | None = None) -> None:
        """Makes these owners' points, or all, what they are in the other shard."""
        self.replace(owners or [], [])
        offset = None
        while True:
            records, offset = other.page({} if owners is None else {"owner": owners}, offset)
            rows = [edge.Point(r.id, r.vector, r.payload) for r in records if r.vector]
            self._edge.update(edge.UpdateOperation.upsert_points(rows))
            if offset is None:
                return

    def count(self) -> int:
        return self._edge.info().points_count

    def search(self, query: Vectors | str, limit: int, where: Where) -> list[Hit]:
        if isinstance(query, str):
            nearest, params = edge.Query.Nearest(BM25.embed_query(query), using=WORDS), None
        else:
            nearest, params = edge.Query.Nearest(query.tolist(), using=DENSE), _SEARCH
        request = edge.QueryRequest(
            limit, query=nearest, filter=_filter(where), with_payload=True, params=params
        )
        return [Hit(point.score, point.payload or {}) for point in self._edge.query(request)]

    def dimensions(self) -> int:
        """Edge tells its configuration only in this file."""
        return int(json.loads((self.folder / "edge_config.json").read_bytes())["vectors"][DENSE]["size"])

    def page(self, where: Where, offset: PointId | None) -> tuple[list[edge.Record], PointId | None]:
        """Some points from `offset` on, and the offset of the next ones."""
        return self._edge.scroll(edge.ScrollRequest(offset, PAGE_POINTS, _filter(where), True, True))

    def flush(self) -> None:
        if self._unsaved:
            self._edge.flush()
            self._unsaved = False

    def close(self) -> None:
        self._edge.close()


def dense_vector(record: edge.Record) -> Vectors:
    return np.array(cast("dict[str, list[float]]", record.vector)[DENSE], np.float32)


def _filter(where: Where) -> edge.Filter:
    return edge.Filter(
        [edge.FieldCondition(key, edge.MatchAny(list(values))) for key, values in where.items()]
    )
