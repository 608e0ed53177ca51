"""The next step and the plan, from the steps done so far; and the task, when that is not given."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from core.orders import Flags, Floats, Integers
from core.routine import Routine

# Once no step is due, a run counts as finished when the chance that it goes on falls below this.
GOES_ON = 0.1
# The chance that a person keeps to a pinned or approved rule against the videos' habit.
OBEDIENCE = 0.95
# A step that is not due is planned only if it has this chance at its place.
PLAUSIBLE = 0.05
FUTURES = 48
# Older steps than these count only as done, so a long run costs no more than a short one.
RECENT_STEPS = 200


@dataclass(frozen=True)
class Prediction:
    """`next` holds (step id, probability), likeliest first. With `end_probability` they sum to 1."""

    next: tuple[tuple[str, float], ...]
    end_probability: float
    plan: tuple[str, ...]
    finished: bool


def predict(routine: Routine, history: Sequence[str], horizon: int = 5) -> Prediction:
    """Steps in `history` that are not the task's are passed over."""
    if not routine.orders:
        return Prediction((), 1.0, (), finished=False)
    done = routine.known(history)
    done = [*dict.fromkeys(done[:-RECENT_STEPS]), *done[-RECENT_STEPS:]]
    chances = _obeying(routine, done, routine.habits.next_steps([done])[0])
    plan = _plan(routine, done, chances, max(horizon, 1))
    ranked = np.argsort(-chances[:-1], kind="stable")
    return Prediction(
        next=tuple((routine.ids[step], float(chances[step])) for step in ranked),
        end_probability=float(chances[-1]),
        plan=tuple(routine.ids[step] for step in plan[:horizon]),
        finished=not plan,
    )


def history_log_odds(routine: Routine, history: Sequence[str]) -> float:
    """log P(task) P(history | task), up to a constant, for choosing among tasks that share the steps.

    A first-order chain with a uniform prior: it needs no fitting, however many tasks there are to compare.
    """
    start = -1
    pairs: Counter[tuple[int, int]] = Counter()
    leaving: Counter[int] = Counter()
    for order in routine.orders:
        pairs.update(pairwise((start, *order.steps)))
        leaving.update((start, *order.steps[:-1]))
    return math.log(len(routine.orders)) + sum(
        math.log((pairs[pair] + 1 / len(routine.ids)) / (leaving[pair[0]] + 1))
        for pair in pairwise((start, *routine.known(history)))
    )


def _owed(routine: Routine, times: Integers) -> Flags:
    """The steps still due, without those that a later step has passed by: they are mistakes, not plans."""
    done = times > 0
    passed = routine.ordering.before[:, done].any(axis=1)
    return np.asarray((routine.expectations.due(done) > times) & ~passed)


def _waits(routine: Routine, times: Integers, step: int, rules: Flags) -> bool:
    """Whether doing `step` now would break one of `rules`."""
    if times[step]:
        return False
    if rules[step, times > 0].any():
        return True
    done = times > 0
    passed = routine.ordering.before[:, done].any(axis=1)
    open_needs = rules[:, step] & ~done & ~passed
    done[step] = True
    return bool(open_needs.any() and routine.expectations.due(done)[open_needs].any())


def _obeying(routine: Routine, history: Sequence[int], chances: Floats) -> Floats:
    """Moves probability from what pinned rules and approved documents forbid to what they call for."""
    firm = routine.ordering.firm
    if not firm.any():
        return chances
    times = routine.tally(history)
    owed = _owed(routine, times)
    forbidden = np.array([*(_waits(routine, times, step, firm) for step in range(len(times))), False])
    if routine.expectations.approved:
        forbidden |= np.append(~firm.any(axis=0) & ~firm.any(axis=1) | ((times > 0) & ~owed), owed.any())
    called_for = np.append(owed, False) & ~forbidden
    if not called_for.any():
        called_for = ~forbidden
    moved = OBEDIENCE * chances * forbidden
    return np.asarray(chances - moved + moved.sum() * chances * called_for / (chances @ called_for))


def _plan(routine: Routine, history: Sequence[int], first: Floats, horizon: int) -> list[int]:
    """At each place, the likeliest step that breaks no rule and belongs with the steps planned before it."""
    times = routine.tally(history)
    limits = routine.times.max(axis=0)
    # Where the videos repeat a step, the person may do so as often again, however often they already have.
    limits = np.where(limits > 1, limits + times, limits)
    fitting = routine.seen_with(history[-1]) if history else np.ones(len(times), bool)
    plan: list[int] = []
    for goes_on, chances in _futures(routine, history, first):
        owed = _owed(routine, times)
        if goes_on < GOES_ON and not owed.any():
            break
        candidates = owed | (fitting & (times < limits) & (chances >= PLAUSIBLE))
        if goes_on < GOES_ON or routine.expectations.approved:
            candidates = owed | (candidates & (times == 0) & routine.ordering.firm.any(axis=0) & owed.any())
        ranked = sorted(np.flatnonzero(candidates).tolist(), key=lambda step: -chances[step])
        step = next((s for s in ranked if not _waits(routine, times, s, routine.ordering.before)), None)
        if step is None:
            break
        plan.append(step)
        if len(plan) == horizon:
            break
        times[step] += 1
        fitting &= routine.seen_with(step)
    return plan


def _futures(routine: Routine, history: Sequence[int], first: Floats) -> Iterator[tuple[float, Floats]]:
    """For each place ahead: the chance that the run gets there, and each step's chance there if it does.

    A particle filter with systematic resampling at a fixed offset, so one history always gives one plan.
    """
    futures, weights, chances = [tuple(history)], np.ones(1), first[None]
    goes_on = 1.0
    while True:
        joint = weights[:, None] * chances[:, :-1]
        goes_on *= joint.sum()
        joint /= joint.sum()
        yield goes_on, joint.sum(axis=0)
        drawn = np.searchsorted(joint.ravel().cumsum(), (np.arange(FUTURES) + 0.5) / FUTURES)
        cells, copies = np.unique(drawn, return_counts=True)
        futures = [(*futures[cell // joint.shape[1]], cell % joint.shape[1]) for cell in cells.tolist()]
        weights, chances = copies / FUTURES, routine.habits.next_steps(futures)
