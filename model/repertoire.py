"""The tasks that can be followed, arranged for the tracker."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from core.records import Vectors
from core.task import Task
from model.dynamics import Dynamics, learn_dynamics, stack
from model.recogniser import Recogniser


@dataclass(frozen=True)
class Group:
    """Tasks padded to one width. `rows` (tasks, width) are their steps' numbers in the recogniser."""

    tasks: tuple[Task, ...]
    rows: NDArray[np.intp]
    dynamics: Dynamics
    trust: Vectors

    def chances_done(self, row: int, believed: Vectors) -> dict[str, float]:
        """By step id. A step that is hard to recognise is never sure to be done, nor to be missing."""
        chances = 0.5 + self.trust[row] * (np.minimum(believed, 1) - 0.5)
        return dict(zip(self.tasks[row].steps, chances.tolist(), strict=False))


class Repertoire:
    """Read-only, so any number of trackers may share one. A task with nothing to recognise it by is left out.

    `tasks` have the same steps, in the same order, as those that `recogniser` was learned from.
    """

    def __init__(self, tasks: Sequence[Task], recogniser: Recogniser) -> None:
        self.recogniser = recogniser
        self.alone: dict[str, Group] = {}
        self.handicaps: dict[str, float] = {}
        trust, first = recogniser.trust, 0
        by_width = defaultdict(list)
        for task in tasks:
            count = len(task.steps)
            steps = slice(first, first + count)
            if trust[steps].any():
                width = 4 * math.ceil(count / 4)
                rows = first + np.minimum(np.arange(width), count - 1)
                dynamics = learn_dynamics(task, width)
                self.alone[task.id] = Group((task,), rows[None], stack([dynamics]), trust[rows[None]])
                self.handicaps[task.id] = recogniser.handicap(steps)
                by_width[width].append((task, rows, dynamics))
            first += count
        columns = (zip(*members, strict=True) for members in by_width.values())
        self.groups = [
            Group(members, np.stack(rows), stack(dynamics), trust[np.stack(rows)])
            for members, rows, dynamics in columns
        ]
