"""InsTALL's Algorithm 2 with a belief in place of a single guess: which task, which step, what is done."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from core.records import Vectors
from core.task import Task
from model.belief import Belief, likelihoods
from model.dynamics import Dynamics, learn_dynamics, stack
from model.prototypes import PHASES
from model.recogniser import Reader, Recogniser

# A frame speaks for the time since the last one, up to this long; a longer gap is crossed in a bounded number of moves.
MAX_FRAME_SECONDS = 2.0
MAX_MOVES = 40
# Evidence for a task repeats itself for longer than evidence for a step does.
TASK_WEIGHT = 0.3
# What a task that is not in the library would gain on "no step", in nats a second, and its prior.
UNKNOWN_GAIN = 0.03
UNKNOWN_PRIOR = 0.2
RESTARTS_PER_SECOND = 1e-7
IDLE_ABOVE = 0.5


@dataclass(frozen=True)
class Estimate:
    """`task` is None for an unknown task and `step` None for no step; `confidence` is that both are right.

    `done` gives each step of the task the chance that it has begun, and `began_seconds` the time if so.
    """

    time: float
    task: Task | None
    task_confidence: float
    step: str | None
    confidence: float
    done: dict[str, float]
    began_seconds: dict[str, float]

    @property
    def path(self) -> tuple[str, ...]:
        """The steps believed done, in the order they began, ending with the current one."""
        path = sorted(
            (s for s, chance in self.done.items() if chance > 0.5), key=self.began_seconds.__getitem__
        )
        return (*path, self.step) if self.step and path[-1:] != [self.step] else tuple(path)


@dataclass(frozen=True)
class Group:
    """Tasks padded to one width. `rows` (tasks, width) are their steps' numbers in the recogniser."""

    tasks: tuple[Task, ...]
    rows: NDArray[np.intp]
    dynamics: Dynamics


class Repertoire:
    """The tasks that can be followed. Read-only, so any number of trackers may share one.

    `tasks` have the same steps, in the same order, as those that `recogniser` was learned from.
    """

    def __init__(self, tasks: Sequence[Task], recogniser: Recogniser) -> None:
        self.recogniser = recogniser
        self.alone: dict[str, Group] = {}
        known, first = recogniser.known, 0
        by_width = defaultdict(list)
        for task in tasks:
            count = len(task.steps)
            if known[first : first + count].any():
                width = 4 * math.ceil(count / 4)
                rows = first + np.minimum(np.arange(width), count - 1)
                dynamics = learn_dynamics(task, width)
                self.alone[task.id] = Group((task,), rows[None], stack([dynamics]))
                by_width[width].append((task, rows, dynamics))
            first += count
        columns = (zip(*members, strict=True) for members in by_width.values())
        self.groups = [Group(members, np.stack(rows), stack(dynamics)) for members, rows, dynamics in columns]


class Tracker:
    """Follows one stream. Every frame costs the same, however long the stream has run."""

    def __init__(self, repertoire: Repertoire, task_id: str | None = None) -> None:
        self._groups = [repertoire.alone[task_id]] if task_id else repertoire.groups
        self._beliefs = [Belief(group.dynamics) for group in self._groups]
        self._places = [(g, row) for g, group in enumerate(self._groups) for row in range(len(group.tasks))]
        self._reader = Reader(repertoire.recogniser)
        unknown, count = 0.0 if task_id else UNKNOWN_PRIOR, len(self._places)
        self._prior = np.append(np.full(count, (1 - unknown) / max(count, 1)), unknown)
        self._chances = self._prior.copy()
        self._clock = Clock()

    def update(self, time: float, vector: Vectors) -> Estimate:
        """Takes the stream's next frame, a unit vector; `time` must rise."""
        return self.weigh(time, self._reader.read(time, vector))

    def weigh(self, time: float, evidence: Vectors) -> Estimate:
        """`update`, for a frame that the recogniser has scored already."""
        moves, seconds = self._clock.tick(time)
        restarting = RESTARTS_PER_SECOND * seconds * self._prior
        self._chances += restarting
        restarts = (restarting[:-1] / self._chances[:-1]).astype(np.float32)
        fits, first = [], 0
        for group, belief in zip(self._groups, self._beliefs, strict=True):
            belief.restart(restarts[first : first + len(group.tasks)])
            first += len(group.tasks)
            for length, now in moves:
                belief.advance(length, now)
            fits.append(belief.observe(likelihoods(evidence[group.rows], seconds)))
        self._chances *= np.concatenate([*fits, [math.exp(UNKNOWN_GAIN * seconds)]]) ** TASK_WEIGHT
        self._chances /= self._chances.sum()
        return self._estimate(time)

    def task_chances(self) -> dict[str, float]:
        """By task id. What they leave of 1 is the chance of a task that is not in the library."""
        tasks = (task for group in self._groups for task in group.tasks)
        return {task.id: float(chance) for task, chance in zip(tasks, self._chances, strict=False)}

    def _estimate(self, time: float) -> Estimate:
        best = int(self._chances.argmax())
        sure = float(self._chances[best])
        if best == len(self._places):
            return Estimate(time, None, sure, None, sure, {}, {})
        group, row = self._places[best]
        task, belief = self._groups[group].tasks[row], self._beliefs[group]
        steps, state = list(task.steps), belief.state[row]
        current = state[:PHASES, : len(steps), 0].sum(axis=0)
        done, starts = state[..., 1:].sum(axis=(0, 1)).reshape(2, belief.width)[:, : len(steps)]
        idle = max(1 - float(current.sum()), 0.0)
        step, chance = (None, idle) if idle > IDLE_ABOVE else (steps[current.argmax()], float(current.max()))
        return Estimate(
            time,
            task,
            sure,
            step,
            min(sure * chance, 1.0),
            dict(zip(steps, np.minimum(done, 1).tolist(), strict=True)),
            dict(zip(steps, (starts / done).tolist(), strict=True)),
        )


class Clock:
    """Turns frame times into moves of the belief."""

    def __init__(self) -> None:
        self._last: float | None = None

    def tick(self, time: float) -> tuple[list[tuple[float, float]], float]:
        """(length, time at its end) of each move up to `time`, and the seconds that the frame speaks for."""
        gap = 1.0 if self._last is None else time - self._last
        if not 0 < gap < math.inf:
            raise ValueError(f"a frame at {time:g} s does not come after the last one")
        self._last = time
        count = min(max(round(gap), 1), MAX_MOVES)
        moves = [(gap / count, time - gap * left / count) for left in reversed(range(count))]
        return moves, min(gap, MAX_FRAME_SECONDS)
