"""The questions that the graph answers, in Cypher that Ladybug and Neo4j share."""

from collections.abc import Collection, Sequence
from itertools import chain, combinations
from typing import Any, Literal

from core.graph import Prerequisite, Step, TaskGraph, Transition
from core.names import name_key
from core.records import Record, Source
from store.curtain import Curtain
from store.graph.engine import KEY, GraphEngine, Row
from store.graph.memory import Memory
from store.graph.surroundings import SURROUNDINGS, Surroundings, read_surroundings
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


VIDEO = "n.id AS id, n.name AS name, n.title AS title, n.duration_seconds AS duration, n.content AS content"
CLIP = (
    "RETURN v.id AS video_id, v.name AS video, v.content = 'pixels' AS has_pixels, g.position AS position, "
    "s.id AS step_id, g.start_seconds AS start, g.end_seconds AS `end`, g.source AS source, "
    "g.confidence AS confidence"
)
STEPS = f"MATCH (:Task {{{KEY}: $key}})-[:HAS_STEP]->(s:Step)"


class GraphStore:
    def __init__(self, engine: GraphEngine) -> None:
        self.engine, self.curtain = engine, Curtain()
        self._memory = Memory()

    @property
    def _library(self) -> str:
        return self.engine.index_id

    def apply(self, update: GraphUpdate) -> None:
        try:
            self.engine.write(update.statements(self._library), update.revision)
        finally:
            self.forget()

    def clear(self) -> None:
        try:
            self.engine.clear()
        finally:
            self.forget()

    def forget(self) -> None:
        """Tasks' graphs and steps' clips are kept in memory. Call this when another process may have written."""
        self._memory.forget()

    def close(self) -> None:
        self.engine.close()

    def revision(self) -> str | None:
        return self.engine.revision()

    def count(self, label: Label, task_id: str | None = None) -> int:
        rows = self._matching(label, task_id, "RETURN count(n) AS total")
        return int(rows[0]["total"])

    def tasks(self, limit: int | None = None, offset: int = 0) -> list[TaskEntry]:
        query = "RETURN n.id AS id, n.name AS name ORDER BY name, id"
        return [TaskEntry(**row) for row in self._page("Task", None, query, limit, offset)]

    def videos(
        self, limit: int | None = None, offset: int = 0, task_id: str | None = None
    ) -> list[VideoEntry]:
        query = (
            f"OPTIONAL MATCH (n)-[:DEMONSTRATES]->(t:Task) RETURN {VIDEO}, t.name AS task, t.id AS task_id "
            "ORDER BY name, id"
        )
        return [_video(row) for row in self._page("Video", task_id, query, limit, offset)]

    def videos_by_id(self, ids: Collection[str]) -> dict[str, VideoEntry]:
        # With no relationship to follow, Ladybug looks each key up; with one, it would read every video.
        query = f"UNWIND $keys AS key MATCH (n:Video {{{KEY}: key}}) RETURN {VIDEO}, n.task_id AS task_id"
        rows = self._read(query, {"keys": self._keys(ids)}) if ids else []
        tasks = self._memory.each("task name", {row["task_id"] for row in rows} - {""}, self._task_names)
        return {row["id"]: _video(row | {"task": tasks.get(row["task_id"])}) for row in rows}

    def videos_of(self, task_id: str) -> Sequence[str]:
        """The ids of a task's videos, kept in memory."""
        return self._memory.one("videos", task_id, lambda: self.ids("Video", task_id))

    def ids(self, label: Label, task_id: str | None = None) -> list[str]:
        query = "RETURN n.id AS id, n.name AS name ORDER BY name, id"
        return [row["id"] for row in self._matching(label, task_id, query)]

    def ids_named(self, label: Literal["Video", "Document"], names: Collection[str]) -> list[str]:
        """Whatever bears one of the names, in any letter case."""
        rows = self._read(
            f"MATCH (n:{label}) WHERE n.library = $library AND n.name_key IN $names RETURN n.id AS id ORDER BY id",
            {"library": self._library, "names": ["", *{name_key(name) for name in names}]},
        )
        return [row["id"] for row in rows]

    def ids_containing(
        self, label: Literal["Video", "Document"], text: str, task_id: str | None = None
    ) -> list[str]:
        """Whatever has every word of `text` somewhere in its name or title, in order of name."""

        def read() -> dict[str, str]:
            query = "RETURN n.id AS id, n.name AS name, n.title AS title ORDER BY name, id"
            rows = self._matching(label, task_id, query)
            return {row["id"]: name_key(f"{row['name']} {row['title']}") for row in rows}

        words = set(name_key(text).split())
        names = self._memory.one("names", (label, task_id), read)
        return [found for found, name in names.items() if all(word in name for word in words)]

    def tasks_with_frames(self) -> set[str]:
        shown = "AND n.content <> '' AND n.task_id <> '' RETURN DISTINCT n.task_id AS id"
        return {row["id"] for row in self._matching("Video", None, shown)}

    def step_counts(self) -> dict[str, int]:
        """By task id."""
        query = "MATCH (n)-[:HAS_STEP]->(s:Step) RETURN n.id AS id, count(s) AS steps"
        return {row["id"]: row["steps"] for row in self._matching("Task", None, query)}

    def steps_holding(self, words: Collection[str]) -> list[tuple[str, str]]:
        """The task's id and the name of each step that holds one of the words: small letters and digits."""
        rows = self._read(
            "MATCH (s:Step) WHERE s.library = $library AND toLower(s.name) =~ $pattern "
            "RETURN s.task_id AS task_id, s.name AS name",
            {"library": self._library, "pattern": f"(?s).*({'|'.join(words)}).*"},
        )
        return [(row["task_id"], row["name"]) for row in rows]

    def video_digests(self, task_id: str) -> dict[str, str]:
        rows = self._matching("Video", task_id, "RETURN n.id AS id, n.digest AS digest")
        return {row["id"]: row["digest"] for row in rows}

    def task(self, task_id: str) -> TaskEntry | None:
        rows = self._at(task_id, f"MATCH (n:Task {{{KEY}: $key}}) RETURN n.id AS id, n.name AS name")
        return TaskEntry(**rows[0]) if rows else None

    def task_graph(self, task_id: str) -> TaskGraph | None:
        return self._memory.one("graph", task_id, lambda: self._task_graph(task_id))

    def _task_graph(self, task_id: str) -> TaskGraph | None:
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
        if among is not None:
            return self._paths(step_id, hops, forward, among)
        return [
            *self._memory.one("paths", (step_id, hops, forward), lambda: self._paths(step_id, hops, forward))
        ]

    def _paths(
        self, step_id: str, hops: int, forward: bool, among: Sequence[Transition] | None = None
    ) -> list[tuple[str, ...]]:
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

    def surroundings(self, step_ids: Collection[str]) -> dict[str, Surroundings]:
        return self._memory.each(
            "surroundings", step_ids, lambda steps: read_surroundings(self._each(steps, SURROUNDINGS))
        )

    def clips_by_step(self, step_ids: Collection[str]) -> dict[str, Sequence[Clip]]:
        """Best first: those that can be played, then the surest."""
        return self._memory.each("clips", step_ids, self._clips_by_step)

    def _clips_by_step(self, step_ids: Collection[str]) -> dict[str, Sequence[Clip]]:
        rows = self._each(
            step_ids,
            f"MATCH (s:Step)<-[:SHOWS]-(g:Segment)<-[:HAS_SEGMENT]-(v:Video) WHERE s.{KEY} IN $keys "
            f"{CLIP} ORDER BY has_pixels DESC, confidence DESC, video, video_id, position",
        )
        return {step: [Clip(**row) for row in rows if row["step_id"] == step] for step in step_ids}

    def clips_of_steps(self, step_ids: Collection[str]) -> list[Clip]:
        """Best first, as in `clips_by_step`."""
        clips = chain.from_iterable(self.clips_by_step(step_ids).values())
        return sorted(clips, key=lambda clip: (not clip.has_pixels, -clip.confidence, clip.video))

    def clips_of_videos(self, video_ids: Collection[str]) -> list[Clip]:
        rows = self._each(
            video_ids,
            f"MATCH (v:Video)-[:HAS_SEGMENT]->(g:Segment)-[:SHOWS]->(s:Step) WHERE v.{KEY} IN $keys "
            f"{CLIP} ORDER BY video, video_id, position",
        )
        return [Clip(**row) for row in rows]

    def labelled_steps(self, task_id: str) -> set[str]:
        """The ids of the steps that a person's work shows in some video, and not just the aligner's."""
        shown = f"{STEPS}<-[:SHOWS]-(g:Segment) WHERE g.source <> 'aligner'"
        return {row["id"] for row in self._kept(task_id, f"{shown} RETURN DISTINCT s.id AS id")}

    def instructions(self, task_id: str) -> list[InstructionEntry]:
        """Those of an approved document first."""
        rows = self._kept(
            task_id,
            f"{STEPS}<-[:DESCRIBES]-(i:Instruction)<-[:HAS_INSTRUCTION]-(d:Document) "
            "RETURN d.id AS document_id, d.name AS document, i.position AS position, s.id AS step_id, "
            "i.text AS text, i.page AS page ORDER BY d.approved DESC, document, document_id, position",
        )
        return [InstructionEntry(**row | {"page": row["page"] or None}) for row in rows]

    def _read(self, query: str, parameters: dict[str, Any]) -> list[Row]:
        with self.curtain.looking():
            return self.engine.read(query, parameters)

    def _at(self, node: str, query: str, **parameters: Any) -> list[Row]:
        return self._read(query, {"key": f"{self._library}:{node}", **parameters})

    def _kept(self, node: str, query: str) -> list[Row]:
        return self._memory.one(query, node, lambda: self._at(node, query))

    def _each(self, nodes: Collection[str], query: str) -> list[Row]:
        """Match `IN $keys`: after an UNWIND, Ladybug joins whole tables, and takes ten times as long."""
        return self._read(query, {"keys": self._keys(nodes)}) if nodes else []

    def _keys(self, nodes: Collection[str]) -> list[str]:
        return sorted(f"{self._library}:{node}" for node in set(nodes))

    def _task_names(self, ids: Collection[str]) -> dict[str, str]:
        rows = self._each(ids, f"MATCH (n:Task) WHERE n.{KEY} IN $keys RETURN n.id AS id, n.name AS name")
        return {row["id"]: row["name"] for row in rows}

    def _matching(self, label: Label, task_id: str | None, query: str, **parameters: int) -> list[Row]:
        values = {"library": self._library} | ({"task_id": task_id} if task_id is not None else {})
        conditions = " AND ".join(f"n.{name} = ${name}" for name in values)
        return self._read(f"MATCH (n:{label}) WHERE {conditions} {query}", values | parameters)

    def _page(
        self, label: Label, task_id: str | None, query: str, limit: int | None, offset: int
    ) -> list[Row]:
        if limit is None:
            return self._matching(label, task_id, query)
        # Ladybug crashes the process on a SKIP far past the last row.
        if offset and offset >= self.count(label, task_id):
            return []
        return self._matching(label, task_id, f"{query} SKIP $skip LIMIT $limit", skip=offset, limit=limit)


def _video(row: Row) -> VideoEntry:
    return VideoEntry(**row | {name: row[name] or None for name in ("title", "content", "task_id")})
