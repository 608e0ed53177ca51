"""What a vector store must do, and the points it keeps."""

import uuid
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, Protocol

from qdrant_edge import Bm25

from core.records import Vectors

Collection = Literal["frames", "texts"]
COLLECTIONS: tuple[Collection, ...] = ("frames", "texts")
Where = Mapping[str, Sequence[str]]
DENSE, WORDS = "dense", "words"
# The payload fields that a search or a removal can filter on.
FILTERS = ("owner", "kind", "task")
BM25 = Bm25()
# The HNSW graph. A text lies far from all pictures, so it takes a well-linked graph and a wide search: with
# Qdrant's defaults, some queries never reach the cluster that answers them.
LINKS, BUILD_BREADTH, SEARCH_BREADTH = 16, 256, 1500
# A search among fewer vectors than fill this many kilobytes compares them all.
SCAN_KB = 20_000
# The graph is walked on 8-bit vectors, and this many times the hits wanted are scored again on 16-bit ones.
OVERSAMPLING = 2.0


@dataclass(frozen=True)
class Point:
    """`owner` is the id of the video, document or task it comes from. `words` is its text for BM25."""

    owner: str
    kind: str
    position: int
    task: str | None
    vector: Vectors
    details: dict[str, Any]
    words: str = ""

    @property
    def id(self) -> str:
        return str(uuid.uuid5(uuid.NAMESPACE_OID, f"{self.owner}/{self.kind}/{self.position}"))

    @property
    def payload(self) -> dict[str, Any]:
        own = {"owner": self.owner, "kind": self.kind, "position": self.position, "task": self.task or ""}
        return own | self.details


@dataclass(frozen=True)
class Hit:
    """`score` is a cosine or, in a search by words, BM25."""

    score: float
    payload: dict[str, Any]


class VectorStore(Protocol):
    def replace(self, collection: Collection, owners: Sequence[str], points: Sequence[Point]) -> None:
        """Makes `points` all that `owners` have in the collection."""

    def search(self, collection: Collection, query: Vectors | str, limit: int, where: Where) -> list[Hit]:
        """The points nearest to a vector, or best for some words, whose fields have one of `where`'s values."""

    def points(self, collection: Collection) -> Iterator[tuple[dict[str, Any], Vectors]]:
        """Every point's payload and dense vector."""

    def revision(self) -> str | None: ...

    def put_revision(self, revision: str) -> None:
        """Makes what was written durable, then records the library revision it reflects."""

    def erase(self) -> None:
        """Rids the files of the points that were removed. A large index takes until `settle` returns."""

    def optimize(self) -> None:
        """Starts to index what has been written, in the background, if that is due. `put_revision` does too."""

    def settle(self) -> None:
        """Waits for what `optimize` began. `close` would drop it."""

    def clear(self) -> None: ...

    def close(self) -> None: ...
