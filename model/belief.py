"""A belief over the current step and the steps done, for several tasks of one width at once.

A hidden Markov filter over (step, phase), in which every state also carries the expectation of "step k is done"
and of when it began. Those decide what may start next, so the set of steps done shapes the belief at a cost of
K ** 2 numbers where listing the sets would take 2 ** K (assumed density filtering).
"""

from dataclasses import dataclass

import numpy as np

from core.records import Vectors
from model.dynamics import LATE_SHARE, Dynamics
from model.prototypes import PHASES

# The chance that the next step is any at all, and that a stream begins in the middle of a step.
SURPRISE = 0.003
JOINING = 0.2
# Costs of disorder level off, or one skipped stretch would make all that follows it impossible.
MAX_DISORDER = 8.0
# Keeps float32 away from denormal numbers, which are many times slower.
TINY = 1e-18


@dataclass(frozen=True)
class Move:
    """One step in time: the share of each state that left it, and (tasks, K + 1, K) where it went on to."""

    leaving: Vectors
    choices: Vectors


class Belief:
    """`state` is (tasks, PHASES + 1, K + 1, 1 + 2K): P(state), P(state, k done), E[k's start; state, k done]."""

    def __init__(self, dynamics: Dynamics) -> None:
        self.dynamics = dynamics
        tasks, self.width = dynamics.real.shape
        self._any_step = dynamics.real / dynamics.real.sum(axis=1, keepdims=True)
        self.state = np.zeros((tasks, PHASES + 1, self.width + 1, 1 + 2 * self.width), np.float32)
        self.state[:, PHASES, self.width, 0] = 1 - JOINING
        steps = np.arange(self.width)
        for phase in range(PHASES):
            for column in (0, 1 + steps):
                self.state[:, phase, steps, column] = JOINING * self._any_step / PHASES
        self._possible = np.ones(self.state.shape[:-1], np.float32)
        self._possible[..., : self.width] = dynamics.real[:, None]
        self._possible[:, :PHASES, self.width] = 0

    def advance(self, seconds: float, now: float) -> Move:
        dynamics, state, width = self.dynamics, self.state, self.width
        leaving = np.minimum(seconds * dynamics.rates, 0.9)
        moving = state * leaving[..., None]
        state -= moving
        hurried = moving[:, : PHASES - 1] * dynamics.hurry[:, None, :, None]
        state[:, 1:PHASES] += moving[:, : PHASES - 1] - hurried
        ended = moving[:, PHASES - 1] + hurried.sum(axis=1)
        paused = ended * dynamics.pausing[..., None]
        state[:, PHASES] += paused
        free = ended - paused + moving[:, PHASES]
        choices = self._choices(np.minimum(free[..., 1 : 1 + width] / (free[..., :1] + TINY), 1))
        starting = choices.transpose(0, 2, 1) @ free
        steps = np.arange(width)
        first_time = starting[..., 0] - starting[:, steps, 1 + steps]
        starting[:, steps, 1 + steps] += first_time
        starting[:, steps, 1 + width + steps] += first_time * now
        state[:, 0, :width] += starting
        return Move(leaving, choices)

    def observe(self, likelihoods: Vectors) -> Vectors:
        """Takes (tasks, PHASES + 1, K + 1) and returns how likely each task found the frame."""
        likelihoods = likelihoods * self._possible
        total = (self.state[..., 0] * likelihoods).sum(axis=(1, 2))
        self.state *= (likelihoods / total[:, None, None])[..., None]
        self.state += TINY
        return np.asarray(total)

    def restart(self, shares: Vectors) -> None:
        """Moves a share of each task's belief back to "not started"."""
        self.state *= (1 - shares)[:, None, None, None]
        self.state[:, PHASES, self.width, 0] += shares

    def pull_back(self, later: Vectors, move: Move) -> Vectors:
        """The transpose of `advance`: the likelihood of what follows, from each state before the move."""
        dynamics = self.dynamics
        later = later * self._possible
        free = (move.choices @ later[:, 0, : self.width, None])[..., 0]
        ended = dynamics.pausing * later[:, PHASES] + (1 - dynamics.pausing) * free
        hurry = dynamics.hurry[:, None]
        onward = hurry * ended[:, None] + (1 - hurry) * later[:, 1:PHASES]
        moved = np.concatenate([onward, ended[:, None], free[:, None]], axis=1)
        return np.asarray((1 - move.leaving) * later + move.leaving * moved)

    def _choices(self, done: Vectors) -> Vectors:
        dynamics = self.dynamics
        disorder = (1 - done) @ dynamics.early + LATE_SHARE * done @ dynamics.early.transpose(0, 2, 1)
        weights = dynamics.follows * (1 - done * (1 - dynamics.repeats[:, None]))
        weights *= np.exp(-MAX_DISORDER * disorder / (MAX_DISORDER + disorder))
        weights *= (1 - SURPRISE) / weights.sum(axis=2, keepdims=True)
        return np.asarray(weights + SURPRISE * self._any_step[:, None])


def likelihoods(evidence: Vectors, seconds: float) -> Vectors:
    """From (tasks, K, PHASES) log odds a second to the (tasks, PHASES + 1, K + 1) that `observe` takes."""
    tasks, width, _ = evidence.shape
    result = np.ones((tasks, PHASES + 1, width + 1), np.float32)
    result[:, :PHASES, :width] = np.exp(seconds * evidence).transpose(0, 2, 1)
    return result
