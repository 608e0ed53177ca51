"""Wrong steps and wrong orders, by the rules of InsTALL §4.3 and §4.4."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import pairwise
from random import Random

from core.task import Task

SHUFFLE_TRIES = 100


class Distractors:
    """For one task. `foreign` names other tasks' steps, which serve where all its own are neighbours."""

    def __init__(self, task: Task, foreign: Iterable[str] = ()) -> None:
        self._steps = task.steps
        self._foreign = sorted(set(foreign) - set(task.steps.values()))
        self._orders = {video.steps for video in task.demonstrations}
        self._orders |= {order for procedure in task.procedures for order in procedure.orders}
        self._after: dict[str, set[str]] = defaultdict(set)
        self._neighbours: dict[str, set[str]] = defaultdict(set)
        for first, then in (pair for order in self._orders for pair in pairwise(order)):
            self._after[first].add(then)
            self._neighbours[first].add(then)
            self._neighbours[then].add(first)

    def successors(self, step: str) -> list[str]:
        return sorted(self._after[step])

    def negative(self, step: str, draw: Random) -> str | None:
        """v ∉ N(step) ∪ {step}: the id of one of the task's steps, or a foreign step's name."""  # noqa: RUF002
        strangers = sorted(self._steps.keys() - self._neighbours[step] - {step}) or self._foreign
        return draw.choice(strangers) if strangers else None

    def replaced(self, steps: Sequence[str], draw: Random) -> tuple[tuple[str, ...], int] | None:
        """Eq. 8: `steps` with a negative in one place, and that place."""
        for index in draw.sample(range(len(steps)), len(steps)):
            if stranger := self.negative(steps[index], draw):
                changed = (*steps[:index], stranger, *steps[index + 1 :])
                if changed not in self._orders:
                    return changed, index
        return None

    def shuffled(self, steps: Sequence[str], draw: Random) -> tuple[str, ...] | None:
        """Eq. 9: `steps` in an order that none of the task's videos and documents has."""
        shuffles = (tuple(draw.sample(steps, len(steps))) for _ in range(SHUFFLE_TRIES))
        return next((order for order in shuffles if order not in self._orders), None)
