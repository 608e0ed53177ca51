"""An answer and its citations."""

from typing import Literal

from pydantic import Field

from core.clock import clock
from core.records import Record
from retrieval.context import GraphContext
from retrieval.links import document_url, media_url
from store.graph.store import Clip, InstructionEntry


class Citation(Record):
    """A stretch of a video, or a part of a document. `[1]` in the answer is the first citation."""

    kind: Literal["segment", "moment", "speech", "instruction", "ingredient", "tool"]
    text: str | None = None
    task: str | None = None
    step: str | None = None
    video: str | None = None
    video_id: str | None = None
    start: float | None = None
    end: float | None = None
    document: str | None = None
    document_id: str | None = None
    instruction: int | None = Field(default=None, description="Its index among the document's steps, from 0.")
    page: int | None = None
    url: str | None = Field(default=None, description="Plays the stretch, or returns the document.")

    @property
    def place(self) -> str:
        if self.video is not None:
            return f"{self.video} at {clock(self.start or 0)}"
        return f"{self.document}, page {self.page}" if self.page else str(self.document)


class ContextView(Record):
    """What the graph says around the step in question. Paths are step names in order, likeliest first."""

    task: str
    step: str | None
    videos: int = Field(description="How many videos the graph was mined from.")
    paths_to: list[list[str]]
    paths_from: list[list[str]]


class Answer(Record):
    answer: str
    answered: bool = Field(default=True, description="False when the library holds no evidence.")
    origin: Literal["graph", "evidence", "model", "run", "none"] = Field(
        description="Whose words these are: the graph's, a quotation, a model's (checked), or the run's."
    )
    citations: list[Citation] = Field(default_factory=list)
    context: ContextView | None = None


NO_EVIDENCE = Answer(answer="The library has nothing that answers this.", answered=False, origin="none")


def cite_clip(clip: Clip, task: str, step: str) -> Citation:
    return Citation(
        kind="segment",
        text=step,
        task=task,
        step=step,
        video=clip.video,
        video_id=clip.video_id,
        start=clip.start,
        end=clip.end,
        url=media_url(clip.video_id, clip.start, clip.end) if clip.has_pixels else None,
    )


def cite_instruction(instruction: InstructionEntry, task: str, step: str) -> Citation:
    return Citation(
        kind="instruction",
        text=instruction.text,
        task=task,
        step=step,
        document=instruction.document,
        document_id=instruction.document_id,
        instruction=instruction.position,
        page=instruction.page,
        url=document_url(instruction.document_id),
    )


def context_view(context: GraphContext) -> ContextView:
    names = context.names

    def named(paths: tuple[tuple[str, ...], ...]) -> list[list[str]]:
        return [[names[step] for step in path] for path in paths if names.keys() >= set(path)]

    return ContextView(
        task=context.graph.name,
        step=names.get(context.step or ""),
        videos=context.graph.videos,
        paths_to=named(context.paths_to),
        paths_from=named(context.paths_from),
    )
