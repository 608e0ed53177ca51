"""InsTALL's Algorithm 2 with a belief in place of a single guess: which task, which step, what is done."""

import math
from dataclasses import dataclass

import numpy as np

from core.prediction import Chances
from core.records import Vectors
from core.task import Task
from model.belief import Belief, likelihoods
from model.prototypes import PHASES
from model.recogniser import Reader
from model.repertoire import Group, Member, Repertoire

# A frame speaks for the time since the last one, up to this long; a longer gap is crossed in a bounded number of moves.
MAX_FRAME_SECONDS = 2.0
MAX_MOVES = 40
# Evidence for a task repeats itself for longer than evidence for a step does, the more so where steps are unclear.
MIN_TASK_WEIGHT = 0.09
# A task that is not in the library fits a little better than the wrong ones do on average (nats a second).
UNKNOWN_GAIN = 0.02
UNKNOWN_FACTOR = 1.05
MAX_CHANCE_FIT = 0.8
UNKNOWN_PRIOR = 0.3
# Until a task is likelier than this, it is named only together with a step.
TASK_LEAD = 0.75
RESTARTS_PER_SECOND = 1e-7
# Platt scaling: the filter takes frames for independent, and so overstates its log odds. Clear frames count.
ODDS_SLOPE = 0.53
STEP_OFFSET = -0.8
IDLE_OFFSET = -0.45
CLARITY_WEIGHT = 0.25
CLARITY_SECONDS = 5.0
# The chance of no step at which its calibrated chance is a half.
IDLE_ABOVE = 0.7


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


class Tracker:
    """Follows one stream, among at least one task. Every frame costs the same, however long it has run."""

    def __init__(self, repertoire: Repertoire, task_id: str | None = None) -> None:
        self._groups = [Group([repertoire.members[task_id]])] if task_id else repertoire.groups
        self._beliefs = [Belief(group.dynamics) for group in self._groups]
        self._places = {
            member.task.id: (number, row)
            for number, group in enumerate(self._groups)
            for row, member in enumerate(group.members)
        }
        self._task_ids = list(self._places)
        self._reader = Reader(repertoire.recogniser)
        unknown, count = 0.0 if task_id else UNKNOWN_PRIOR, len(self._places)
        self._prior = np.append(np.full(count, (1 - unknown) / count), unknown)
        self._chances = self._prior.copy()
        self._handicaps = np.array([member.handicap for group in self._groups for member in group.members])
        self._clarity = np.zeros(repertoire.recogniser.step_count, np.float32)
        self._task_weight = MIN_TASK_WEIGHT + repertoire.recogniser.clearness**2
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
            belief.restart(restarts[first : first + len(group.members)])
            first += len(group.members)
            for length, now in moves:
                belief.advance(length, now)
            fits.append(belief.observe(likelihoods(evidence[group.rows], seconds)))
        # With no step in sight a frame says nothing of the task, so a pause may last any time.
        if evidence.max() > 0:
            self._weigh_tasks(np.log(np.concatenate(fits)) * self._handicaps, seconds)
        self._chances /= self._chances.sum()
        self._clarity += (evidence[:, PHASES // 2] - self._clarity) * (seconds / CLARITY_SECONDS)
        best = int(self._chances[:-1].argmax())
        return self.estimate(time, self._task_ids[best], float(self._chances[best]))

    def task_chances(self) -> dict[str, float]:
        """By task id. What is left to 1 is the chance of an unknown task."""
        return dict(zip(self._places, self._chances.tolist(), strict=False))

    def step_chances(self, task_id: str) -> dict[str | None, float]:
        """Given the task, by step id; None is no step. Not calibrated."""
        member, state = self._state(task_id)
        current = state[:PHASES, : len(member.task.steps), 0].sum(axis=0)
        chances: dict[str | None, float] = dict(zip(member.task.steps, current.tolist(), strict=True))
        return chances | {None: max(1 - float(current.sum()), 0.0)}

    def _state(self, task_id: str) -> tuple[Member, Vectors]:
        number, row = self._places[task_id]
        return self._groups[number].members[row], self._beliefs[number].state[row]

    def _weigh_tasks(self, fits: np.ndarray, seconds: float) -> None:
        chance_fits = np.minimum(fits, MAX_CHANCE_FIT * seconds)
        others = (chance_fits.sum() - chance_fits[self._chances[:-1].argmax()]) / max(len(fits) - 1, 1)
        unknown = UNKNOWN_GAIN * seconds + UNKNOWN_FACTOR * others
        self._chances *= np.exp(self._task_weight * np.append(fits, unknown))

    def estimate(self, time: float, task_id: str, sure: float, chances: Chances | None = None) -> Estimate:
        """Taking the task for this one, `sure` of it, and `chances` in place of `step_chances`."""
        member, state = self._state(task_id)
        steps, chances = list(member.task.steps), chances or self.step_chances(task_id)
        current, idle = np.array([chances[step] for step in steps]), chances[None]
        if self._chances[-1] > 0.5 or (sure < TASK_LEAD and idle > IDLE_ABOVE):
            return Estimate(time, None, 1 - sure, None, 1 - sure, {}, {})
        if idle > IDLE_ABOVE:
            step, chance = None, _calibrated(idle, IDLE_OFFSET + member.assurance)
        else:
            likeliest = int(current.argmax())
            offset = (
                STEP_OFFSET + member.assurance + CLARITY_WEIGHT * float(self._clarity[member.rows[likeliest]])
            )
            step = steps[likeliest]
            chance = float(member.trust[likeliest]) * _calibrated(float(current[likeliest]), offset)
        done, starts = state[..., 1:].sum(axis=(0, 1)).reshape(2, -1)
        began = dict(zip(steps, (starts / done).tolist(), strict=False))
        return Estimate(time, member.task, sure, step, sure * chance, member.chances_done(done), began)


def _calibrated(chance: float, offset: float) -> float:
    chance = min(max(chance, 1e-4), 1 - 1e-4)
    return 1 / (1 + math.exp(-ODDS_SLOPE * math.log(chance / (1 - chance)) - offset))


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
