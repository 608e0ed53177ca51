"""Attends between written steps and a video's (frame, speech) pairs, then places each step in time."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from core.records import Frames, Utterance, Vectors
from model.step_texts import StepTexts

Array = NDArray[np.float64]


@dataclass(frozen=True)
class Footage:
    """What a video offers. `speech_vectors` has a sentence vector for each utterance."""

    duration_seconds: float
    frames: Frames | None = None
    speech: Sequence[Utterance] = ()
    speech_vectors: Vectors | None = None


@dataclass(frozen=True)
class Placement:
    start_seconds: float
    end_seconds: float
    peak_seconds: float
    confidence: float


@dataclass(frozen=True)
class Alignment:
    """For n steps and T moments, whose middles are `times`.

    `f2k` (T, n) weighs the steps for each moment, and `k2f` (T,) the moments against the whole document.
    `attention` (n, T) is the probability that a moment shows a step, given the whole video and the order.
    `placements` has one entry for each step: None when it is not shown.
    """

    times: Array
    f2k: Array
    k2f: Array
    attention: Array
    placements: tuple[Placement | None, ...]


def align(footage: Footage, steps: StepTexts) -> Alignment:
    count = len(steps.texts)
    cells = int(np.clip(footage.duration_seconds, count, max(600, 12 * count)))
    edges = np.linspace(0, footage.duration_seconds, cells + 1)
    times = (edges[:-1] + edges[1:]) / 2
    views = []
    if footage.frames and steps.pictured is not None:
        views.append((footage.frames.times, steps.pictured @ footage.frames.vectors.T))
    if footage.speech and footage.speech_vectors is not None and steps.spoken is not None:
        starts = np.array([utterance.start_seconds for utterance in footage.speech])
        views.append((starts, steps.spoken @ footage.speech_vectors.T))
    scores = np.zeros((count, cells))
    for starts, similarity in views:
        by_step = np.stack([similarity[steps.owners == step].max(axis=0) for step in range(count)])
        at_cells = by_step[:, np.maximum(np.searchsorted(starts, times) - 1, 0)]
        scores += (at_cells - at_cells.mean(axis=1, keepdims=True)) / (at_cells.std() + 1e-9)
    weights = np.exp(2 * scores)
    weights /= weights.sum(axis=1, keepdims=True)
    before, after = np.ones_like(weights), np.ones_like(weights)
    for step in range(1, count):
        before[step] = np.cumsum(before[step - 1] * weights[step - 1])
        after[-step - 1] = np.cumsum((after[-step] * weights[-step])[::-1])[::-1]
    attention = before * weights * after
    attention /= attention.max(axis=1, keepdims=True)
    placements = []
    for row in attention:
        likely = np.flatnonzero(row > 0.2)
        peak = float(times[row.argmax()])
        placements.append(Placement(float(edges[likely[0]]), float(edges[likely[-1] + 1]), peak, 0.5))
    f2k = np.exp(scores.T) / np.exp(scores.T).sum(axis=1, keepdims=True)
    pooled = np.exp((f2k * scores.T).sum(axis=1))
    return Alignment(times, f2k, pooled / pooled.sum(), attention, tuple(placements))
