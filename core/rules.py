"""People's word on what must come first."""

from dataclasses import replace

from core.errors import BadInputError, ConflictError, NotFoundError
from core.orders import step_numbers
from core.prerequisites import mine_ordering
from core.records import Corrections, Inference, Rule
from core.task import StepBook, Task


def with_rule(task: Task, corrections: Corrections, inference: Inference, rule: Rule) -> Corrections:
    """`rule` replaces an earlier word on the same pair. It may not contradict the other rules."""
    if rule.step == rule.needs:
        raise BadInputError("A step can't need itself.")
    standing = tuple(r for r in task.rules if (r.step, r.needs) != (rule.step, rule.needs))
    if broken := _overruled(task, (*standing, rule)) - _overruled(task, standing):
        pinned = "; ".join(_worded(task, r) for r in standing if r.holds or r in broken)
        raise ConflictError(f"That contradicts the rules already set: {pinned}. Unpin one of them first.")
    return corrections.model_copy(
        update={"rules": (*_others(corrections, inference, rule.step, rule.needs), rule)}
    )


def without_rule(
    task: Task, corrections: Corrections, inference: Inference, step: str, needs: str
) -> Corrections:
    others = _others(corrections, inference, step, needs)
    if len(others) == len(corrections.rules):
        raise NotFoundError(
            f'Nobody pinned or struck that "{task.steps[step]}" needs "{task.steps[needs]}". '
            "To lift a mined rule, strike it."
        )
    return corrections.model_copy(update={"rules": others})


def _others(corrections: Corrections, inference: Inference, step: str, needs: str) -> tuple[Rule, ...]:
    """The stored rules on other pairs. A rule keeps the ids it was made with, which may have been merged since."""
    now = StepBook(corrections, inference).follow_merges
    return tuple(rule for rule in corrections.rules if (now(rule.step), now(rule.needs)) != (step, needs))


def _overruled(task: Task, rules: tuple[Rule, ...]) -> set[Rule]:
    numbers = step_numbers(task)
    pinned = mine_ordering(replace(task, demonstrations=(), procedures=(), rules=rules)).pinned
    return {rule for rule in rules if pinned[numbers[rule.needs], numbers[rule.step]] != rule.holds}


def _worded(task: Task, rule: Rule) -> str:
    return (
        f'"{task.steps[rule.step]}" {"needs" if rule.holds else "does not need"} "{task.steps[rule.needs]}"'
    )
