"""Mistakes in a sequence of steps: a wrong step, a step out of order, a missing step."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from core import reasons
from core.orders import RULE_WEIGHT, Flags, Integers, order_log_odds
from core.routine import Routine
from core.wrong_steps import Placed, other_method_steps, substitutions

Kind = Literal["wrong_step", "out_of_order", "missing_step"]

# A step that this many others overtook is itself out of place. One swap is one mistake.
OVERTAKERS = 2
# Tentative rules may be coincidence. Breaking them is a mistake only when their strengths add up to this.
TENTATIVE_STRENGTH = 6.0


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
    """In order of place. Until the run is `finished`, a step is missing only once another has needed it."""
    ids = routine.ids
    mistakes = [
        Mistake("wrong_step", index, step, reasons.foreign(routine, step))
        for index, step in enumerate(steps)
        if step not in routine.numbers
    ]
    placed = {index: routine.numbers[step] for index, step in enumerate(steps) if step in routine.numbers}
    for index, taken in other_method_steps(routine, placed).items():
        reason = reasons.other_method(routine, placed.pop(index), taken)
        mistakes.append(Mistake("wrong_step", index, steps[index], *reason, ids[taken]))

    times = routine.tally(placed.values())
    due = routine.expectations.due(times > 0)
    missing = due > times
    if not finished:
        missing &= (times == 0) & routine.ordering.settled[:, times > 0].any(axis=1)
    replaced = substitutions(routine, placed, due, missing)
    for index, instead_of in replaced.items():
        reason = reasons.substituted(routine, placed.pop(index), instead_of)
        mistakes.append(Mistake("wrong_step", index, steps[index], *reason, ids[instead_of]))

    firsts = _first_places(placed)
    mistakes += _out_of_order(routine, firsts)
    mistakes += _missing(routine, firsts, missing, due, len(steps))
    return sorted(mistakes, key=lambda mistake: mistake.index)


def usual_order(routine: Routine, steps: Sequence[str]) -> bool:
    """Whether the order is likelier to come from the task's videos and documents than from a shuffle.

    Habits count here as well as rules, so an unusual order may hold no mistake. Naive Bayes over pairs of steps.
    """
    return usual_order_chance(routine, steps) >= 0.5


def usual_order_chance(routine: Routine, steps: Sequence[str]) -> float:
    known = routine.known(steps)
    begun = order_log_odds(routine.log_precedence, known)
    return (1 + math.tanh((begun + order_log_odds(routine.log_precedence_from_end, known[::-1])) / 2)) / 2


def _first_places(placed: Placed) -> dict[int, int]:
    """Step to place, in order of place. Rules are about when a step is begun, so a repeat breaks none."""
    firsts: dict[int, int] = {}
    for index, step in placed.items():
        firsts.setdefault(step, index)
    return firsts


def _out_of_order(routine: Routine, firsts: dict[int, int]) -> Iterator[Mistake]:
    steps = np.array(list(firsts), np.int64)
    # broken[i, j]: the i-th step was begun before the j-th, which it needs.
    broken = np.triu(routine.ordering.before[np.ix_(steps, steps)].T, 1)
    strengths = routine.ordering.strength[np.ix_(steps, steps)].T[broken]
    if strengths.sum() < TENTATIVE_STRENGTH and not (strengths >= RULE_WEIGHT).any():
        return
    for row, (step, index) in enumerate(firsts.items()):
        if broken[row].any():
            other = _plainest(routine, step, steps[broken[row]])
            reason = reasons.too_early(routine, step, other)
        elif broken[:, row].sum() >= OVERTAKERS:
            other = _plainest(routine, step, steps[broken[:, row]])
            reason = reasons.too_late(routine, step, other)
        else:
            continue
        yield Mistake("out_of_order", index, routine.ids[step], *reason, routine.ids[other])


def _missing(
    routine: Routine, firsts: dict[int, int], missing: Flags, due: Integers, end: int
) -> Iterator[Mistake]:
    before = routine.ordering.before
    for step in sorted(np.flatnonzero(missing).tolist(), key=lambda step: before[:, step].sum()):
        needed_by = None if step in firsts else next((later for later in firsts if before[step, later]), None)
        reason = reasons.missing(
            routine, step, int(due[step]) if step in firsts else 1, list(firsts), needed_by
        )
        if needed_by is None:
            yield Mistake("missing_step", end, routine.ids[step], *reason)
        else:
            yield Mistake(
                "missing_step", firsts[needed_by], routine.ids[step], *reason, routine.ids[needed_by]
            )


def _plainest(routine: Routine, step: int, others: Integers) -> int:
    """Of the steps that `step` is misordered with, the one whose rule is firmest, and then the most direct."""
    before = routine.ordering.before

    def rank(other: int) -> tuple[float, int]:
        first, then = (step, other) if before[step, other] else (other, step)
        return -reasons.rule(routine, first, then).confidence, int((before[first] & before[:, then]).sum())

    return min((int(other) for other in others), key=rank)
