"""What comes next, what went wrong, and people's rules on what must come first."""

from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import Field

from core.engines import ENGINE_HELP, Engine
from core.limits import History
from core.records import Corrections, Inference, Rule
from core.rules import with_rule, without_rule
from core.task import Task
from model.advisers import adviser_for
from retrieval.procedure import CheckView, PredictionView, check_steps, predict_steps
from retrieval.rules import RulesView, rules_view
from services.api.dependencies import App, Body, Reference, Words
from services.application import Application
from store.step_names import known_steps

router = APIRouter(prefix="/v1", tags=["Steps"])

Steps = Annotated[History, Field(description="Names or ids, in the order they were done.")]
TaskName = Annotated[Words | None, Field(description="A name or an id. Left out, the steps tell the task.")]


class PredictRequest(Body):
    history: Steps = Field(default_factory=list)
    task: TaskName = None
    horizon: int = Field(default=5, ge=0, le=100, description="The most steps to plan.")
    engine: Engine = Field(default=Engine.GRAPH, description=ENGINE_HELP)


class CheckRequest(Body):
    steps: Steps
    task: TaskName = None
    finished: bool = Field(default=False, description="The run is over, so steps still due are missing.")
    engine: Engine = Field(default=Engine.GRAPH, description=ENGINE_HELP)


class RuleRequest(Body):
    step: Words
    needs: Words = Field(description="The step that must come first.")
    holds: bool = Field(default=True, description="True pins the rule, false strikes it.")


@router.post("/predict")
def predict(app: App, request: PredictRequest) -> PredictionView:
    """The next step with its probability, and a plan that breaks no prerequisite."""
    adviser = adviser_for(request.engine, app.models)
    return predict_steps(app.stores, adviser, request.history, request.task, request.horizon)


@router.post("/check")
def check(app: App, request: CheckRequest) -> CheckView:
    """Wrong, misordered and missing steps, each with its place and a reason."""
    adviser = adviser_for(request.engine, app.models)
    return check_steps(app.stores, adviser, request.steps, request.task, request.finished)


@router.get("/tasks/{task}/rules")
def list_rules(app: App, task: Reference) -> RulesView:
    """The pinned and struck rules. The task's graph has every rule in force."""
    return rules_view(app.stores, task)


@router.post("/tasks/{task}/rules")
def set_rule(app: App, task: Reference, request: RuleRequest) -> RulesView:
    """Pins or strikes a rule. It outranks videos and documents, and survives ingesting them again."""
    return _edit(app, task, request.step, request.needs, request.holds)


@router.delete("/tasks/{task}/rules")
def unpin_rule(
    app: App, task: Reference, step: Annotated[Words, Query()], needs: Annotated[Words, Query()]
) -> RulesView:
    """Takes back a pin or a strike, so that videos and documents decide again."""
    return _edit(app, task, step, needs, None)


def _edit(app: Application, reference: str, step: str, needs: str, holds: bool | None) -> RulesView:
    def edit(task: Task, corrections: Corrections) -> Corrections:
        step_id, needs_id = known_steps(app.stores.library, task, [step, needs])
        inference = app.stores.library.inferences.get(task.id) or Inference(task_id=task.id)
        if holds is None:
            return without_rule(task, corrections, inference, step_id, needs_id)
        return with_rule(task, corrections, inference, Rule(step=step_id, needs=needs_id, holds=holds))

    return rules_view(app.stores, app.editor.correct(reference, edit))
