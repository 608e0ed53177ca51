"""Compares what each index holds with what the library's records say it should."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from core.mining import mine_graph
from core.records import Document, Vectors, Video
from core.task import Task, gather_task
from ingest import points
from model.models import Models
from services.doctor.findings import Finding, counted, fault, some
from services.doctor.records import Survey
from store.graph.contents import stored_elements, written_elements
from store.graph.updates import GraphUpdate
from store.stores import Stores
from store.vectors.store import COLLECTIONS, Collection, Point

REINDEX = "Run `stepsight reindex`."
# A vector is compared by this many random projections, each of which differs by about the distance between
# the two. A store may round its vectors, which moves them by far less than the tolerance.
PROJECTIONS = 8
VECTOR_TOLERANCE = 0.05
NUMBER_TOLERANCE = 1e-4

Key = tuple[str, ...]


class Sketch(NamedTuple):
    """An entry in a few bytes: a hash of what must be equal, and numbers, in units of their tolerance."""

    exact: int
    rough: tuple[float, ...]

    def matches(self, other: Sketch) -> bool:
        return self.exact == other.exact and all(
            abs(a - b) <= 1 for a, b in zip(self.rough, other.rough, strict=True)
        )


class Expectation:
    """What a rebuild would write, worked out from the records without writing anything to the indexes."""

    def __init__(self, survey: Survey) -> None:
        self._survey = survey
        videos: dict[str, list[Video]] = defaultdict(list)
        documents: dict[str, list[Document]] = defaultdict(list)
        for video in survey.videos.values():
            if video.task_id:
                videos[video.task_id].append(video)
        for document in survey.documents.values():
            documents[document.task_id].append(document)
        self._tasks: list[Task] = [
            gather_task(videos[key], documents[key], survey.corrections.get(key), survey.inferences.get(key))
            for key in {*videos, *documents}
        ]
        self._names = {
            **{key: f"the video {video.name!r}" for key, video in survey.videos.items()},
            **{key: f"the document {document.name!r}" for key, document in survey.documents.items()},
            **{key: f"the task {task.name!r}" for task in self._tasks for key in (task.id, *task.steps)},
        }

    def graph_drift(self, stores: Stores) -> tuple[str, list[Finding]]:
        expected = {key: _sketch(row) for update in self._updates() for key, row in written_elements(update)}
        total, names, findings = len(expected), dict(self._names), []
        found = []
        for key, row in stored_elements(stores.graph.engine):
            found.append((key, _sketch(row)))
            if key[0] in ("Video", "Document") and key[1] not in names:
                names[key[1]] = f"the {key[0].lower()} {row['name']!r}"
                findings.append(
                    fault(
                        f"The graph has {names[key[1]]}, but its record {key[0].lower()}s/{key[1]}.json is missing.",
                        "Restore the record from a backup, or run `stepsight reindex` and ingest its file again.",
                    )
                )
        findings += _differences("The graph", "element", expected, found, names)
        return f"{total:,} nodes and relationships compared", findings

    def vector_drift(self, stores: Stores, models: Models) -> tuple[str, list[Finding]]:
        expected = {
            _key(collection, point.payload): _sketch(point.payload, point.vector)
            for collection, batch in self._points(stores, models)
            for point in batch
        }
        total = len(expected)
        found = (
            (_key(collection, payload), _sketch(payload, vector))
            for collection in COLLECTIONS
            for payload, vector in stores.vectors.points(collection)
        )
        findings = list(_differences("The vector index", "point", expected, found, self._names))
        return f"{counted(total, 'point')} compared", findings

    def _updates(self) -> Iterator[GraphUpdate]:
        videos, documents = self._survey.videos, self._survey.documents
        for task in self._tasks:
            update = GraphUpdate()
            update.put_graph(mine_graph(task))
            for shown in task.demonstrations:
                update.put_video(videos[shown.video_id], shown.spans, task.steps)
            for procedure in task.procedures:
                update.put_document(documents[procedure.document_id], task)
            yield update
        update = GraphUpdate()
        for video in videos.values():
            if video.task is None:
                update.put_video(video, (), {})
        yield update

    def _points(self, stores: Stores, models: Models) -> Iterator[tuple[Collection, list[Point]]]:
        for video in self._survey.videos.values():
            yield "frames", points.frame_points(stores, models, video)
            yield "texts", points.speech_points(stores, models, video)
        for document in self._survey.documents.values():
            yield "texts", points.document_points(stores, models, document)
        for task in self._tasks:
            yield "texts", points.task_points(stores, models, task)


def _differences(
    store: str,
    noun: str,
    expected: dict[Key, Sketch],
    found: Iterable[tuple[Key, Sketch]],
    names: dict[str, str],
) -> Iterator[Finding]:
    """Uses `expected` up, so that an entry that is there twice counts as one too many."""
    stray, changed = [], []
    for key, sketch in found:
        if (wanted := expected.pop(key, None)) is None:
            stray.append(key)
        elif not wanted.matches(sketch):
            changed.append(key)
    for keys, wording in (
        (list(expected), "lacks {}"),
        (stray, "has {} that the library does not"),
        (changed, "differs from the library in {}"),
    ):
        if keys:
            # A segment's or an instruction's id begins with its owner's.
            owners = (key[1].partition("-")[0] for key in keys)
            named = some(names.get(owner, f"the id {owner}") for owner in owners)
            yield fault(f"{store} {wording.format(counted(len(keys), noun))}, of {named}.", REINDEX)


def _key(collection: Collection, payload: Mapping[str, Any]) -> Key:
    return collection, *(str(payload.get(name)) for name in ("owner", "kind", "position"))


def _sketch(values: Mapping[str, Any], vector: Vectors | None = None) -> Sketch:
    entries = sorted(values.items())
    rough = [value / NUMBER_TOLERANCE for _, value in entries if _is_number(value)]
    exact = [name if _is_number(value) else (name, repr(value)) for name, value in entries]
    if vector is not None:
        unit = vector / (np.linalg.norm(vector) or 1)
        rough += (unit @ _directions(len(vector)) / VECTOR_TOLERANCE).tolist()
    return Sketch(hash(tuple(exact)), tuple(rough))


def _is_number(value: object) -> bool:
    """JSON does not tell 2 from 2.0."""
    return isinstance(value, int | float)


@cache
def _directions(dimensions: int) -> Vectors:
    return np.random.default_rng(0).standard_normal((dimensions, PROJECTIONS), np.float32)
