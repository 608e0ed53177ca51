"""The next step and the plan, from the steps done so far; and the task, when that is not given."""

import math
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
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
FUTURES = 64
# Older steps than these count only as done, so a long run costs no more than a short one.
RECENT_STEPS = 200

# By step id; None is the end of the task, or no step.
Chances = Mapping[str | None, float]
# Given the plan so far and what may come next in it, with the graph's chances, returns one of those.
Choose = Callable[[Sequence[str], Chances], str | None]


@dataclass(frozen=True)
class Prediction:
    """`next` holds (step id, probability), likeliest first. With `end_probability` they sum to 1."""

    next: tuple[tuple[str, float], ...]
    end_probability: float
    plan: tuple[str, ...]
    finished: bool


def predict(
    routine: Routine,
    history: Sequence[str],
    horizon: int = 5,
    reweigh: Callable[[Chances], Chances] | None = None,
    choose: Choose | None = None,
) -> Prediction:
    """Steps in `history` that are not the task's are passed over.

    A model has its say through `reweigh`, on the next step's chances, and `choose`, at each place of the plan.
    It is offered only what the graph allows.
    """
    if not routine.orders:
        return Prediction((), 1.0, (), finished=False)
    done = routine.known(history)
    done = [*dict.fromkeys(done[:-RECENT_STEPS]), *done[-RECENT_STEPS:]]
    usual = routine.habits.next_steps([done])[0]
    chances = _obeying(routine, done, usual)
    plan = _plan(routine, done, chances, max(horizon, 1), choose)
    if reweigh:
        outcomes = [*routine.ids, None]
        weighed = reweigh(dict(zip(outcomes, usual.tolist(), strict=True)))
        chances = _obeying(routine, done, np.array([weighed[outcome] for outcome in outcomes]))
    ranked = np.argsort(-chances[:-1], kind="stable")
    return Prediction(
        next=tuple((routine.ids[step], float(chances[step])) for step in ranked),
        end_probability=float(chances[-1]),
        plan=tuple(routine.ids[step] for step in plan[:horizon]),
        finished=not plan,
    )


def rank_tasks(readings: Sequence[tuple[Routine, Sequence[str]]]) -> list[tuple[Routine, float]]:
    """The tasks that know the most of a history's steps, likeliest first, each with its probability.

    Each reading is a task and the history in that task's step ids.
    """
    known = [(routine, routine.known(history)) for routine, history in readings]
    most = max(len(steps) for _, steps in known)
    scores = [(routine, _log_joint(routine, steps)) for routine, steps in known if len(steps) == most]
    total = np.logaddexp.reduce([score for _, score in scores])
    ranked = sorted(scores, key=lambda pair: (-pair[1], pair[0].task.name))
    return [(routine, math.exp(score - total)) for routine, score in ranked]


def _log_joint(routine: Routine, history: Sequence[int]) -> float:
    """log P(task) P(history | task), up to a constant. A first-order chain, so that no task needs fitting."""
    start = -1
    pairs = Counter(pair for order in routine.orders for pair in pairwise((start, *order.steps)))
    leaving = Counter(step for order in routine.orders for step in (start, *order.steps[:-1]))
    return math.log1p(len(routine.orders)) + sum(
        math.log((pairs[pair] + 1 / len(routine.ids)) / (leaving[pair[0]] + 1))
        for pair in pairwise((start, *history))
    )


def _owed(routine: Routine, times: Integers) -> Flags:
    """The steps still due. One that was skipped is a mistake, not a plan, unless a step to come needs it too."""
    done = times > 0
    left = routine.expectations.due(done) > times
    ahead = left & (done | ~routine.ordering.before[:, done].any(axis=1))
    return np.asarray(ahead | (left & _open_needs(routine.ordering.before, done, ahead & ~done)))


def _open_needs(rules: Flags, done: Flags, steps: Flags) -> Flags:
    """What `steps` need and is not done, apart from what they need only by way of a step that is."""
    by_way_of_done = rules[:, done] @ rules[np.ix_(done, steps)]
    return np.asarray((rules[:, steps] & ~by_way_of_done).any(axis=1) & ~done)


def _waits(routine: Routine, times: Integers, step: int, rules: Flags, owed: Flags) -> bool:
    """Whether doing `step` now would break one of `rules`."""
    done, this = times > 0, np.arange(len(times)) == step
    if done[step]:
        return False
    if rules[step, done].any() and not owed[step]:
        return True
    needs = _open_needs(rules, done, this)
    return bool(needs.any() and routine.expectations.due(done | this)[needs].any())


def _comes_late(routine: Routine, times: Integers, begun: Sequence[int], step: int) -> bool:
    """Whether `step`, or a step that it makes due, had to come before one that the plan has `begun`."""
    done = times > 0
    wanted = routine.ordering.before[:, list(begun)].any(axis=1) & ~done
    if not wanted.any():
        return False
    then = done | (np.arange(len(times)) == step)
    newly_due = (routine.expectations.due(then) > 0) & (routine.expectations.due(done) == 0)
    return bool(wanted[step] or (wanted & newly_due).any())


def _sanctioned(routine: Routine, times: Integers, owed: Flags) -> Flags:
    """What the approved documents have next or later: the steps owed, and those that would begin another method."""
    done, steps = times > 0, np.arange(len(times))
    taken_up = [
        not done[step] and routine.expectations.due(done | (steps == step))[step] > 0 for step in steps
    ]
    return np.asarray(owed | (np.array(taken_up) & owed.any()))


def _obeying(routine: Routine, history: Sequence[int], chances: Floats) -> Floats:
    """Moves probability from what pinned rules and approved documents forbid to what they call for."""
    firm = routine.ordering.firm
    if not (firm.any() or routine.expectations.approved):
        return chances
    times = routine.tally(history)
    owed = _owed(routine, times)
    waiting = np.array([_waits(routine, times, step, firm, owed) for step in range(len(times))])
    forbidden = np.append(waiting, False)
    if routine.expectations.approved:
        forbidden |= np.append(~_sanctioned(routine, times, owed), owed.any())
    called_for = np.append(owed, False) & ~forbidden
    if not called_for.any():
        called_for = ~forbidden
    # A pinned rule and an approved document can between them forbid every step, and stopping too.
    if not called_for.any():
        return chances
    moved = OBEDIENCE * chances * forbidden
    return np.asarray(chances - moved + moved.sum() * chances * called_for / (chances @ called_for))


def _plan(
    routine: Routine, history: Sequence[int], first: Floats, horizon: int, choose: Choose | None
) -> list[int]:
    """At each place, the likeliest step that breaks no rule and belongs with the steps planned before it."""
    times = routine.tally(history)
    limits = routine.times.max(axis=0)
    # Where the videos repeat a step, the person may do so as often again, however often they already have.
    filmed = routine.times[[order.kind == "video" for order in routine.orders]]
    limits = np.where((filmed > 1).any(axis=0), limits + times, limits)
    fitting = routine.seen_with(history[-1]) if history else np.ones(len(times), bool)
    plan: list[int] = []
    for goes_on, chances in _futures(routine, history, first):
        owed = _owed(routine, times)
        possible = fitting & (times < limits)
        if routine.expectations.approved:
            possible &= _sanctioned(routine, times, owed)
        if choose is None:
            possible &= (chances >= PLAUSIBLE) & (goes_on >= GOES_ON)
        ranked = sorted(np.flatnonzero(owed | possible).tolist(), key=lambda step: -chances[step])
        begun = [step for step in plan if step not in history]
        allowed = (
            step
            for step in ranked
            if not _waits(routine, times, step, routine.ordering.before, owed)
            and not _comes_late(routine, times, begun, step)
        )
        if choose is None:
            step = next(allowed, None)
        else:
            options: dict[str | None, float] = {routine.ids[s]: goes_on * chances[s] for s in allowed}
            if not (options and owed.any()):
                options[None] = 1 - goes_on
            chosen = choose([routine.ids[planned] for planned in plan], options)
            step = None if chosen is None else routine.numbers[chosen]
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
