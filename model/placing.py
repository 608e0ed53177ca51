"""From a chain's evidence to a start, an end and a peak for each step."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from model.chain import Array, Chain, occupancy
from model.reordering import likeliest_order

# A moment goes to a pause only when that is this many times as likely as its likeliest step.
PAUSE_ODDS = 2.0
# A step that its neighbours crowd out everywhere is left a sliver at their border, where it hardly is.
LEAST_CONFIDENCE = 0.1


@dataclass(frozen=True)
class Placement:
    """`confidence` is the probability that the step is on at its peak."""

    start_seconds: float
    end_seconds: float
    peak_seconds: float
    confidence: float


def place_steps(chain: Chain, times: Array) -> tuple[tuple[Placement | None, ...], Array, float]:
    """The placements, the attention (n, T), and the log odds that the video follows these steps."""
    fit, order = likeliest_order(chain)
    attention, shown = occupancy(chain, order)
    # Without evidence, the chain still has to end at just this moment of about as many as there are.
    fit += float(np.log(len(times)))
    return _stretches(attention, [step for step in order if shown[step] > 0.5], times), attention, fit


def _stretches(attention: Array, order: Sequence[int], times: Array) -> tuple[Placement | None, ...]:
    """Gives the steps of `order` one stretch each, in that order, so that most moments are expected right."""
    gain = attention - (1 - attention.sum(axis=0)) / PAUSE_ODDS
    best = np.zeros(len(times) + 1)
    opened, closed = {}, {}
    for step in order:
        running = np.concatenate([[0.0], np.cumsum(gain[step])])
        opened[step] = best - running
        closed[step] = running + np.concatenate([[-np.inf], np.maximum.accumulate(opened[step])[:-1]])
        best = np.maximum.accumulate(closed[step])
    placements: list[Placement | None] = [None] * len(attention)
    start = len(times)
    for step in reversed(order):
        end = int(closed[step][: start + 1].argmax())
        start = int(opened[step][:end].argmax())
        inside = attention[step, start:end]
        if inside.max() < LEAST_CONFIDENCE:
            continue
        # Of moments that are all but equally sure, the middle one.
        surest = np.flatnonzero(inside >= inside.max() - 0.01)
        peak = start + surest[len(surest) // 2]
        seconds = times[start] - times[0], times[end - 1] + times[0], times[peak]
        placements[step] = Placement(*(round(float(at), 3) for at in (*seconds, inside.max())))
    return tuple(placements)
