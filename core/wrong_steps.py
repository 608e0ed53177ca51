"""Steps of the task that were the wrong ones to do: from another method, or in another step's stead."""

import numpy as np

from core.orders import Flags, Integers, order_log_odds, weights_of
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
        for method in methods:
            own = [step for step in method if step not in taken]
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
    candidates = sorted(
        (-fit, at, instead)
        for at, step in enumerate(steps)
        # Doing a step again straight away is going on with it.
        if surplus[step] > 0 and step not in steps[max(at - 1, 0) : at] + steps[at + 1 : at + 2]
        for instead in np.flatnonzero(missing).tolist()
        if (fit := _fit(routine, steps, at, instead)) is not None
    )
    found: dict[int, int] = {}
    for _, at, instead in candidates:
        if surplus[steps[at]] > 0 and indexes[at] not in found and instead not in found.values():
            found[indexes[at]] = instead
            surplus[steps[at]] -= 1
    return found


def _fit(routine: Routine, steps: list[int], at: int, instead: int) -> float | None:
    """How usual the order is with `instead` at place `at`; None if the rules put that step elsewhere."""
    firsts = list(dict.fromkeys([*steps[:at], instead, *steps[at + 1 :]]))
    before, slot = routine.ordering.before, firsts.index(instead)
    broken = before[instead, firsts[:slot]].sum() + before[firsts[slot + 1 :], instead].sum()
    if broken > MISFIT * (before[instead, firsts].sum() + before[firsts, instead].sum()):
        return None
    return order_log_odds(routine.log_precedence, firsts)
