"""Cuts a library's video down to its steps."""

import math
from collections.abc import Sequence
from typing import Literal

from pydantic import Field

from core.cuts import Cut, shorten_steps, total_seconds, without_overlap
from core.errors import BadInputError, ConflictError, NotFoundError
from core.records import Document, Record, Source, Video
from model.materials import Materials
from model.models import Models
from model.summarizer.reading import video_moments
from model.summarizer.saved import read_summarizer
from model.summarizer.summary import trained_cuts, untrained_cuts
from retrieval.links import media_url
from retrieval.search import search
from store.stores import Stores

LEAST_SECONDS = 0.1
# Pictures alone don't tell an untrained summariser what matters, so with no budget it gives a sample.
SAMPLE_SHARE, SAMPLE_SECONDS = 0.25, 25.0
# The search score below which the nearest video is not about the query.
LEAST_RELEVANCE = 0.3

Method = Literal["steps", "untrained", "trained"]


class SummarySegment(Record):
    start: float
    end: float
    step: str = Field(description="With no `step_id`: what is said in the segment, or `Part N`.")
    step_id: str | None
    instruction: str | None = Field(description="What the task's document says of the step.")
    speech: str | None = Field(description="What is said in the segment.")
    url: str | None = Field(description="Plays the segment; null for a video without pixels.")


class Summary(Record):
    video: str
    video_id: str
    title: str
    task: str | None
    duration: float = Field(description="The length of the video.")
    summary_duration: float = Field(description="The length of the segments together.")
    method: Method = Field(description="What chose the segments: steps that people marked, or a summariser.")
    segments: list[SummarySegment] = Field(description="In time order, never overlapping.")


def video_for_query(stores: Stores, models: Models, query: str) -> Video:
    results = search(stores, models, query, limit=1).results
    if not results or results[0].score < LEAST_RELEVANCE:
        raise NotFoundError(f"No video is about {query!r}. `stepsight search` lists the nearest.")
    return stores.find_video(results[0].video_id)


def summarize(stores: Stores, models: Models, video: Video, budget: float | None = None) -> Summary:
    """`budget` is the most that the summary may last, as a share of the video."""
    steps, source = _known_steps(stores, video)
    if not video.duration_seconds or not (steps or video.speech or stores.library.has_frames(video.id)):
        raise ConflictError(
            f"{video.name!r} has no timed steps, speech or frames. Ingest its file or captions."
        )
    allowed = math.inf if budget is None else budget * video.duration_seconds
    if allowed < LEAST_SECONDS:
        raise BadInputError(f"A budget of {budget:g} leaves less than {LEAST_SECONDS} s of {video.name!r}.")
    documents = _documents(stores, video)
    method: Method
    if steps and source != "aligner":
        method, cuts = "steps", shorten_steps(steps, allowed)
    else:
        method, cuts = _estimate(stores, models, video, documents, steps, allowed)
    instructions = _instructions(stores, video, documents)
    return Summary(
        video=video.name,
        video_id=video.id,
        title=video.title or video.task or video.name,
        task=video.task,
        duration=video.duration_seconds,
        summary_duration=round(total_seconds(cuts), 3),
        method=method,
        segments=[_segment(video, cut, instructions.get(cut.step_id or "")) for cut in cuts],
    )


def _estimate(
    stores: Stores,
    models: Models,
    video: Video,
    documents: Sequence[Document],
    inferred: Sequence[Cut],
    allowed: float,
) -> tuple[Method, list[Cut]]:
    moments = video_moments(Materials(stores, models), video, documents)
    saved = read_summarizer(stores.library.summarizer)
    if saved and saved.is_used_for(moments.kind):
        from model.summarizer.trained import load_summarizer

        importance = load_summarizer(saved.header.design, saved.weights).importance(moments)
        return "trained", trained_cuts(moments, importance, allowed, inferred)
    if math.isinf(allowed) and not (inferred or moments.narrated):
        allowed = max(SAMPLE_SHARE * video.duration_seconds, SAMPLE_SECONDS)
    return "untrained", untrained_cuts(moments, allowed, inferred)


def _known_steps(stores: Stores, video: Video) -> tuple[list[Cut], Source | None]:
    if video.task_id is None:
        steps = [Cut(s.start_seconds, s.end_seconds, s.step) for s in video.segments]
        return without_overlap(steps, video.duration_seconds), None
    task = stores.routine(video.task_id).task
    spans = [span for shown in task.demonstrations if shown.video_id == video.id for span in shown.spans]
    steps = [Cut(s.start_seconds, s.end_seconds, task.steps[s.step], s.step) for s in spans]
    return without_overlap(steps, video.duration_seconds), spans[0].source if spans else None


def _documents(stores: Stores, video: Video) -> list[Document]:
    ids = stores.graph.ids("Document", video.task_id) if video.task_id else []
    return [document for document in map(stores.library.documents.get, sorted(ids)) if document]


def _instructions(stores: Stores, video: Video, documents: Sequence[Document]) -> dict[str, str]:
    """By step id. An approved document has the last word."""
    if not (documents and video.task_id):
        return {}
    procedures = {p.document_id: p.steps for p in stores.routine(video.task_id).task.procedures}
    return {
        step: instruction.text
        for document in sorted(documents, key=lambda document: document.approved)
        for step, instruction in zip(procedures.get(document.id, ()), document.instructions, strict=False)
    }


def _segment(video: Video, cut: Cut, instruction: str | None) -> SummarySegment:
    near = (
        u for u in video.speech if u.start_seconds < cut.end_seconds and u.end_seconds > cut.start_seconds
    )
    heard = ((u.text, Cut(u.start_seconds, u.end_seconds)) for u in near)
    said = [text for text, span in heard if cut.overlap(span) > min(cut.seconds, span.seconds) / 2]
    return SummarySegment(
        start=cut.start_seconds,
        end=cut.end_seconds,
        step=cut.step or "",
        step_id=cut.step_id,
        instruction=None if instruction == cut.step else instruction,
        speech=" ".join(said) or None,
        url=media_url(video.id, cut.start_seconds, cut.end_seconds) if video.content == "pixels" else None,
    )
