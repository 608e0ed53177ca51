"""The offline pass: with the whole video at hand, later frames correct what was believed of earlier ones."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from core.mistakes import Mistake
from core.records import Frames, Vectors
from core.routine import Routine
from core.task import Span
from model.belief import Belief, Move, likelihoods
from model.prototypes import PHASES
from model.repertoire import Group, Repertoire
from model.tracker import IDLE_ABOVE, Clock, Estimate, Tracker
from model.watch import SURE_OF_STEP, final_mistakes, sureness

# A second stretch of a step that never gets likelier than this is a flicker, not a repeat.
MIN_PEAK = 0.9
# Past this many numbers, as with hundreds of steps, neighbouring frames share their table of next steps.
MAX_CHOICES = 50_000_000


@dataclass(frozen=True)
class Review:
    """`done` gives each step of the task the chance that the video shows it."""

    spans: tuple[Span, ...]
    done: dict[str, float]

    @property
    def steps(self) -> tuple[str, ...]:
        return tuple(span.step for span in self.spans)

    def mistakes(self, routine: Routine) -> list[Mistake]:
        """The mistakes of the finished video that are sure. `index` counts `spans`."""
        return [
            mistake
            for mistake in final_mistakes(routine, self.steps)
            if sureness(mistake, self.done) >= SURE_OF_STEP
            and (mistake.kind != "wrong_step" or self.spans[mistake.index].confidence >= SURE_OF_STEP)
        ]


def track(repertoire: Repertoire, frames: Frames, task_id: str | None = None) -> Iterator[Estimate]:
    """What a tracker says after each frame of a video."""
    evidence = repertoire.recogniser.evidence(frames)
    return map(Tracker(repertoire, task_id).weigh, frames.times.tolist(), evidence, strict=True)


def review(repertoire: Repertoire, frames: Frames, task_id: str) -> Review:
    """The steps of a video or a clip of at least one frame, with their times."""
    member = repertoire.members[task_id]
    steps = list(member.task.steps)
    chances, done = _smooth(Group([member]), frames.times, repertoire.recogniser.evidence(frames))
    return Review(_spans(steps, frames.times, chances), member.chances_done(done))


def _smooth(group: Group, times: np.ndarray, evidence: Iterator[Vectors]) -> tuple[Vectors, Vectors]:
    """Forward and backward: (n, K) chances of each step at each frame, and (K,) of its being done at all."""
    belief, clock = Belief(group.dynamics), Clock()
    forward: list[tuple[Vectors, Vectors, list[Move]]] = []
    stride = 1 + len(times) * belief.width**2 // MAX_CHOICES
    for index, (time, frame) in enumerate(zip(times.tolist(), evidence, strict=True)):
        ticks, seconds = clock.tick(time)
        moves = [belief.advance(length, now) for length, now in ticks]
        if index % stride:
            moves = [Move(move.leaving, forward[-1][2][-1].choices) for move in moves]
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
    return chances, belief.state[0, ..., 1 : 1 + belief.width].sum(axis=(0, 1))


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
