"""What a vector store must do, and the points it keeps."""

import uuid
from collections.abc import Mapping, Sequence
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

    def revision(self) -> str | None: ...

    def put_revision(self, revision: str) -> None:
        """Makes what was written durable, then records the library revision it reflects."""

    def clear(self) -> None: ...

    def close(self) -> None: ...
