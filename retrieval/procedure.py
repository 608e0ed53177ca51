"""Predict and check, on steps given by name."""

from collections.abc import Sequence

from pydantic import Field

from core.errors import ConflictError
from core.mistakes import Kind, Mistake
from core.records import Record
from core.routine import Routine
from model.advisers import Adviser
from retrieval.step_lists import MAX_HINTS, Reading, read_steps
from store.step_names import known_steps, suggestion
from store.stores import Stores

# Less likely steps are left out of `next`: a task can have hundreds.
MIN_PROBABILITY = 0.001


class AboutTask(Record):
    task: str
    task_id: str
    task_probability: float = Field(description="Below 1 when the steps fit other tasks too.")


class NextStep(Record):
    step: str
    step_id: str
    probability: float


class PredictionView(AboutTask):
    next: list[NextStep] = Field(description="Likeliest first; empty when the task is finished.")
    end_probability: float = Field(description="That no step follows.")
    plan: list[str]
    plan_ids: list[str]
    finished: bool


class MistakeView(Record):
    kind: Kind
    index: int = Field(
        description="The step's place, from 0; for a missing step, the place where it was due."
    )
    step: str
    step_id: str | None = Field(description="Null for a step that the task does not have.")
    other: str | None = Field(description="The second step involved, if any.")
    reason: str
    confidence: float


class CheckView(AboutTask):
    mistakes: list[MistakeView]
    usual_order: bool = Field(
        description="Whether the order is more like the recorded ones than like a shuffle."
    )


def predict_steps(
    stores: Stores, adviser: Adviser, history: Sequence[str], task: str | None, horizon: int
) -> PredictionView:
    reading = _read(stores, history, task)
    routine, names = reading.routine, reading.routine.task.steps
    prediction = adviser.predict(routine, known_steps(stores.library, routine.task, history), horizon)
    return PredictionView(
        **dict(_about(reading)),
        next=[
            NextStep(step=names[step], step_id=step, probability=probability)
            for step, probability in prediction.next
            if probability >= min(MIN_PROBABILITY, prediction.next[0][1]) and not prediction.finished
        ],
        end_probability=prediction.end_probability,
        plan=[names[step] for step in prediction.plan],
        plan_ids=list(prediction.plan),
        finished=prediction.finished,
    )


def check_steps(
    stores: Stores, adviser: Adviser, steps: Sequence[str], task: str | None, finished: bool
) -> CheckView:
    reading = _read(stores, steps, task)
    mistakes, usual_order = adviser.check(reading.routine, reading.steps, finished)
    return CheckView(
        **dict(_about(reading)),
        mistakes=[_view(reading.routine, m, hint=count < MAX_HINTS) for count, m in enumerate(mistakes)],
        usual_order=usual_order,
    )


def _view(routine: Routine, mistake: Mistake, hint: bool) -> MistakeView:
    names = routine.task.steps
    known = mistake.step in names
    close = suggestion(mistake.step, names.values()) if hint and not known else ""
    return MistakeView(
        kind=mistake.kind,
        index=mistake.index,
        step=names.get(mistake.step, mistake.step),
        step_id=mistake.step if known else None,
        other=names.get(mistake.other or ""),
        reason=f"{mistake.reason} {close}".strip(),
        confidence=mistake.confidence,
    )


def _read(stores: Stores, names: Sequence[str], task: str | None) -> Reading:
    reading = read_steps(stores, names, task)
    if not reading.routine.ids:
        raise ConflictError(
            f'"{reading.routine.task.name}" has no steps yet. Ingest a document or a steps.csv for it.'
        )
    return reading


def _about(reading: Reading) -> AboutTask:
    task = reading.routine.task
    return AboutTask(task=task.name, task_id=task.id, task_probability=reading.task_probability)
