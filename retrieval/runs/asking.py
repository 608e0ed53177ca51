"""Puts a question to a run, open or finished."""

from contextlib import suppress
from dataclasses import replace

from core.engines import Engine
from core.errors import NotFoundError
from core.reports import Report
from model.advisers import adviser_for
from model.models import Models
from model.tracker import Estimate
from retrieval.ask.answers import Answer, Citation
from retrieval.ask.chain import Inquiry
from retrieval.ask.order import OrderAnswers
from retrieval.ask.passages import Scope
from retrieval.context import graph_context
from retrieval.run_answers import answer_from_run
from retrieval.runs.engines import FRAME_SIDE
from retrieval.runs.frames import open_image
from retrieval.runs.run import Run, Situation
from retrieval.runs.updates import Update
from store.stores import Stores


def ask_run(
    stores: Stores, models: Models, run: Run | Report, inquiry: Inquiry, engine: Engine | None
) -> Answer | Inquiry:
    """The tracked path's answer or, to a question it can't answer, the inquiry with the run's task and frame."""
    situation = run.situation if isinstance(run, Run) else _at_the_end(stores, run)
    task = situation.routine.task if situation and situation.routine else None
    task = task or (run.task if isinstance(run, Run) else None)
    sight = situation.sight if situation else None
    # A run that its model does not follow at this moment is the tracker's, and so are its answers.
    engine = engine or (run.engine if isinstance(run, Run) and sight else Engine.GRAPH)
    answer = answer_from_run(
        situation,
        adviser_for(engine, models, sight),
        inquiry.question,
        lambda texts: models.sentence_encoder(stores.sentence_encoder).encode(texts),
    )
    if answer:
        citations = _citations(stores, task.id, answer.step) if task and answer.step else []
        return Answer(answer=answer.text, origin="run", citations=citations)
    scope = Scope(inquiry.scope.task_id or (task.id if task else None), inquiry.scope.video)
    frame = open_image(situation.image, FRAME_SIDE) if situation and situation.image else None
    return replace(inquiry, scope=scope, frame=frame)


def _citations(stores: Stores, task_id: str, step: str) -> list[Citation]:
    """None if the library has lost the step since the run began."""
    with suppress(NotFoundError):
        context = graph_context(stores, task_id, step)
        if context.step:
            return OrderAnswers(stores, context).citations(step)
    return []


def _at_the_end(stores: Stores, report: Report) -> Situation:
    update = Update(time=report.duration)
    if report.task_id is None:
        return Situation(update, Estimate(report.duration, None, 1.0, None, 1.0, {}, {}), ended=True)
    routine = stores.routine(report.task_id)
    began = {step.step_id: step.start for step in reversed(report.steps) if step.step_id in routine.numbers}
    missing = {mistake.step_id for mistake in report.mistakes if mistake.kind == "missing_step"}
    # A step that the report neither shows nor calls missing may or may not have been done.
    done = {step: 1.0 if step in began else 0.0 if step in missing else 0.5 for step in routine.ids}
    estimate = Estimate(report.duration, routine.task, report.task_confidence, None, 1.0, done, began)
    return Situation(update, estimate, routine, ended=True)
