"""Chooses the stretches of a video that make its summary, within a budget and so that steps are covered."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

Array = NDArray[np.float64]

# Shorter than this, a cut chosen by importance alone is hard to follow.
CUT_SECONDS = 8.0
# A known step is worth showing even this briefly, if that leaves room for the others.
GLIMPSE_SECONDS = 1.0
# A stretch or a pause shorter than this is noise in the importance.
NOISE_SECONDS = 3.0
# Two cuts this far apart show the same step with probability 1/e.
SAME_STEP_SECONDS = 6.0
# An inferred step may be misplaced, so showing it counts for this much importance, and no more.
STEP_WORTH = 0.3
CELLS_A_CUT = 6
MOST_CUTS = 200
# Times are given in milliseconds, and rounding them must not overrun the budget.
ROUNDING_SECONDS = 0.002


@dataclass(frozen=True)
class Cut:
    start_seconds: float
    end_seconds: float
    step: str | None = None
    step_id: str | None = None

    @property
    def seconds(self) -> float:
        return self.end_seconds - self.start_seconds

    @property
    def middle_seconds(self) -> float:
        return (self.start_seconds + self.end_seconds) / 2

    def overlap(self, other: Cut) -> float:
        return max(0, min(self.end_seconds, other.end_seconds) - max(self.start_seconds, other.start_seconds))

    def at(self, start_seconds: float, end_seconds: float) -> Cut:
        return replace(
            self, start_seconds=round(float(start_seconds), 3), end_seconds=round(float(end_seconds), 3)
        )


def total_seconds(cuts: Sequence[Cut]) -> float:
    return sum(cut.seconds for cut in cuts)


def middles(duration_seconds: float, count: int) -> Array:
    """The middles of `count` equal parts of a video."""
    return (np.arange(count) + 0.5) * (duration_seconds / count)


def covered(cuts: Sequence[Cut], times: Array) -> NDArray[np.bool_]:
    """Whether each of the rising `times` lies in a cut."""
    inside = np.zeros(len(times), np.bool_)
    for cut in cuts:
        inside[slice(*np.searchsorted(times, [cut.start_seconds, cut.end_seconds]))] = True
    return inside


def summary_f1(summary: Sequence[Cut], steps: Sequence[Cut], times: Array) -> float:
    """The paper's measure, over the frames at `times`."""
    kept, true = covered(summary, times), covered(steps, times)
    return 2 * int((kept & true).sum()) / max(int(kept.sum() + true.sum()), 1)


def without_overlap(steps: Sequence[Cut], duration_seconds: float) -> list[Cut]:
    """Each moment goes to the shortest step that shows it. Steps at the very same times share them."""
    together: dict[tuple[float, float], list[Cut]] = {}
    for step in steps:
        # An annotation may mark a step by one instant.
        start = min(step.start_seconds, max(0, duration_seconds - GLIMPSE_SECONDS))
        end = step.end_seconds if step.seconds else start + GLIMPSE_SECONDS
        if step.start_seconds <= duration_seconds:
            together.setdefault((start, min(end, duration_seconds)), []).append(step)
    shared = [
        step.at(*edges)
        for span, group in together.items()
        for step, edges in zip(group, pairwise(np.linspace(*span, len(group) + 1)), strict=True)
    ]
    edges = np.unique([time for step in shared for time in (step.start_seconds, step.end_seconds)])
    owners = np.full(max(len(edges) - 1, 0), -1)
    for index in sorted(range(len(shared)), key=lambda index: -shared[index].seconds):
        first, last = np.searchsorted(edges, [shared[index].start_seconds, shared[index].end_seconds])
        owners[first:last] = index
    return [shared[owners[a]].at(edges[a], edges[b]) for a, b in _runs(owners) if owners[a] >= 0]


def shorten_steps(steps: Sequence[Cut], allowed_seconds: float) -> list[Cut]:
    """The middle of each step's longest showing. Steps share the time equally, and pass on what they can't use.

    Repeats get what is left once every step is whole. Short of a glimpse each, the longest steps stay.
    """
    if total_seconds(steps) <= allowed_seconds:
        return list(steps)
    mains = _main_showings(steps)
    cuts = _share(mains, allowed_seconds)
    if (left := allowed_seconds - total_seconds(mains) - ROUNDING_SECONDS) >= GLIMPSE_SECONDS:
        cuts += _share([step for step in steps if step not in mains], left)
    return sorted(cuts, key=lambda cut: cut.start_seconds)


def _main_showings(steps: Sequence[Cut]) -> list[Cut]:
    return list({step.step: step for step in sorted(steps, key=lambda step: step.seconds)}.values())


def _share(steps: Sequence[Cut], seconds: float) -> list[Cut]:
    kept = sorted(steps, key=lambda step: step.seconds)
    while len(kept) > 1 and sum(min(step.seconds, GLIMPSE_SECONDS) for step in kept) > seconds:
        del kept[0]
    cuts = []
    for index, step in enumerate(kept):
        half = min(step.seconds, seconds / (len(kept) - index) - ROUNDING_SECONDS) / 2
        cuts.append(step.at(step.middle_seconds - half, step.middle_seconds + half))
        seconds -= cuts[-1].seconds
    return cuts


def key_stretches(importance: Array, duration_seconds: float) -> list[Cut]:
    """The moments over the threshold that gives this video the best expected F1.

    `importance` is, for equal parts of the video, the probability that each shows a step.
    """
    ranked = np.sort(importance)[::-1]
    expected = 2 * np.cumsum(ranked) / (np.arange(1, len(ranked) + 1) + ranked.sum())
    kept = importance >= ranked[expected.argmax()]
    cell = duration_seconds / len(kept)
    for first, last in _runs(kept)[1:-1]:
        kept[first:last] |= (last - first) * cell <= NOISE_SECONDS
    stretches = [Cut(0, 0).at(first * cell, last * cell) for first, last in _runs(kept) if kept[first]]
    return [stretch for stretch in stretches if stretch.seconds > NOISE_SECONDS] or stretches


def spread_cuts(
    importance: Array, duration_seconds: float, allowed_seconds: float, steps: Sequence[Cut] = ()
) -> list[Cut]:
    """As many equal cuts as the budget holds, placed by dynamic programming to show the most steps.

    A cut is worth its mean importance, times the chance that it shows another step than the cut before.
    The best place in each of the known `steps` earns a bonus.
    """
    count = int(np.clip(allowed_seconds // (CUT_SECONDS + 2 * ROUNDING_SECONDS), 1, MOST_CUTS))
    cell = (allowed_seconds / count - ROUNDING_SECONDS) / CELLS_A_CUT
    cells = int(duration_seconds / cell)
    centres = middles(cells * cell, cells)
    fine = np.interp(centres, middles(duration_seconds, len(importance)), importance)
    worth = sliding_window_view(fine, CELLS_A_CUT).mean(axis=1)
    # From the start of one cut back to the start of the one before, in cells; the last stands for any further.
    gaps = CELLS_A_CUT + np.arange(int(4 * SAME_STEP_SECONDS / max(cell, 1)) + 1)
    fresh = 1 - np.exp(-(gaps - CELLS_A_CUT / 2) * cell / SAME_STEP_SECONDS)
    starts, bonus = np.arange(len(worth)), np.zeros(len(worth))
    for step in _main_showings(steps):
        inside = sliding_window_view(covered([step], centres), CELLS_A_CUT).mean(axis=1)
        # Less than a cut wide, so that only one cut can earn it.
        near = np.abs(starts - (inside * (1 + worth)).argmax()) < CELLS_A_CUT / 2
        bonus += STEP_WORTH * near * (1 + inside)
    best, trail = worth + bonus, []
    for _ in range(count - 1):
        before = starts[:, None] - gaps
        leader = np.maximum.accumulate(np.where(best == np.maximum.accumulate(best), starts, 0))
        before[:, -1] = np.where(before[:, -1] < 0, -1, leader[np.maximum(before[:, -1], 0)])
        totals = np.where(before < 0, -np.inf, best[np.maximum(before, 0)] + worth[:, None] * fresh)
        trail.append(before[starts, totals.argmax(axis=1)])
        best = totals.max(axis=1) + bonus
    chosen = [int(best.argmax())]
    for earlier in reversed(trail):
        chosen.append(int(earlier[chosen[-1]]))
    return [Cut(0, 0).at(start * cell, (start + CELLS_A_CUT) * cell) for start in reversed(chosen)]


def _runs(values: NDArray[np.generic]) -> list[tuple[int, int]]:
    """(first, past the last) of each run of equal values."""
    changes = np.flatnonzero(values[1:] != values[:-1]) + 1
    return list(pairwise([0, *changes.tolist(), len(values)])) if len(values) else []
