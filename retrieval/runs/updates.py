"""What a run says after each frame."""

from pydantic import Field

from core.mistakes import Mistake
from core.prediction import Prediction
from core.records import Record
from core.reports import ReportedMistake
from core.task import Task
from model.tracker import Estimate
from model.watch import Advice

NEXT_STEPS = 3
MIN_PROBABILITY = 0.01


class NextStep(Record):
    step: str
    probability: float


class Update(Record):
    time: float = Field(description="Of the newest frame that was tracked.")
    task: str | None = Field(default=None, description="Null for an unknown task.")
    step: str | None = Field(default=None, description="Null for no step.")
    confidence: float = Field(default=0.0, description="That `task` and `step` are both right.")
    next: tuple[NextStep, ...] = ()
    mistakes: tuple[ReportedMistake, ...] = Field(default=(), description="New warnings; each is sent once.")
    task_confidence: float = 0.0
    task_id: str | None = None
    step_id: str | None = None
    done: tuple[str, ...] = Field(default=(), description="The steps so far, ending with the current one.")
    plan: tuple[str, ...] = ()
    dropped: int = Field(default=0, description="Frames passed over so far, to stay current.")


def update_of(estimate: Estimate, advice: Advice, time: float, dropped: int) -> Update:
    task, prediction = estimate.task, advice.prediction
    confidence, task_confidence = round(estimate.confidence, 3), round(estimate.task_confidence, 3)
    if task is None or prediction is None:
        return Update(time=time, confidence=confidence, dropped=dropped)
    return Update(
        time=time,
        task=task.name,
        step=task.steps.get(estimate.step or ""),
        confidence=confidence,
        next=next_steps(task, prediction, estimate.confidence),
        mistakes=tuple(reported(task, mistake, time) for mistake in advice.warnings),
        task_confidence=task_confidence,
        task_id=task.id,
        step_id=estimate.step,
        done=tuple(task.steps[step] for step in estimate.path),
        plan=tuple(task.steps[step] for step in prediction.plan),
        dropped=dropped,
    )


def next_steps(task: Task, prediction: Prediction, confidence: float) -> tuple[NextStep, ...]:
    """`confidence` is that of the step from which the prediction starts."""
    ranked = () if prediction.finished else prediction.next[:NEXT_STEPS]
    likeliest = [(step, p) for step, p in ranked if p >= min(MIN_PROBABILITY, ranked[0][1])]
    return tuple(
        NextStep(step=task.steps[step], probability=round(p * confidence, 3)) for step, p in likeliest
    )


def reported(task: Task, mistake: Mistake, time: float) -> ReportedMistake:
    return ReportedMistake(
        kind=mistake.kind,
        index=mistake.index,
        step=task.steps[mistake.step],
        step_id=mistake.step,
        reason=mistake.reason,
        time=round(time, 3),
        confidence=round(mistake.confidence, 3),
    )
