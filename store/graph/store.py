"""The questions that the graph answers, in Cypher that Ladybug and Neo4j share."""

from collections.abc import Collection, Sequence
from itertools import combinations
from typing import Any, Literal

from core.graph import Prerequisite, Step, TaskGraph, Transition
from core.names import name_key
from core.records import Record, Source
from store.graph.engine import KEY, GraphEngine, Row
from store.graph.updates import GraphUpdate

Label = Literal["Task", "Video", "Document"]
MAX_HOPS = 3
MAX_PATHS = 50


class TaskEntry(Record):
    id: str
    name: str


class VideoEntry(Record):
    """`content` is what the library holds of the picture: `pixels`, precomputed `features`, or nothing."""

    id: str
    name: str
    task: str | None
    task_id: str | None
    title: str | None
    duration: float
    content: str | None


class Clip(Record):
    """A segment, with its video and step."""

    video_id: str
    video: str
    has_pixels: bool
    position: int
    step_id: str
    start: float
    end: float
    source: Source
    confidence: float


class InstructionEntry(Record):
    document_id: str
    document: str
    position: int
    step_id: str
    text: str
    page: int | None


VIDEO = (
    "OPTIONAL MATCH (n)-[:DEMONSTRATES]->(t:Task) RETURN n.id AS id, n.name AS name, t.name AS task, "
    "t.id AS task_id, n.title AS title, n.duration_seconds AS duration, n.content AS content ORDER BY name, id"
)
CLIP = (
    "RETURN v.id AS video_id, v.name AS video, v.content = 'pixels' AS has_pixels, g.position AS position, "
    "s.id AS step_id, g.start_seconds AS start, g.end_seconds AS `end`, g.source AS source, "
    "g.confidence AS confidence"
)
STEPS = f"MATCH (:Task {{{KEY}: $key}})-[:HAS_STEP]->(s:Step)"


class GraphStore:
    def __init__(self, engine: GraphEngine, library_id: str = "") -> None:
        self.engine = engine
        if library_id:
            engine.index_id = library_id  # type: ignore[misc]

    @property
    def _library(self) -> str:
        return self.engine.index_id

    def apply(self, update: GraphUpdate) -> None:
        self.engine.write(update.statements(self._library), update.revision)

    def clear(self) -> None:
        self.engine.clear()

    def close(self) -> None:
        self.engine.close()

    def revision(self) -> str | None:
        return self.engine.revision()

    def count(self, label: Label, task_id: str | None = None) -> int:
        rows = self._matching(label, task_id, "RETURN count(n) AS total")
        return int(rows[0]["total"])

    def tasks(self, limit: int | None = None, offset: int = 0) -> list[TaskEntry]:
        query = f"RETURN n.id AS id, n.name AS name ORDER BY name, id {_page(limit, offset)}"
        return [TaskEntry(**row) for row in self._matching("Task", None, query)]

    def videos(
        self, limit: int | None = None, offset: int = 0, task_id: str | None = None
    ) -> list[VideoEntry]:
        return [_video(row) for row in self._matching("Video", task_id, f"{VIDEO} {_page(limit, offset)}")]

    def videos_by_id(self, ids: Collection[str]) -> dict[str, VideoEntry]:
        rows = self._each(ids, f"MATCH (n:Video {{{KEY}: key}}) {VIDEO}")
        return {row["id"]: _video(row) for row in rows}

    def ids(
        self, label: Label, task_id: str | None = None, limit: int | None = None, offset: int = 0
    ) -> list[str]:
        query = f"RETURN n.id AS id, n.name AS name ORDER BY name, id {_page(limit, offset)}"
        return [row["id"] for row in self._matching(label, task_id, query)]

    def ids_named(self, label: Literal["Video", "Document"], names: Collection[str]) -> list[str]:
        """Whatever bears one of the names, in any letter case."""
        rows = self.engine.read(
            f"MATCH (n:{label}) WHERE n.library = $library AND n.name_key IN $names RETURN n.id AS id ORDER BY id",
            {"library": self._library, "names": ["", *{name_key(name) for name in names}]},
        )
        return [row["id"] for row in rows]

    def video_digests(self, task_id: str) -> dict[str, str]:
        rows = self._matching("Video", task_id, "RETURN n.id AS id, n.digest AS digest")
        return {row["id"]: row["digest"] for row in rows}

    def task(self, task_id: str) -> TaskEntry | None:
        rows = self._at(task_id, f"MATCH (n:Task {{{KEY}: $key}}) RETURN n.id AS id, n.name AS name")
        return TaskEntry(**rows[0]) if rows else None

    def task_graph(self, task_id: str) -> TaskGraph | None:
        task = self._at(
            task_id, f"MATCH (n:Task {{{KEY}: $key}}) RETURN n.id AS id, n.name AS name, n.videos AS videos"
        )
        if not task:
            return None
        steps = self._at(
            task_id,
            f"{STEPS} RETURN s.id AS id, s.name AS name, s.videos AS videos, s.start_count AS `starts`, "
            "s.end_count AS `ends`, s.is_optional AS `optional` ORDER BY s.position",
        )
        transitions = self._at(
            task_id,
            f"{STEPS}-[r:NEXT]->(o:Step) RETURN s.id AS source, o.id AS target, r.count AS `count`, "
            "r.probability AS probability ORDER BY source, target",
        )
        prerequisites = self._at(
            task_id,
            f"{STEPS}-[r:REQUIRES]->(o:Step) RETURN s.id AS step, o.id AS needs, r.support AS support, "
            "r.total AS total, r.origin AS origin, r.tentative AS tentative ORDER BY step, needs",
        )
        return TaskGraph(
            **task[0],
            steps=tuple(Step(**row) for row in steps),
            transitions=tuple(Transition(**row) for row in transitions),
            prerequisites=tuple(Prerequisite(**row) for row in prerequisites),
        )

    def paths(
        self, step_id: str, hops: int, forward: bool, among: Sequence[Transition] | None = None
    ) -> list[tuple[str, ...]]:
        """The likeliest paths of `hops` from or to a step, as step ids in the order they are done.

        No step comes twice. With `among`, only those transitions are walked.
        """
        nodes = [f"s{index}" for index in range(min(hops, MAX_HOPS) + 1)]
        anchor = nodes[0] if forward else nodes[-1]
        pattern = "".join(
            (f"-[r{index}:NEXT]->" if index else "")
            + (f"({node}:Step {{{KEY}: $key}})" if node == anchor else f"({node}:Step)")
            for index, node in enumerate(nodes)
        )
        conditions = [f"{a}.id <> {b}.id" for a, b in combinations(nodes, 2)]
        parameters = {}
        if among is not None:
            conditions += [f"(s{index}.id + {node}.id) IN $among" for index, node in enumerate(nodes[1:])]
            parameters["among"] = ["", *(t.source + t.target for t in among)]
        weight = " * ".join(f"(r{index}.count + r{index}.probability)" for index in range(1, len(nodes)))
        columns = ", ".join(f"{node}.id AS id{index}" for index, node in enumerate(nodes))
        ids = [f"id{index}" for index in range(len(nodes))]
        rows = self._at(
            step_id,
            f"MATCH {pattern} WHERE {' AND '.join(conditions)} RETURN {columns}, {weight} AS weight "
            f"ORDER BY weight DESC, {', '.join(ids)} LIMIT {MAX_PATHS}",
            **parameters,
        )
        return [tuple(row[column] for column in ids) for row in rows]

    def clips_of_steps(self, step_ids: Collection[str]) -> list[Clip]:
        """Best first: those that can be played, then the surest."""
        rows = self._each(
            step_ids,
            f"MATCH (s:Step {{{KEY}: key}})<-[:SHOWS]-(g:Segment)<-[:HAS_SEGMENT]-(v:Video) "
            f"{CLIP} ORDER BY has_pixels DESC, confidence DESC, video, video_id, position",
        )
        return [Clip(**row) for row in rows]

    def clips_of_videos(self, video_ids: Collection[str]) -> list[Clip]:
        rows = self._each(
            video_ids,
            f"MATCH (v:Video {{{KEY}: key}})-[:HAS_SEGMENT]->(g:Segment)-[:SHOWS]->(s:Step) "
            f"{CLIP} ORDER BY video, video_id, position",
        )
        return [Clip(**row) for row in rows]

    def labelled_steps(self, task_id: str) -> set[str]:
        """The ids of the steps that a person's work shows in some video, and not just the aligner's."""
        shown = f"{STEPS}<-[:SHOWS]-(g:Segment) WHERE g.source <> 'aligner'"
        return {row["id"] for row in self._at(task_id, f"{shown} RETURN DISTINCT s.id AS id")}

    def instructions(self, task_id: str) -> list[InstructionEntry]:
        """Those of an approved document first."""
        rows = self._at(
            task_id,
            f"{STEPS}<-[:DESCRIBES]-(i:Instruction)<-[:HAS_INSTRUCTION]-(d:Document) "
            "RETURN d.id AS document_id, d.name AS document, i.position AS position, s.id AS step_id, "
            "i.text AS text, i.page AS page ORDER BY d.approved DESC, document, document_id, position",
        )
        return [InstructionEntry(**row | {"page": row["page"] or None}) for row in rows]

    def _at(self, node: str, query: str, **parameters: Any) -> list[Row]:
        return self.engine.read(query, {"key": f"{self._library}:{node}", **parameters})

    def _each(self, nodes: Collection[str], query: str) -> list[Row]:
        keys = sorted(f"{self._library}:{node}" for node in set(nodes))
        return self.engine.read(f"UNWIND $keys AS key {query}", {"keys": keys}) if keys else []

    def _matching(self, label: Label, task_id: str | None, query: str) -> list[Row]:
        values = {"library": self._library} | ({"task_id": task_id} if task_id else {})
        conditions = " AND ".join(f"n.{name} = ${name}" for name in values)
        return self.engine.read(f"MATCH (n:{label}) WHERE {conditions} {query}", values)


def _page(limit: int | None, offset: int) -> str:
    return "" if limit is None else f"SKIP {offset:d} LIMIT {limit:d}"


def _video(row: Row) -> VideoEntry:
    return VideoEntry(**row | {"title": row["title"] or None, "content": row["content"] or None})
