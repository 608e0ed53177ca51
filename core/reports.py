"""What was done in a run or a video, and what went wrong. The library keeps the reports of runs."""

from datetime import datetime
from typing import Literal

from pydantic import Field

from core.records import Record


class ReportedStep(Record):
    step: str
    step_id: str
    start: float
    end: float
    confidence: float


class ReportedMistake(Record):
    """`index` is its place among the steps done; for a missing step, the place where it was due."""

    kind: Literal["wrong_step", "out_of_order", "missing_step"]
    index: int
    step: str
    step_id: str
    reason: str
    time: float
    confidence: float


class Report(Record):
    id: str = Field(description="The run's id or the video's.")
    video: str | None = None
    created: datetime | None = Field(default=None, description="When the run began.")
    task: str | None = None
    task_id: str | None = None
    task_confidence: float = 0.0
    duration: float
    source: str = Field(description="Who found the steps: `tracker`, or the source of the video's segments.")
    steps: tuple[ReportedStep, ...] = ()
    mistakes: tuple[ReportedMistake, ...] = Field(default=(), description="The deviations, in hindsight.")
    warnings: tuple[ReportedMistake, ...] = Field(
        default=(), description="What a run warned of, and when. Those found at its end come last."
    )
    frames: int = 0
    dropped: int = 0
