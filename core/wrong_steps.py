"""Steps of the task that were the wrong ones to do: from another method, or in another step's stead."""

from bisect import bisect_left
from collections.abc import Iterator

import numpy as np

from core.orders import Flags, Floats, Integers, order_log_odds, weights_of
from core.routine import Routine

# A run's steps by their places, in order of place.
Placed = dict[int, int]

# A step that more than this share of its videos repeat is never wrong for being repeated.
USUALLY_REPEATED = 0.25
# A repeat stands in for a missing step only if that step, put there, would break at most this share of its rules.
MISFIT = 0.2


def other_method_steps(routine: Routine, placed: Placed) -> dict[int, int]:
    """The places of steps from the middle of a method not taken, each with a step of the method that was.

    Beginning another method at its first step is trying another way, which is no mistake.
    """
    done = routine.tally(placed.values()) > 0
    strays: dict[int, int] = {}
    for procedure in routine.task.procedures:
        methods = [routine.known(order) for order in procedure.orders]
        taken = max(methods, key=lambda method: (int(done[method].sum()), -len(method)))
        shared = set(taken)
        for method in methods:
            own = [step for step in method if step not in shared]
            if not own or done[own[0]]:
                continue
            for index, step in placed.items():
                if step in own:
                    together = routine.seen_with(step)
                    if apart := [other for other in taken if done[other] and not together[other]]:
                        strays[index] = apart[0]
    return strays


def substitutions(routine: Routine, placed: Placed, due: Integers, missing: Flags) -> dict[int, int]:
    """The places where a step that was also done elsewhere fills a missing step's slot, each with that step."""
    if not missing.any():
        return {}
    indexes, steps = list(placed), list(placed.values())
    weights, usual = weights_of(routine.orders), np.maximum(due, 1)
    rarely_repeated = weights @ (routine.times > usual) <= USUALLY_REPEATED * (weights @ (routine.times > 0))
    surplus = (routine.tally(steps) - usual) * rarely_repeated
    # Doing a step again straight away is going on with it.
    places = [
        at
        for at, step in enumerate(steps)
        if surplus[step] > 0 and step not in steps[max(at - 1, 0) : at] + steps[at + 1 : at + 2]
    ]
    if not places:
        return {}
    wanted = np.flatnonzero(missing)
    fits = np.array(list(_fits(routine, steps, places, wanted))).ravel()
    found: dict[int, int] = {}
    filled: set[int] = set()
    for cell in np.argsort(-fits, kind="stable")[: np.isfinite(fits).sum()].tolist():
        at, instead = places[cell // len(wanted)], int(wanted[cell % len(wanted)])
        if surplus[steps[at]] > 0 and indexes[at] not in found and instead not in filled:
            found[indexes[at]] = instead
            filled.add(instead)
            surplus[steps[at]] -= 1
    return found


def _fits(routine: Routine, steps: list[int], places: list[int], wanted: Integers) -> Iterator[Floats]:
    """For each of `places`: how usual the order is with each wanted step there, or -inf if the rules say no."""
    begun = {step: at for at, step in reversed(list(enumerate(steps)))}
    starts = sorted(begun.values())
    # Taking out a repeat leaves the order of beginnings as it was, so one table serves most places.
    usual = _insertions(routine, list(dict.fromkeys(steps)), wanted)
    for at in places:
        table = usual
        if begun[steps[at]] == at:
            table = _insertions(routine, list(dict.fromkeys(steps[:at] + steps[at + 1 :])), wanted)
        yield table[:, bisect_left(starts, at)].copy()


def _insertions(routine: Routine, firsts: list[int], wanted: Integers) -> Floats:
    """(wanted, slots): the fit of the order `firsts` with a wanted step put before each step, or last."""

    def by_slot(ahead: np.ndarray, behind: np.ndarray) -> Floats:
        """The sum of `ahead` over the steps before the slot, and of `behind` over the rest."""
        sums = np.pad(np.cumsum(ahead.astype(float) - behind, axis=1), ((0, 0), (1, 0)))
        return np.asarray(sums + behind.sum(axis=1, keepdims=True))

    before, odds = routine.ordering.before, routine.log_precedence
    begun = np.array(firsts, np.int64)
    out, back = np.ix_(wanted, begun), np.ix_(begun, wanted)
    leads, needs = before[out], before[back].T
    broken, gains = by_slot(leads, needs), by_slot(odds[back].T, odds[out])
    # A wanted step that is short of its repeats is in the order already, and can only move forward.
    for row, slot in np.argwhere(wanted[:, None] == begun).tolist():
        broken[row, slot:] = broken[row, slot]
        gains[row, slot:] = gains[row, slot]
        gains[row] -= gains[row, slot]
    allowed = broken <= MISFIT * (leads.sum(axis=1) + needs.sum(axis=1))[:, None]
    return np.where(allowed, np.round(order_log_odds(odds, firsts) + gains, 9), -np.inf)
