"""Places written steps in a library's video, and finds the document to take them from."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from pydantic import Field

from core.errors import ConflictError, NotFoundError
from core.records import Document, Record, Video
from model.aligner import Alignment, Footage, align
from model.chain import Array
from model.document_match import match_documents
from model.examples import Examples
from model.materials import Materials
from model.models import Models
from model.placing import Placement
from retrieval.links import media_url
from store.stores import Stores

# The cosine below which a title or an instruction is not about the query.
LEAST_RELEVANCE = 0.4
QUERY_HITS = 100


class AlignedStep(Record):
    """`start`, `end` and `peak` are null when the video does not show the step."""

    text: str
    start: float | None = None
    end: float | None = None
    peak: float | None = None
    confidence: float | None = Field(default=None, description="The chance that the step is on at its peak.")
    url: str | None = None


class AlignedSteps(Record):
    video: str
    video_id: str
    document: str | None
    document_id: str | None
    steps: list[AlignedStep]
    times: list[float] = Field(description="The middle of each moment: the columns of the matrices.")
    attention: list[list[float]] = Field(description="For each step, the chance that each moment shows it.")
    f2k: list[list[float]] = Field(
        description="For each step, its weight at each moment. A column sums to 1."
    )
    k2f: list[float] = Field(description="Each moment's weight against the whole document. They sum to 1.")


def align_steps(stores: Stores, models: Models, video: Video, texts: Sequence[str]) -> AlignedSteps:
    materials = Materials(stores, models)
    alignment = align(_footage(materials, video), materials.steps(texts, None, video))
    return _view(video, None, texts, range(len(texts)), alignment)


def align_document(stores: Stores, models: Models, video: Video, document: Document | None) -> AlignedSteps:
    """Places the document's best fitting method, helped by the task's other videos. With no document, the best one."""
    materials = Materials(stores, models)
    documents = [document] if document else _candidates(stores, video)
    if not documents:
        raise NotFoundError("The library has no document. Ingest one, or give the steps.")
    match = match_documents(materials, documents, video, _footage(materials, video))[0]
    document, alignment = match.document, match.alignment
    if document.task_id == video.task_id:
        videos = {other.id: other for other in stores.task_records(document.task_id).videos}
        examples = Examples(materials, stores.routine(document.task_id).task, videos)
        alignment = examples.align(video, document, match.positions) or alignment
    return _view(video, document, [i.text for i in document.instructions], match.positions, alignment)


def document_for_query(stores: Stores, models: Models, query: str) -> Document:
    """The document whose title, and then whose best instruction, is nearest to the query."""
    vector = models.sentence_encoder(stores.sentence_encoder).encode([query])[0]
    best: dict[str, dict[str, float]] = defaultdict(dict)
    for kind in ("title", "instruction"):
        for hit in stores.search("texts", vector, QUERY_HITS, {"kind": [kind]}):
            best[hit.payload["owner"]].setdefault(kind, hit.score)
    relevant = [owner for owner, scores in best.items() if max(scores.values()) >= LEAST_RELEVANCE]
    relevant.sort(
        key=lambda owner: (-2 * best[owner].get("title", 0) - best[owner].get("instruction", 0), owner)
    )
    for document in filter(None, map(stores.library.documents.get, relevant)):
        return document
    raise NotFoundError(f"No document is about {query!r}. `stepsight documents` lists them.")


def _candidates(stores: Stores, video: Video) -> list[Document]:
    own = stores.graph.ids("Document", video.task_id) if video.task_id else []
    return [d for d in map(stores.library.documents.get, own or stores.graph.ids("Document")) if d]


def _footage(materials: Materials, video: Video) -> Footage:
    if not materials.can_read(video):
        lack = "its precomputed features can't be compared with text" if video.content else "no picture"
        raise ConflictError(
            f"Steps can't be placed in {video.name!r}: it has no speech, and {lack}. Ingest its captions."
        )
    return materials.footage(video)


def _view(
    video: Video, document: Document | None, texts: Sequence[str], positions: Sequence[int], found: Alignment
) -> AlignedSteps:
    placements = dict(zip(positions, found.placements, strict=True))

    def all_rows(rows: Array) -> list[list[float]]:
        matrix = np.zeros((len(texts), len(found.times)))
        matrix[list(positions)] = rows
        return [row.tolist() for row in matrix.round(4)]

    return AlignedSteps(
        video=video.name,
        video_id=video.id,
        document=document.name if document else None,
        document_id=document.id if document else None,
        steps=[_step(video, text, placements.get(position)) for position, text in enumerate(texts)],
        times=found.times.round(3).tolist(),
        attention=all_rows(found.attention),
        f2k=all_rows(found.f2k.T),
        k2f=found.k2f.round(7).tolist(),
    )


def _step(video: Video, text: str, placement: Placement | None) -> AlignedStep:
    if placement is None:
        return AlignedStep(text=text)
    start, end = placement.start_seconds, placement.end_seconds
    return AlignedStep(
        text=text,
        start=start,
        end=end,
        peak=placement.peak_seconds,
        confidence=placement.confidence,
        url=media_url(video.id, start, end) if video.content == "pixels" else None,
    )
