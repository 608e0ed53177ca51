"""The rules that people set on a task, as callers see them."""

from pydantic import Field

from core.records import Record
from store.stores import Stores


class RuleView(Record):
    step: str
    needs: str
    step_id: str
    needs_id: str
    holds: bool = Field(description="True for a pinned rule, false for a struck one.")


class RulesView(Record):
    task: str
    task_id: str
    rules: list[RuleView]


def rules_view(stores: Stores, reference: str) -> RulesView:
    task = stores.routine(stores.find_task(reference).id).task
    names = task.steps
    rules = [
        RuleView(step=names[r.step], needs=names[r.needs], step_id=r.step, needs_id=r.needs, holds=r.holds)
        for r in task.rules
    ]
    return RulesView(task=task.name, task_id=task.id, rules=rules)
