"""What the library holds, as callers see it: videos, documents and each task's graph."""

from pydantic import Field

from core.errors import NotFoundError
from core.graph import Step
from core.records import Document, Record, Source, Video
from retrieval.links import media_url
from store.graph.store import InstructionEntry, VideoEntry
from store.step_names import known_steps
from store.stores import Stores


class SegmentView(Record):
    step: str
    step_id: str
    start: float
    end: float
    source: Source
    confidence: float


class SpeechView(Record):
    start: float
    end: float
    text: str


class VideoDetail(VideoEntry):
    url: str | None = Field(description="The video file; null without pixels.")
    segments: list[SegmentView]
    speech: list[SpeechView]


class InstructionView(Record):
    text: str
    section: str | None
    method: str | None = Field(description="Instructions with different methods are alternatives.")
    page: int | None


class DocumentView(Record):
    id: str
    name: str
    title: str
    task: str
    task_id: str
    approved: bool
    source: str | None
    steps: list[InstructionView]
    ingredients: list[str]
    tools: list[str]


class NextView(Record, serialize_by_alias=True):
    source: str = Field(serialization_alias="from")
    to: str
    from_id: str
    to_id: str
    count: int = Field(description="How often videos show it; 0 when only documents say so.")
    probability: float


class RequiresView(Record):
    step: str
    needs: str
    step_id: str
    needs_id: str
    support: int = Field(description="Videos in which `needs` comes first, of the `total` that show both.")
    total: int
    origin: str
    tentative: bool = Field(description="It rests on so few videos that breaking it alone is no mistake.")


class GraphView(Record):
    task: str
    task_id: str
    videos: int = Field(description="Videos that show at least one step.")
    steps: list[Step]
    next: list[NextView]
    requires: list[RequiresView]


class ClipView(Record):
    video: str
    video_id: str
    start: float
    end: float
    source: Source
    confidence: float
    url: str | None = Field(description="Plays the clip; null for a video without pixels.")


class StepDetail(Record):
    id: str
    name: str
    clips: list[ClipView] = Field(description="Those that can be played first, then the surest.")
    total: int = Field(description="How many clips there are.")
    instructions: list[InstructionEntry] = Field(description="Those of an approved document first.")


def step_detail(stores: Stores, task: str, step: str, limit: int, offset: int) -> StepDetail:
    found = stores.routine(stores.find_task(task).id).task
    [step_id] = known_steps(stores.library, found, [step])
    clips = stores.graph.clips_of_steps([step_id])
    fields = ClipView.model_fields.keys() - {"url"}
    return StepDetail(
        id=step_id,
        name=found.steps[step_id],
        clips=[
            ClipView(
                **clip.model_dump(include=fields),
                url=media_url(clip.video_id, clip.start, clip.end) if clip.has_pixels else None,
            )
            for clip in clips[offset : offset + limit]
        ],
        total=len(clips),
        instructions=[entry for entry in stores.graph.instructions(found.id) if entry.step_id == step_id],
    )


def video_detail(stores: Stores, video: Video) -> VideoDetail:
    entry = stores.graph.videos_by_id([video.id]).get(video.id)
    if entry is None:
        raise NotFoundError(f"{video.name!r} is not in the library.")
    graph = stores.graph.task_graph(entry.task_id) if entry.task_id else None
    names = {step.id: step.name for step in graph.steps} if graph else {}
    fields = {"step_id", "start", "end", "source", "confidence"}
    return VideoDetail(
        **dict(entry),
        url=media_url(video.id) if video.content == "pixels" else None,
        segments=[
            SegmentView(step=names[clip.step_id], **clip.model_dump(include=fields))
            for clip in stores.graph.clips_of_videos([video.id])
            if clip.step_id in names
        ],
        speech=[SpeechView(start=u.start_seconds, end=u.end_seconds, text=u.text) for u in video.speech],
    )


def document_view(document: Document) -> DocumentView:
    return DocumentView(
        **document.model_dump(
            include={"id", "name", "title", "task", "approved", "source", "ingredients", "tools"}
        ),
        task_id=document.task_id,
        steps=[InstructionView(**i.model_dump(exclude={"title"})) for i in document.instructions],
    )


def graph_view(stores: Stores, task: str) -> GraphView:
    graph = stores.graph.task_graph(stores.find_task(task).id)
    if graph is None:
        raise NotFoundError(f"There is no task {task!r}.")
    names = {step.id: step.name for step in graph.steps}
    position = {step: index for index, step in enumerate(names)}
    transitions = (t for t in graph.transitions if {t.source, t.target} <= names.keys())
    prerequisites = (p for p in graph.prerequisites if {p.step, p.needs} <= names.keys())
    return GraphView(
        task=graph.name,
        task_id=graph.id,
        videos=graph.videos,
        steps=list(graph.steps),
        next=[
            NextView(
                source=names[t.source],
                to=names[t.target],
                from_id=t.source,
                to_id=t.target,
                count=t.count,
                probability=t.probability,
            )
            for t in sorted(
                transitions, key=lambda t: (position[t.source], -t.probability, position[t.target])
            )
        ],
        requires=[
            RequiresView(
                step=names[p.step],
                needs=names[p.needs],
                step_id=p.step,
                needs_id=p.needs,
                support=p.support,
                total=p.total,
                origin=p.origin,
                tentative=p.tentative,
            )
            for p in sorted(prerequisites, key=lambda p: (position[p.step], position[p.needs]))
        ],
    )
