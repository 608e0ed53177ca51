"""The steps that a search finds, each with its place in the graph and the clips that show it."""

from collections.abc import Sequence

from pydantic import Field

from core.records import Record
from retrieval.links import media_url
from store.graph.store import GraphStore
from store.graph.surroundings import Neighbour
from store.vectors.store import Hit

NEIGHBOURS = CLIPS = 3


class StepClip(Record):
    video: str
    video_id: str
    start: float
    end: float
    url: str | None = Field(description="Plays the clip; null for a video without pixels.")


class StepResult(Record):
    step: str
    step_id: str
    task: str
    task_id: str
    score: float
    previous: tuple[Neighbour, ...] = Field(description="The steps that are likeliest to lead to it.")
    next: tuple[Neighbour, ...]
    requires: tuple[str, ...]
    clips: list[StepClip]


def step_results(graph: GraphStore, hits: Sequence[Hit]) -> list[StepResult]:
    """`hits` are points of the kind "step"."""
    scored = {hit.payload["id"]: hit for hit in hits}
    clips = graph.clips_by_step(scored)
    return [
        StepResult(
            step=scored[step].payload["text"],
            step_id=step,
            task=around.task,
            task_id=scored[step].payload["task"],
            score=round(scored[step].score, 4),
            previous=around.previous[:NEIGHBOURS],
            next=around.next[:NEIGHBOURS],
            requires=around.requires,
            clips=[
                StepClip(
                    video=clip.video,
                    video_id=clip.video_id,
                    start=clip.start,
                    end=clip.end,
                    url=media_url(clip.video_id, clip.start, clip.end) if clip.has_pixels else None,
                )
                for clip in clips[step][:CLIPS]
            ],
        )
        for step, around in graph.surroundings(scored).items()
    ]
