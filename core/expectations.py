"""Which steps a run of a task must contain, given the way of doing it that the person has taken."""

import re

import numpy as np

from core.orders import (
    RULE_WEIGHT,
    Flags,
    Integers,
    nearly_always,
    step_numbers,
    task_orders,
    times_done,
    weights_of,
)
from core.task import Task

# A step is due more than once only where at least this weight of orders repeats it, and nearly all do.
REPEAT_WEIGHT = 3.0
# "Optional: add sugar" and "Add milk (optional)", but not "Add the eggs and nuts (optional) to the bowl".
_OPTIONAL = re.compile(
    r"^(?:[(\[]optional[)\]]|optional\s*[:.\u2013\u2014-]|optionally\b)"
    r"|^[^.,]*(?:[(\[]optional[)\]]|[,\u2013\u2014-] optional)(?:[.:]|$)",
    re.I,
)


def says_optional(step_name: str) -> bool:
    return _OPTIONAL.search(step_name) is not None


class Expectations:
    """Approved documents alone say what is required. Without one, all videos and documents do."""

    def __init__(self, task: Task, pinned: Flags) -> None:
        orders = task_orders(task)
        governing = [order for order in orders if order.kind == "approved"] or orders
        self._pinned = pinned
        self._times = times_done(governing, len(pinned))
        self._has = self._times > 0
        self._weights = weights_of(governing)
        self._written = np.array([order.kind != "video" for order in governing], bool)
        documented = self._has[self._written].any(axis=0)
        self._waived = documented & np.array(
            [says_optional(task.steps[step]) for step in step_numbers(task)], bool
        )
        self.approved = any(order.kind == "approved" for order in governing)

    def optional(self) -> Flags:
        """The steps that a run can do without, those of a branch among them."""
        required = nearly_always(self._weights @ self._has, self._weights.sum()) & ~self._waived
        return np.asarray(~(required | self._pinned[:, required].any(axis=1)))

    def due(self, done: Flags) -> Integers:
        """How many times each step is due in a run that has the steps `done`."""
        if not self._weights.size:
            return np.zeros(len(done), np.int64)
        overlap = self._has[:, done].sum(axis=1)
        closest = int(np.lexsort((self._has.sum(axis=1), -overlap))[0])
        if self._written.all():
            due = self._times[closest].copy()
        else:
            # Orders that share no step with the run are another way of doing the task, or other words for it.
            weights = self._weights * (overlap > 0) if overlap.any() else self._weights
            usual = nearly_always(weights @ self._has, weights.sum())
            due = (usual | self._companions(done & self._has[closest])).astype(np.int64)
            for times in range(2, int(self._times.max()) + 1):
                repeat = weights @ (self._times >= times)
                repeated = nearly_always(repeat, weights.sum()) & (repeat >= REPEAT_WEIGHT)
                if not repeated.any():
                    break
                due += repeated
        due[self._waived & ~done] = 0
        return np.asarray(np.maximum(due, self._pinned[:, done | (due > 0)].any(axis=1)))

    def _companions(self, steps: Flags) -> Flags:
        """The rest of the branches that `steps` lie on: what is hardly ever seen apart from one of them."""
        shown = self._weights @ self._has
        both = (self._has[:, steps].T * self._weights) @ self._has
        follows = nearly_always(both, shown[steps, None]) & (both >= RULE_WEIGHT)
        written = self._has[self._written]
        return np.asarray(
            (follows & (nearly_always(both, shown) | (written[:, steps].T @ written))).any(axis=0)
        )
