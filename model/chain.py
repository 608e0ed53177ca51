"""A video as a chain of steps with pauses between them, summed over every way to time it.

A step is its sentences in order. A sentence is a wait, one key moment, and another wait; waits and pauses are
geometric, so each is one running sum over the T moments. All masses are logarithms, on the T + 1 borders.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]

# How likely a written step is to be in the video, before any evidence.
SHOWN = 0.85
# The share of a sentence's time that passes before its key moment: people say it, then do it.
BEFORE_KEY = 0.4


@dataclass(frozen=True)
class Pace:
    """How much of a video its steps fill, and how often one follows another with no pause."""

    filled: float
    seamless: float


@dataclass(frozen=True)
class Chain:
    """The evidence, as log likelihood ratios against a pause, for S sentences and T moments.

    `key` (S, T) counts once, at a sentence's key moment, and `dwell` (S, T) for each moment it lasts.
    `cuts` (T + 1,) counts where a step starts or ends. `shares` (S,) are expected lengths, which sum to 1.
    `rows[i]` lists the sentences of step i.
    """

    key: Array
    dwell: Array
    cuts: Array
    shares: Array
    rows: Sequence[NDArray[np.intp]]
    pace: Pace


def log_likelihood(chain: Chain, order: Sequence[int]) -> float:
    return _forward(chain, order)[2]


def occupancy(chain: Chain, order: Sequence[int]) -> tuple[Array, Array]:
    """P(moment t shows step i), (n, T), and P(step i is shown), (n,), when the steps come in `order`."""
    starts, ends, total = _forward(chain, order)
    attention, shown = np.zeros((len(order), chain.key.shape[1])), np.zeros(len(order))
    rest = _margin(chain)
    for step in reversed(order):
        from_end = _pause(chain, rest)
        from_start = _through(chain, step, from_end, backward=True)
        starting = np.exp(starts[step] + from_start[::-1] - total)
        ending = np.exp(ends[step] + from_end[::-1] - total)
        attention[step], shown[step] = np.cumsum(starting - ending)[:-1], starting.sum()
        rest = np.logaddexp(from_start, rest + np.log1p(-SHOWN))
    return attention.clip(0, 1), shown.clip(0, 1)


def _forward(chain: Chain, order: Sequence[int]) -> tuple[dict[int, Array], dict[int, Array], float]:
    starts, ends = {}, {}
    mass = _margin(chain)
    for step in order:
        starts[step], ends[step] = mass, _through(chain, step, mass, backward=False)
        mass = np.logaddexp(_pause(chain, ends[step]), mass + np.log1p(-SHOWN))
    return starts, ends, float(np.logaddexp.reduce(mass + _margin(chain)[::-1]))


def _through(chain: Chain, step: int, mass: Array, *, backward: bool) -> Array:
    """Carries `mass` through a step; backward, time runs from the video's end."""
    way = slice(None, None, -1 if backward else 1)
    first, second = [BEFORE_KEY, 1 - BEFORE_KEY][way]
    mass = mass + chain.cuts[way] + np.log(SHOWN)
    for row in chain.rows[step][way]:
        dwell = chain.dwell[row, way]
        length = chain.shares[row] * chain.pace.filled * len(dwell)
        mass = _wait(mass, first * length, dwell)
        mass = np.concatenate([[-np.inf], mass[:-1] + chain.key[row, way] + dwell])
        mass = _wait(mass, second * length, dwell)
    return np.asarray(mass + chain.cuts[way])


def _margin(chain: Chain) -> Array:
    """The introduction or the ending: each takes a quarter of the time outside steps."""
    moments = chain.key.shape[1]
    opening = np.concatenate([[0.0], np.full(moments, -np.inf)])
    return _maybe_wait(chain, opening, (1 - chain.pace.filled) * moments / 4)


def _pause(chain: Chain, mass: Array) -> Array:
    return _maybe_wait(chain, mass, (1 - chain.pace.filled) * len(mass) / 2 / len(chain.rows))


def _maybe_wait(chain: Chain, mass: Array, mean: float) -> Array:
    seamless = chain.pace.seamless
    waited = _wait(mass, mean / (1 - seamless), np.zeros(len(mass) - 1))
    return np.asarray(np.logaddexp(mass + np.log(seamless), waited + np.log1p(-seamless)))


def _wait(mass: Array, mean: float, dwell: Array) -> Array:
    """out[e] = sum over s <= e of mass[s] * Geometric(e - s; mean) * exp(dwell[s:e].sum())."""
    running = np.concatenate([[0.0], np.cumsum(dwell - np.log1p(1 / mean))])
    return np.asarray(running + np.logaddexp.accumulate(mass - running) - np.log1p(mean))
