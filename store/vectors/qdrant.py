"""A Qdrant server as the vector store. Each library has collections of its own."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
from qdrant_client import QdrantClient, models
from qdrant_client.common.client_exceptions import ResourceExhaustedResponse
from qdrant_client.http.exceptions import ResponseHandlingException, UnexpectedResponse
from qdrant_edge import SparseVector

from core.errors import UnavailableError
from core.records import Record, Vectors
from store.claims import Claim
from store.lines import Line
from store.vectors.store import (
    BM25,
    BUILD_BREADTH,
    COLLECTIONS,
    DENSE,
    FILTERS,
    LINKS,
    OVERSAMPLING,
    SCAN_KB,
    SEARCH_BREADTH,
    WORDS,
    Collection,
    Hit,
    Point,
    Where,
)

# Keeps a request well under the server's 32 MB limit.
BATCH_POINTS = 256
PREFIX, STATE = "stepsight-", "state"
UNREACHABLE = "Qdrant can't be reached. Check that it runs at STEPSIGHT_QDRANT_URL."
SEARCH = models.SearchParams(
    hnsw_ef=SEARCH_BREADTH,
    quantization=models.QuantizationSearchParams(rescore=True, oversampling=OVERSAMPLING),
)


class State(Record):
    """The stamp, and the collections there were when it was left."""

    revision: str | None = None
    collections: tuple[str, ...] = ()


class QdrantVectors:
    """Every search and write also reads the stamp: an emptied server would give empty answers, not errors."""

    def __init__(self, connect: Callable[[], QdrantClient], claim: Claim) -> None:
        self._connect, self._claim = connect, claim
        self._client = connect()
        self._line = Line(self._reconnect, _is_fault, UNREACHABLE)

    def replace(self, collection: Collection, owners: Sequence[str], points: Sequence[Point]) -> None:
        self._claim.verify(self._whole_stamp)
        name = self._name(collection)
        if self._exists(collection):
            self._call(lambda client: client.delete(name, _filter({"owner": owners})))
        elif points:
            self._call(partial(_create, name=name, dimensions=len(points[0].vector)))
        for first in range(0, len(points), BATCH_POINTS):
            batch = [_point(point) for point in points[first : first + BATCH_POINTS]]
            self._call(partial(QdrantClient.upsert, collection_name=name, points=batch))

    def search(self, collection: Collection, query: Vectors | str, limit: int, where: Where) -> list[Hit]:
        found = self._call_if_there(
            lambda client: client.query_points(
                self._name(collection),
                _sparse(BM25.embed_query(query)) if isinstance(query, str) else query.tolist(),
                using=WORDS if isinstance(query, str) else DENSE,
                query_filter=_filter(where),
                search_params=None if isinstance(query, str) else SEARCH,
                limit=limit,
            )
        )
        if found is None:
            self._claim.verify(self._whole_stamp)
            return []
        self._claim.verify(self._stamp)
        return [Hit(point.score, point.payload or {}) for point in found.points]

    def points(self, collection: Collection) -> Iterator[tuple[dict[str, Any], Vectors]]:
        scroll = partial(
            QdrantClient.scroll,
            collection_name=self._name(collection),
            limit=BATCH_POINTS,
            with_vectors=[DENSE],
        )
        offset = None
        while page := self._call_if_there(partial(scroll, offset=offset)):
            records, offset = page
            for record in records:
                vector = record.vector.get(DENSE, []) if isinstance(record.vector, dict) else []
                yield record.payload or {}, np.array(vector, np.float32)
            if offset is None:
                return

    def revision(self) -> str | None:
        return self._claim.revision(self._whole_stamp)

    def put_revision(self, revision: str) -> None:
        self._claim.verify(self._whole_stamp)
        name = self._name(STATE)
        self._call(lambda client: client.collection_exists(name) or client.create_collection(name, {}))
        state = State(revision=revision, collections=tuple(filter(self._exists, COLLECTIONS)))
        point = models.PointStruct(id=0, vector={}, payload=state.model_dump(mode="json"))
        self._claim.announce(revision)
        self._call(lambda client: client.upsert(name, [point]))
        self._claim.confirm(revision)

    def optimize(self) -> None:
        """The server does that by itself."""

    def settle(self) -> None:
        """The server does that by itself."""

    def erase(self) -> None:
        """Deleted points stay in the server's files until it compacts them, which no request brings about."""

    def clear(self) -> None:
        self._claim.begin_again(self._stamp())
        self.drop_index(self._claim.id)

    def other_indexes(self) -> list[str]:
        names = [found.name for found in self._call(QdrantClient.get_collections).collections]
        family = [name for name in names if name.startswith(PREFIX + self._claim.family)]
        return sorted({name.removeprefix(PREFIX).rpartition("-")[0] for name in family} - {self._claim.id})

    def drop_index(self, index_id: str) -> None:
        for collection in (STATE, *COLLECTIONS):
            self._call(
                partial(QdrantClient.delete_collection, collection_name=f"{PREFIX}{index_id}-{collection}")
            )

    def close(self) -> None:
        self._client.close()

    def _name(self, collection: str) -> str:
        return f"{PREFIX}{self._claim.id}-{collection}"

    def _exists(self, collection: str) -> bool:
        return self._call(lambda client: client.collection_exists(self._name(collection)))

    def _state(self) -> State:
        points = self._call_if_there(lambda client: client.retrieve(self._name(STATE), [0]))
        return State.model_validate(points[0].payload or {}) if points else State()

    def _stamp(self) -> str | None:
        return self._state().revision

    def _whole_stamp(self) -> str | None:
        """None too when a collection is gone."""
        state = self._state()
        return state.revision if all(map(self._exists, state.collections)) else None

    def _call_if_there[T](self, work: Callable[[QdrantClient], T]) -> T | None:
        """None when the collection does not exist."""

        def attempt(client: QdrantClient) -> T | None:
            try:
                return work(client)
            except UnexpectedResponse as error:
                if error.status_code != 404:
                    raise
                return None

        return self._call(attempt)

    def _call[T](self, work: Callable[[QdrantClient], T]) -> T:
        try:
            return self._line.call(lambda: work(self._client))
        except UnexpectedResponse as error:
            remedy = (
                "Check STEPSIGHT_QDRANT_KEY" if error.status_code in (401, 403) else "Its log has the cause"
            )
            raise UnavailableError(
                f"Qdrant answered {error.status_code} {error.reason_phrase}. {remedy}."
            ) from error

    def _reconnect(self) -> None:
        client = self._connect()
        client.collection_exists(self._name(STATE))
        self._client = client


def _is_fault(error: BaseException) -> bool:
    """A proxy answers with 502 to 504 for a server that is down."""
    if isinstance(error, UnexpectedResponse):
        return error.status_code in (502, 503, 504)
    return isinstance(error, ResponseHandlingException | ResourceExhaustedResponse)


def _create(client: QdrantClient, name: str, dimensions: int) -> None:
    if not client.collection_exists(name):
        dense = models.VectorParams(
            size=dimensions, distance=models.Distance.COSINE, datatype=models.Datatype.FLOAT16, on_disk=True
        )
        client.create_collection(
            name,
            vectors_config={DENSE: dense},
            hnsw_config=models.HnswConfigDiff(
                m=LINKS, ef_construct=BUILD_BREADTH, full_scan_threshold=SCAN_KB
            ),
            quantization_config=models.ScalarQuantization(
                scalar=models.ScalarQuantizationConfig(type=models.ScalarType.INT8)
            ),
            sparse_vectors_config={WORDS: models.SparseVectorParams(modifier=models.Modifier.IDF)},
        )
    for field in FILTERS:
        client.create_payload_index(name, field, models.PayloadSchemaType.KEYWORD)


def _point(point: Point) -> models.PointStruct:
    vector = {DENSE: point.vector.tolist(), WORDS: _sparse(BM25.embed_document(point.words))}
    return models.PointStruct(id=point.id, vector=vector, payload=point.payload)


def _sparse(vector: SparseVector) -> models.SparseVector:
    return models.SparseVector(indices=vector.indices, values=vector.values)


def _filter(where: Where) -> models.Filter:
    return models.Filter(
        must=[models.FieldCondition(key=key, match=models.MatchAny(any=list(v))) for key, v in where.items()]
    )
