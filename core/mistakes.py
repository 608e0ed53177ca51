"""Mistakes in a sequence of steps."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from core.routine import Routine

Kind = Literal["wrong_step", "out_of_order", "missing_step"]


@dataclass(frozen=True)
class Mistake:
    """`index` is the place of `step` in the sequence or, for a missing step, the place where it was due.

    `other` is the second step involved, if any. `confidence` is that of the rule that was broken.
    """

    kind: Kind
    index: int
    step: str
    reason: str
    confidence: float = 1.0
    other: str | None = None


def find_mistakes(routine: Routine, steps: Sequence[str], finished: bool = False) -> list[Mistake]:
    names = routine.task.steps
    mistakes = []
    for rule in routine.graph.prerequisites:
        if rule.step in steps and rule.needs not in steps[: steps.index(rule.step)]:
            reason = f"“{names[rule.needs]}” comes before “{names[rule.step]}”: {rule.support} of {rule.total} videos."
            index, confidence = steps.index(rule.step), (rule.support + 1) / (rule.total + 2)
            if rule.needs in steps:
                mistakes.append(Mistake("out_of_order", index, rule.step, reason, confidence, rule.needs))
            else:
                mistakes.append(Mistake("missing_step", index, rule.needs, reason, confidence, rule.step))
    if finished:
        known = {*steps, *(mistake.step for mistake in mistakes)}
        for step in routine.graph.steps:
            if step.id not in known and not step.optional:
                mistakes.append(Mistake("missing_step", len(steps), step.id, f"“{step.name}” was not done."))
    return sorted(mistakes, key=lambda mistake: mistake.index)
