"""What a graph engine must do. Everything else is Cypher that both engines share."""

from collections.abc import Sequence
from typing import Any, Protocol

Row = dict[str, Any]
Statement = tuple[str, dict[str, Any]]

# A node's key is its index's id and its own, so libraries can share a server.
KEY = "stepsight_key"
# Ladybug needs every column declared, and can't take a null in a list parameter: absent is "" or 0.
NODES = {
    "Library": "revision STRING",
    "Task": "videos INT64",
    "Step": "task_id STRING, position INT64, videos INT64, start_count INT64, end_count INT64, "
    "is_optional BOOLEAN",
    "Video": "name_key STRING, task_id STRING, title STRING, duration_seconds DOUBLE, content STRING, "
    "digest STRING",
    "Segment": "position INT64, start_seconds DOUBLE, end_seconds DOUBLE, source STRING, confidence DOUBLE",
    "Document": "name_key STRING, task_id STRING, title STRING, approved BOOLEAN",
    "Instruction": "position INT64, text STRING, section STRING, method STRING, page INT64",
}
RELATIONSHIPS = {
    "HAS_STEP": "FROM Task TO Step",
    "NEXT": "FROM Step TO Step, count INT64, probability DOUBLE",
    "REQUIRES": "FROM Step TO Step, support INT64, total INT64, origin STRING, tentative BOOLEAN",
    "DEMONSTRATES": "FROM Video TO Task",
    "HAS_SEGMENT": "FROM Video TO Segment",
    "SHOWS": "FROM Segment TO Step",
    "HAS_INSTRUCTION": "FROM Document TO Instruction",
    "DESCRIBES": "FROM Instruction TO Step",
}
REVISION = f"MATCH (n:Library {{{KEY}: $key}}) RETURN n.revision AS revision"


class GraphEngine(Protocol):
    @property
    def index_id(self) -> str:
        """What the keys of the library's nodes begin with, and the value of their `library`."""

    def read(self, query: str, parameters: dict[str, Any]) -> list[Row]: ...

    def write(self, statements: Sequence[Statement], revision: str | None = None) -> None:
        """Runs the statements in one transaction. `revision` is the stamp that they leave, if any."""

    def revision(self) -> str | None:
        """The library revision that the graph reflects, or None if it must be built again."""

    def erase(self) -> None:
        """Has what was deleted taken out of the engine's files too, now or soon."""

    def clear(self) -> None:
        """Removes the library's nodes, and nobody else's."""

    def close(self) -> None: ...
