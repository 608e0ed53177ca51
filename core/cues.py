"""What a history of steps says about the next one, judged against a task's recorded orders."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from core.orders import Floats, Integers, Order, log_precedence, times_done, weights_of

RECENCY_DECAY = 0.7
HABIT_DECAY = 0.5
# An order counts e^-this as much for each step that the person has done and the order lacks.
MISMATCH = 1.5

# The weight of each cue before any video has been seen, in the order `Memory.cues` gives them.
PRIOR_WEIGHTS = {
    "after_similar_progress": 0.4,
    "after_same_step": 0.3,
    "after_same_two_steps": 0.0,
    "belongs_here": 0.5,
    "fits_after_done": 0.1,
    "fits_before_pending": 0.8,
    "done": -1.0,
    "done_and_often_repeated": 0.3,
    "times_done": -0.5,
    "recently_done": 0.5,
    "last": 0.2,
    "before_last": 0.4,
    "followed_last_earlier": 0.6,
    "done_by_a_repeater": 0.6,
    "last_by_a_stutterer": 0.2,
    "last_other": 0.0,
    "done_while_repeating": 0.0,
    "last_while_repeating": 0.0,
    "alternating": 0.0,
    "stuttering": 0.0,
    "end": 0.0,
    "end_with_steps_pending": -1.0,
}


@dataclass(frozen=True)
class Progress:
    """A batch of histories. The 2-d arrays have a column for each step and a last one for the end.

    That last number also stands in for a step that the history is too short to have. `last_other` is the
    latest step that differs from the last, `followed` is what came after the last step earlier in the same
    history, and `stutters` counts the steps done twice in a row.
    """

    last: Integers
    before_last: Integers
    third_last: Integers
    last_other: Integers
    times: Floats
    recency: Floats
    followed: Floats
    stutters: Floats

    @classmethod
    def of(cls, histories: Sequence[Sequence[int]], size: int) -> Self:
        length = max(map(len, histories)) + 3
        padded = np.array([[size] * (length - len(history)) + list(history) for history in histories])
        real = padded < size
        cells = (padded + (size + 1) * np.arange(len(padded))[:, None]).ravel()

        def tally(amounts: np.ndarray) -> Floats:
            sums = np.bincount(cells, (amounts * real).ravel(), len(padded) * (size + 1))
            return sums.reshape(len(padded), size + 1).astype(float)

        previous = np.roll(padded, 1, axis=1)
        after_last = real & (previous == padded[:, -1:])
        later_visits = after_last.sum(axis=1, keepdims=True) - after_last.cumsum(axis=1)
        return cls(
            last=padded[:, -1],
            before_last=padded[:, -2],
            third_last=padded[:, -3],
            last_other=padded[
                np.arange(len(padded)), -1 - np.argmax(padded[:, ::-1] != padded[:, -1:], axis=1)
            ],
            times=tally(real),
            recency=tally(RECENCY_DECAY ** np.arange(length)[::-1]),
            followed=tally(after_last * HABIT_DECAY**later_visits),
            stutters=(real & (previous == padded)).sum(axis=1).astype(float),
        )

    @property
    def done(self) -> Floats:
        return (self.times > 0).astype(float)

    @property
    def position(self) -> np.ndarray:
        """A point whose distance from another says how differently two runs have gone."""
        return np.hstack([self.done, np.sqrt(1.5 * self.recency)]).astype(np.float32)


def moments(orders: Sequence[Order], size: int) -> tuple[Progress, Integers, Floats]:
    """Every prefix of every order, the step that followed it (`size` for the end), and its order's weight."""
    prefixes = [order.steps[:length] for order in orders for length in range(len(order.steps) + 1)]
    following = np.array([step for order in orders for step in (*order.steps, size)])
    weights = np.repeat(weights_of(orders), [len(order.steps) + 1 for order in orders])
    return Progress.of(prefixes, size), following, weights


class Memory:
    """The recorded orders of a task with `size` steps, arranged for comparing histories with them."""

    def __init__(self, orders: Sequence[Order], size: int) -> None:
        self._moments, following, weights = moments(orders, size)
        self._positions = self._moments.position
        self._done = self._moments.done.astype(np.float32)
        self._following = (_one_hot(following, size + 1) * weights[:, None]).astype(np.float32)
        self._weights = weights_of(orders)
        times = times_done(orders, size + 1)
        self._has = (times > 0).astype(float)
        shown, repeated = self._weights @ self._has, self._weights @ (times > 1)
        self._repeat_rate = (repeated + (repeated.sum() + 0.05) / (shown.sum() + 1)) / (shown + 1)
        self._log_before = log_precedence(orders, size + 1)
        self.known = shown > 0
        self.known[size] = True

    def cues(self, progress: Progress) -> Floats:
        """(histories, steps + 1, cues): the evidence for each next step, and for the end."""
        done, width = progress.done, progress.times.shape[1]
        last, before_last = _one_hot(progress.last, width), _one_hot(progress.before_last, width)
        end = np.arange(width) == width - 1
        mismatches = done @ (1 - self._has).T
        fitting = self._weights * np.exp(-MISMATCH * (mismatches - mismatches.min(axis=1, keepdims=True)))
        belongs = fitting @ self._has / fitting.sum(axis=1, keepdims=True)
        pending = belongs * (1 - done)
        repeats = np.log1p((progress.times - done).sum(axis=1, keepdims=True))
        repeating = (progress.times * last).sum(axis=1, keepdims=True) > 1
        about_steps = [
            (1 - done) * np.log(belongs + 0.01),
            (1 - done) * _squash(done @ self._log_before),
            (1 - done) * _squash(pending @ self._log_before.T),
            done,
            done * np.log(self._repeat_rate),
            np.log1p(progress.times),
            progress.recency,
            last,
            before_last,
            np.sqrt(progress.followed),
            done * repeats,
            last * np.log1p(progress.stutters)[:, None],
            _one_hot(progress.last_other, width),
            done * repeating,
            last * repeating,
            before_last * (progress.last == progress.third_last)[:, None],
            last * before_last,
        ]
        about_end = [np.ones_like(repeats), np.log1p((pending**2).sum(axis=1, keepdims=True))]
        cues = [*self._votes(progress), *(c * ~end for c in about_steps), *(c * end for c in about_end)]
        return np.stack(cues, axis=2)

    def _votes(self, progress: Progress) -> list[Floats]:
        """Log shares of what came next at the recorded moments, by three measures of how alike a moment is."""
        other_last = (progress.last[:, None] != self._moments.last).astype(np.float32)
        other_before_last = (progress.before_last[:, None] != self._moments.before_last).astype(np.float32)
        by_progress = other_last + _squared_distances(progress.position, self._positions)
        other_done = _squared_distances(progress.done.astype(np.float32), self._done)
        by_last = 4 * other_last + 0.5 * other_before_last + 0.3 * other_done
        by_last_two = 3 * other_last + np.float32(2) * (
            progress.last_other[:, None] != self._moments.last_other
        )
        shares = []
        for distances, smoothing in ((by_progress, 0.01), (by_last, 0.1), (by_last_two, 0.1)):
            # The cap keeps float32 out of its subnormal range, where arithmetic is slow.
            votes = np.exp(-np.minimum(distances, 30)) @ self._following + smoothing
            shares.append(np.log(votes / votes.sum(axis=1, keepdims=True)).astype(float))
        return shares


def _squash(values: Floats) -> Floats:
    """Sums over many pairs count the same fact many times."""
    return np.arcsinh(values)


def _one_hot(numbers: Integers, width: int) -> Floats:
    return np.asarray(numbers[:, None] == np.arange(width), float)


def _squared_distances(rows: np.ndarray, others: np.ndarray) -> np.ndarray:
    return np.asarray((rows**2).sum(axis=1)[:, None] + (others**2).sum(axis=1) - 2 * rows @ others.T)
