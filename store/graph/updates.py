"""The Cypher that brings the graph in line with the library's records."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

from core.graph import TaskGraph
from core.names import name_key, short_hash
from core.records import Document, Video
from core.task import Span, Task
from store.graph.engine import KEY, Row, Statement

PARTS = {"Task": "HAS_STEP", "Video": "HAS_SEGMENT", "Document": "HAS_INSTRUCTION"}
PART_LABELS = {"Task": "Step", "Video": "Segment", "Document": "Instruction"}
BATCH_ROWS = 5000


def video_digest(video: Video, spans: Sequence[Span], steps: dict[str, str]) -> str:
    """Changes whenever the video's nodes would, so that its task's other videos can be left alone."""
    facts = (video.name, video.task_id, video.title, video.duration_seconds, video.content)
    return short_hash(repr(facts), *(f"{span!r}{steps[span.step]}" for span in spans))


class GraphUpdate:
    """Collects the changes of one transaction: first what goes, then nodes, then relationships."""

    def __init__(self) -> None:
        self.revision: str | None = None
        self._kept_steps: dict[str, list[str]] = {}
        self._dropped: dict[str, set[str]] = defaultdict(set)
        self.nodes: dict[str, list[Row]] = defaultdict(list)
        self.edges: dict[tuple[str, str, str], list[Row]] = defaultdict(list)

    def drop(self, label: str, ids: Iterable[str]) -> None:
        """Removes tasks, videos or documents, with their steps, segments or instructions."""
        self._dropped[label].update(ids)

    def put_graph(self, graph: TaskGraph) -> None:
        """Steps that stay keep their nodes, and so their links to segments."""
        self._kept_steps[graph.id] = [step.id for step in graph.steps]
        self._node("Task", graph.id, graph.name, videos=graph.videos)
        for position, step in enumerate(graph.steps):
            counts = {"videos": step.videos, "start_count": step.starts, "end_count": step.ends}
            self._node(
                "Step",
                step.id,
                step.name,
                task_id=graph.id,
                position=position,
                is_optional=step.optional,
                **counts,
            )
            self._edge("Task", graph.id, "HAS_STEP", "Step", step.id)
        for t in graph.transitions:
            self._edge("Step", t.source, "NEXT", "Step", t.target, count=t.count, probability=t.probability)
        for p in graph.prerequisites:
            backing = p.model_dump(include={"support", "total", "origin", "tentative"})
            self._edge("Step", p.step, "REQUIRES", "Step", p.needs, **backing)

    def put_video(self, video: Video, spans: Sequence[Span], steps: dict[str, str]) -> None:
        self.drop("Video", [video.id])
        self._node(
            "Video",
            video.id,
            video.name,
            name_key=name_key(video.name),
            task_id=video.task_id or "",
            title=video.title or "",
            duration_seconds=float(video.duration_seconds),
            content=video.content or "",
            digest=video_digest(video, spans, steps),
        )
        if video.task_id:
            self._edge("Video", video.id, "DEMONSTRATES", "Task", video.task_id)
        for position, span in enumerate(spans):
            segment = f"{video.id}-{position}"
            self._node(
                "Segment",
                segment,
                f"{video.name}: {steps[span.step]}",
                position=position,
                start_seconds=float(span.start_seconds),
                end_seconds=float(span.end_seconds),
                source=span.source,
                confidence=float(span.confidence),
            )
            self._edge("Video", video.id, "HAS_SEGMENT", "Segment", segment)
            self._edge("Segment", segment, "SHOWS", "Step", span.step)

    def put_document(self, document: Document, task: Task) -> None:
        self.drop("Document", [document.id])
        self._node(
            "Document",
            document.id,
            document.name,
            name_key=name_key(document.name),
            task_id=task.id,
            title=document.title,
            approved=document.approved,
        )
        steps = next(p.steps for p in task.procedures if p.document_id == document.id)
        for position, (instruction, step) in enumerate(zip(document.instructions, steps, strict=True)):
            node = f"{document.id}-{position}"
            self._node(
                "Instruction",
                node,
                instruction.label,
                position=position,
                text=instruction.text,
                section=instruction.section or "",
                method=instruction.method or "",
                page=instruction.page or 0,
            )
            self._edge("Document", document.id, "HAS_INSTRUCTION", "Instruction", node)
            self._edge("Instruction", node, "DESCRIBES", "Step", step)

    def put_revision(self, name: str, revision: str) -> None:
        self.revision = revision
        self._node("Library", "library", name, revision=revision)

    def statements(self, index_id: str) -> list[Statement]:
        """Running them twice gives the same graph as running them once."""
        prefix = f"{index_id}:"
        statements: list[Statement] = []
        steps = f"MATCH (:Task {{{KEY}: $task}})-[h:HAS_STEP]->(s:Step)"
        for task_id, kept in self._kept_steps.items():
            task = {"task": prefix + task_id}
            statements += [
                (f"{steps} WHERE NOT s.id IN $kept DETACH DELETE s", task | {"kept": ["", *kept]}),
                (f"{steps}-[r:NEXT]->(:Step) DELETE r", task),
                (f"{steps}-[r:REQUIRES]->(:Step) DELETE r", task),
                (f"{steps} DELETE h", task),
            ]
        for label, ids in self._dropped.items():
            rows = [{"key": prefix + node} for node in sorted(ids)]
            match = f"MATCH (n:{label} {{{KEY}: row.key}})"
            parts = f"{match}-[:{PARTS[label]}]->(part:{PART_LABELS[label]})"
            statements += _unwind(f"{parts} DETACH DELETE part", rows) + _unwind(
                f"{match} DETACH DELETE n", rows
            )
        for label, nodes in self.nodes.items():
            rows = [{"key": prefix + node["id"], "library": index_id, **node} for node in nodes]
            values = ", ".join(f"n.{name} = row.{name}" for name in rows[0] if name != "key")
            statements += _unwind(f"MERGE (n:{label} {{{KEY}: row.key}}) SET {values}", rows)
        for (source, kind, target), edges in self.edges.items():
            rows = [edge | {"a": prefix + edge["a"], "b": prefix + edge["b"]} for edge in edges]
            values = ", ".join(f"{name}: row.{name}" for name in rows[0] if name not in ("a", "b"))
            # Without the WITH between the two lookups, Ladybug plans a cross product.
            statements += _unwind(
                f"MATCH (a:{source} {{{KEY}: row.a}}) WITH a, row MATCH (b:{target} {{{KEY}: row.b}}) "
                f"CREATE (a)-[:{kind} {{{values}}}]->(b)",
                rows,
            )
        return statements

    def _node(self, label: str, node: str, name: str, **values: Any) -> None:
        self.nodes[label].append({"id": node, "name": name, **values})

    def _edge(self, source: str, a: str, kind: str, target: str, b: str, **values: Any) -> None:
        self.edges[source, kind, target].append({"a": a, "b": b, **values})


def _unwind(query: str, rows: list[Row]) -> list[Statement]:
    """No rows give no statement: Ladybug fails on an empty list."""
    return [
        (f"UNWIND $rows AS row {query}", {"rows": rows[first : first + BATCH_ROWS]})
        for first in range(0, len(rows), BATCH_ROWS)
    ]
