"""A Qdrant server as the vector store. Each library has collections of its own."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from qdrant_client import QdrantClient, models
from qdrant_client.http.exceptions import ApiException, UnexpectedResponse
from qdrant_edge import SparseVector

from core.errors import UnavailableError
from core.records import Vectors
from store.vectors.store import BM25, COLLECTIONS, DENSE, FILTERS, WORDS, Collection, Hit, Point, Where

# Keeps a request well under the server's 32 MB limit.
BATCH_POINTS = 256
STATE = "state"


class QdrantVectors:
    def __init__(self, client: QdrantClient, library_id: str) -> None:
        self._client = client
        self._prefix = f"stepsight-{library_id}-"
        self._known: set[str] = set()

    def replace(self, collection: Collection, owners: Sequence[str], points: Sequence[Point]) -> None:
        name = self._prefix + collection
        with _reaching():
            if self._exists(collection):
                self._client.delete(name, _filter({"owner": owners}))
            elif points:
                self._create(name, len(points[0].vector))
            for first in range(0, len(points), BATCH_POINTS):
                self._client.upsert(name, [_point(point) for point in points[first : first + BATCH_POINTS]])

    def search(self, collection: Collection, query: Vectors | str, limit: int, where: Where) -> list[Hit]:
        with _reaching():
            if not self._exists(collection):
                return []
            found = self._client.query_points(
                self._prefix + collection,
                _sparse(BM25.embed_query(query)) if isinstance(query, str) else query.tolist(),
                using=WORDS if isinstance(query, str) else DENSE,
                query_filter=_filter(where),
                limit=limit,
            )
        return [Hit(point.score, point.payload or {}) for point in found.points]

    def revision(self) -> str | None:
        self._known.clear()
        with _reaching():
            points = self._client.retrieve(self._prefix + STATE, [0]) if self._exists(STATE) else []
            state = points[0].payload if points else None
            return state["revision"] if state and all(map(self._exists, state["collections"])) else None

    def put_revision(self, revision: str) -> None:
        with _reaching():
            if not self._exists(STATE):
                self._client.create_collection(self._prefix + STATE, vectors_config={})
            state = {
                "revision": revision,
                "collections": [name for name in COLLECTIONS if self._exists(name)],
            }
            self._client.upsert(self._prefix + STATE, [models.PointStruct(id=0, vector={}, payload=state)])

    def optimize(self) -> None:
        """The server does that by itself."""

    def settle(self) -> None:
        """The server does that by itself."""

    def clear(self) -> None:
        self._known.clear()
        with _reaching():
            for collection in (STATE, *COLLECTIONS):
                self._client.delete_collection(self._prefix + collection)

    def close(self) -> None:
        self._client.close()

    def _exists(self, collection: str) -> bool:
        if collection not in self._known and self._client.collection_exists(self._prefix + collection):
            self._known.add(collection)
        return collection in self._known

    def _create(self, name: str, dimensions: int) -> None:
        self._client.create_collection(
            name,
            vectors_config={DENSE: models.VectorParams(size=dimensions, distance=models.Distance.COSINE)},
            sparse_vectors_config={WORDS: models.SparseVectorParams(modifier=models.Modifier.IDF)},
        )
        for field in FILTERS:
            self._client.create_payload_index(name, field, models.PayloadSchemaType.KEYWORD)


@contextmanager
def _reaching() -> Iterator[None]:
    try:
        yield
    except UnexpectedResponse as error:
        remedy = " Check STEPSIGHT_QDRANT_KEY." if error.status_code in (401, 403) else ""
        raise UnavailableError(
            f"Qdrant answered {error.status_code} {error.reason_phrase}.{remedy}"
        ) from error
    except ApiException as error:
        raise UnavailableError(
            "Qdrant can't be reached. Check that it runs at STEPSIGHT_QDRANT_URL."
        ) from error


def _point(point: Point) -> models.PointStruct:
    vector = {DENSE: point.vector.tolist(), WORDS: _sparse(BM25.embed_document(point.words))}
    return models.PointStruct(id=point.id, vector=vector, payload=point.payload)


def _sparse(vector: SparseVector) -> models.SparseVector:
    return models.SparseVector(indices=vector.indices, values=vector.values)


def _filter(where: Where) -> models.Filter:
    return models.Filter(
        must=[models.FieldCondition(key=key, match=models.MatchAny(any=list(v))) for key, v in where.items()]
    )
