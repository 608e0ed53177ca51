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
from model.prototypes import PHASES
from model.recogniser import Recogniser

# Seconds times clearness that make a step as hard to overlook as the belief takes it to be.
USUAL_SHOWING = 4.5
# The share of a task's handicap by which "done" and "not done" are doubted.
SCARCITY_DOUBT = 0.35


@dataclass(frozen=True)
class Member:
    """`rows` are its steps' numbers in the recogniser, padded; `showing` is how hard each is to overlook."""

    task: Task
    rows: NDArray[np.intp]
    dynamics: Dynamics
    handicap: float
    assurance: float
    trust: Vectors
    showing: Vectors

    def chances_done(self, believed: Vectors) -> dict[str, float]:
        """By step id. A step known by its text or by few videos is never sure to be done, nor to be missing."""
        believed = np.minimum(believed, 1)
        unseen = np.minimum(believed / (believed + (1 - believed) * self.showing), 0.5)
        lead = np.where(believed > 0.5, believed, unseen) - 0.5
        chances = 0.5 + lead * self.trust * (1 - SCARCITY_DOUBT * (self.handicap - 1))
        return dict(zip(self.task.steps, chances.tolist(), strict=False))


class Group:
    """Tasks of one padded width, which are tracked as one array."""

    def __init__(self, members: Sequence[Member]) -> None:
        self.members = members
        self.rows = np.stack([member.rows for member in members])
        self.dynamics = stack([member.dynamics for member in members])


class Repertoire:
    """Read-only, so any number of trackers may share one. A task with nothing to recognise it by is left out.

    `tasks` have the same steps, in the same order, as those that `recogniser` was learned from.
    """

    def __init__(self, tasks: Sequence[Task], recogniser: Recogniser) -> None:
        self.recogniser = recogniser
        self.members: dict[str, Member] = {}
        trust, first = recogniser.trust, 0
        by_width = defaultdict(list)
        for task in tasks:
            count = len(task.steps)
            steps = slice(first, first + count)
            if trust[steps].any():
                width = 4 * math.ceil(count / 4)
                rows = first + np.minimum(np.arange(width), count - 1)
                dynamics = learn_dynamics(task, width)
                seconds = PHASES / dynamics.rates[0, :width]
                showing = np.clip(seconds * recogniser.clearness / USUAL_SHOWING, 0.15, 2, dtype=np.float32)
                self.members[task.id] = Member(
                    task,
                    rows,
                    dynamics,
                    recogniser.handicap(steps),
                    recogniser.assurance(steps),
                    trust[rows],
                    showing,
                )
                by_width[width].append(self.members[task.id])
            first += count
        self.groups = [Group(members) for members in by_width.values()]
