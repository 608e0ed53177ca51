"""Reports and recognition for the library's videos, whole or in part."""

from collections import Counter, deque
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from core.errors import BadInputError, ConflictError
from core.mistakes import Mistake
from core.prediction import predict
from core.records import Frames, Record, Video
from core.reports import Report, ReportedStep
from core.routine import Routine
from core.task import Demonstration, Span, Task
from model.hindsight import Review, review, track
from model.watch import SURE_OF_TASK, final_mistakes
from retrieval.runs.learning import Learner
from retrieval.runs.updates import NextStep, next_steps, reported
from store.stores import Stores


class Recognition(Record):
    """`step` is the one that fills most of the clip; `next` and `plan` are what would follow its end."""

    video: str
    task: str | None = None
    task_id: str | None = None
    task_confidence: float = 0.0
    step: str | None = None
    steps: tuple[ReportedStep, ...] = ()
    next: tuple[NextStep, ...] = ()
    plan: tuple[str, ...] = ()


def recognise(
    stores: Stores, learner: Learner, video: Video, start: float, end: float | None, task_id: str | None
) -> Recognition:
    """From the frames between `start` and `end` alone, whatever the video is filed under."""
    whole = _frames(stores, video)
    first, last = np.searchsorted(whole.times, [start, np.inf if end is None else end])
    if first >= last:
        raise BadInputError(f"There is no frame in that stretch of the video's {video.duration_seconds:g} s.")
    found = _review(learner, Frames(whole.times[first:last], whole.vectors[first:last]), task_id)
    if found is None:
        return Recognition(video=video.name)
    routine, confidence, seen = found
    task, prediction = routine.task, predict(routine, seen.steps)
    seconds: Counter[str] = Counter()
    for span in seen.spans:
        seconds[span.step] += round(1000 * (span.end_seconds - span.start_seconds))
    return Recognition(
        video=video.name,
        task=task.name,
        task_id=task.id,
        task_confidence=round(confidence, 3),
        step=next((task.steps[step] for step, _ in seconds.most_common(1)), None),
        steps=_steps(task, seen.spans, 0.0),
        next=next_steps(task, prediction, confidence * (seen.spans[-1].confidence if seen.spans else 1)),
        plan=tuple(task.steps[step] for step in prediction.plan),
    )


def video_report(stores: Stores, learner: Learner, video: Video) -> Report:
    """From the video's own segments or, where it has none, from its frames."""
    blank = Report(id=video.id, video=video.name, duration=video.duration_seconds, source="tracker")
    if video.task_id:
        task = stores.routine(video.task_id).task
        own = next((shown for shown in task.demonstrations if shown.video_id == video.id), None)
        if own and own.spans:
            blank = blank.model_copy(update={"source": own.spans[0].source})
            return report_of(blank, task, 1.0, own.spans, _judged_by_the_rest(task, own))
    frames = _frames(stores, video)
    found = _review(learner, frames, video.task_id)
    if found is None:
        return blank
    routine, confidence, seen = found
    mistakes = seen.mistakes(routine) if confidence >= SURE_OF_TASK else []
    return report_of(blank, routine.task, confidence, seen.spans, mistakes)


def report_of(
    blank: Report,
    task: Task,
    confidence: float,
    spans: Sequence[Span],
    mistakes: Sequence[Mistake],
    origin: float = 0.0,
) -> Report:
    """`blank`, filled in. `origin` is added to every time."""
    times = [*(span.start_seconds for span in spans), spans[-1].end_seconds if spans else blank.duration]
    return blank.model_copy(
        update={
            "task": task.name,
            "task_id": task.id,
            "task_confidence": round(confidence, 3),
            "steps": _steps(task, spans, origin),
            "mistakes": tuple(reported(task, mistake, origin + times[mistake.index]) for mistake in mistakes),
        }
    )


def _judged_by_the_rest(task: Task, own: Demonstration) -> list[Mistake]:
    """A video can't vouch for its own order, so it is left out of what it is judged against."""
    others = tuple(video for video in task.demonstrations if video is not own)
    shown = {step for video in others for step in video.steps}
    shown |= {step for procedure in task.procedures for step in procedure.steps}
    if shown.isdisjoint(own.steps):
        return []
    rest = replace(
        task,
        steps={step: name for step, name in task.steps.items() if step in shown},
        demonstrations=others,
        rules=tuple(rule for rule in task.rules if {rule.step, rule.needs} <= shown),
    )
    alone = 'No other video or document of "{}" has "{}".'
    return [
        m if m.step in shown else replace(m, reason=alone.format(task.name, task.steps[m.step]))
        for m in final_mistakes(Routine(rest), own.steps)
    ]


def _frames(stores: Stores, video: Video) -> Frames:
    frames = stores.library.frames(video.id)
    if frames is None:
        raise ConflictError(
            f"The library has no frames of {video.name!r}: ingest its video or features file."
        )
    return frames


def _review(learner: Learner, frames: Frames, task_id: str | None) -> tuple[Routine, float, Review] | None:
    knowledge = learner.current(task_id)
    confidence = 1.0
    if task_id is None:
        last = deque(track(knowledge.repertoire, frames), maxlen=1)[0]
        if last.task is None:
            return None
        task_id, confidence = last.task.id, last.task_confidence
    return knowledge.routines[task_id], confidence, review(knowledge.repertoire, frames, task_id)


def _steps(task: Task, spans: Sequence[Span], origin: float) -> tuple[ReportedStep, ...]:
    return tuple(
        ReportedStep(
            step=task.steps[span.step],
            step_id=span.step,
            start=round(origin + span.start_seconds, 3),
            end=round(origin + span.end_seconds, 3),
            confidence=round(span.confidence, 3),
        )
        for span in spans
    )
