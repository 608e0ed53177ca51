"""The offline pass: with the whole video at hand, later frames correct what was believed of earlier ones."""

from dataclasses import dataclass
from itertools import groupby

import numpy as np

from core.records import Frames, Vectors
from core.task import Span, Task
from model.belief import Belief, likelihoods
from model.prototypes import PHASES
from model.tracker import IDLE_ABOVE, Clock, Group, Repertoire, Tracker

# A step that is never likelier than this is a flicker between its neighbours.
MIN_PEAK = 0.5


@dataclass(frozen=True)
class Review:
    """`task` is None when it is unknown. `done` gives each step the chance that the video shows it."""

    task: Task | None
    task_confidence: float
    task_chances: dict[str, float]
    spans: tuple[Span, ...]
    done: dict[str, float]


def review(repertoire: Repertoire, frames: Frames, task_id: str | None = None) -> Review:
    """The task of a video or a clip of at least one frame, and its steps with their times."""
    evidence = repertoire.recogniser.evidence(frames)
    tracker = Tracker(repertoire, task_id)
    for time, frame in zip(frames.times.tolist(), evidence, strict=True):
        estimate = tracker.weigh(time, frame)
    if estimate.task is None:
        return Review(None, estimate.task_confidence, tracker.task_chances(), (), {})
    steps = list(estimate.task.steps)
    chances, done = _smooth(repertoire.alone[estimate.task.id], frames.times, evidence)
    spans = _spans(steps, frames.times, chances[:, : len(steps)])
    shown = dict(zip(steps, done.tolist(), strict=False))
    return Review(estimate.task, estimate.task_confidence, tracker.task_chances(), spans, shown)


def _smooth(group: Group, times: np.ndarray, evidence: Vectors) -> tuple[Vectors, Vectors]:
    """Forward and backward: (n, K) chances of each step at each frame, and (K,) of its being done at all."""
    belief, clock, forward = Belief(group.dynamics), Clock(), []
    for time, frame in zip(times.tolist(), evidence, strict=True):
        ticks, seconds = clock.tick(time)
        moves = [belief.advance(length, now) for length, now in ticks]
        seen = likelihoods(frame[group.rows], seconds)
        belief.observe(seen)
        forward.append((belief.state[..., 0].copy(), seen, moves))
    chances = np.empty((len(times), belief.width), np.float32)
    later = np.ones_like(forward[-1][0])
    for index, (filtered, seen, moves) in reversed(list(enumerate(forward))):
        joint = (filtered * later)[0]
        chances[index] = joint[:PHASES, :-1].sum(axis=0) / joint.sum()
        later = later * seen
        for move in reversed(moves):
            later = belief.pull_back(later, move)
        later = later / later.max() + 1e-12
    return chances, np.minimum(belief.state[0, ..., 1 : 1 + belief.width].sum(axis=(0, 1)), 1)


def _spans(steps: list[str], times: np.ndarray, chances: Vectors) -> tuple[Span, ...]:
    best = np.where(1 - chances.sum(axis=1) > IDLE_ABOVE, -1, chances.argmax(axis=1))
    spacing = float(np.median(np.diff(times))) if len(times) > 1 else 1.0
    ends = np.append(times[1:], times[-1] + spacing)
    stretches = [
        (step, list(rows)) for step, rows in groupby(range(len(best)), best.__getitem__) if step >= 0
    ]
    peaks = [chances[rows, step].max() for step, rows in stretches]
    kept = [
        (step, rows)
        for (step, rows), peak in zip(stretches, peaks, strict=True)
        if peak >= min(MIN_PEAK, chances[best == step, step].max())
    ]
    return tuple(
        Span(
            steps[step],
            float(times[rows[0]]),
            float(ends[rows[-1]]),
            "aligner",
            min(float(chances[rows, step].mean()), 1.0),
        )
        for step, rows in kept
    )
