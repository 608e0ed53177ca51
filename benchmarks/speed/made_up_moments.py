"""Frame vectors for a library of any size, clustered as real ones are, and text queries for them.

A moment is the sum of what all pictures share, its task, its step, its video and noise. Cosines are about 0.5
between unrelated moments, 0.7 within a task and 0.85 within a video. A query lies far from all pictures, as
a text does: its best cosine is about 0.15. That is the hard case for a graph index.
"""

from collections.abc import Iterator
from math import ceil

import numpy as np

from core.records import Vectors
from model.sentences import unit_rows

DIMENSIONS = 768
STEPS, MOMENTS_PER_STEP, VIDEOS_PER_TASK = 10, 8, 25
MOMENTS_PER_VIDEO = STEPS * MOMENTS_PER_STEP
# Each part's share of a moment's squared length.
SHARED, TASK, STEP, VIDEO, NOISE = 0.5, 0.2, 0.08, 0.15, 0.07
# Real embeddings vary far more along some directions than others: variance falls as 1 / rank.
_SPREAD = unit_rows(1 / np.sqrt(np.arange(DIMENSIONS, dtype=np.float32) + 10))
_ROTATION = np.linalg.qr(np.random.default_rng(0).standard_normal((DIMENSIONS, DIMENSIONS)))[0].astype("f4")


def _task_count(moments: int) -> int:
    return ceil(moments / MOMENTS_PER_VIDEO / VIDEOS_PER_TASK)


def made_up_tasks(moments: int) -> Iterator[Vectors]:
    """(videos, moments, DIMENSIONS) for each task."""
    for number in range(_task_count(moments)):
        random = np.random.default_rng([1, number])
        steps = _steps(number)
        own = _part(random, VIDEO, VIDEOS_PER_TASK, 1) + _part(
            random, NOISE, VIDEOS_PER_TASK, MOMENTS_PER_VIDEO
        )
        vectors = SHARED**0.5 * _ROTATION[-1] + steps.repeat(MOMENTS_PER_STEP, axis=0) + own
        yield unit_rows(vectors)


def made_up_queries(moments: int, count: int, seed: int) -> Vectors:
    """Each describes one step of one task, with as much again that no picture shows."""
    random = np.random.default_rng([2, seed])
    steps = [
        _steps(int(task))[random.integers(STEPS)]
        for task in random.integers(_task_count(moments), size=count)
    ]
    meaning = unit_rows(np.stack(steps) + _part(random, TASK + STEP, count))
    return unit_rows(0.3 * meaning + _ROTATION[-2])


def _steps(task: int) -> Vectors:
    random = np.random.default_rng([3, task])
    return _part(random, TASK, 1) + _part(random, STEP, STEPS)


def _part(random: np.random.Generator, share: float, *shape: int) -> Vectors:
    drawn = random.standard_normal((int(np.prod(shape)), DIMENSIONS), np.float32) * _SPREAD
    return np.asarray(share**0.5 * drawn @ _ROTATION, np.float32).reshape(*shape, DIMENSIONS)
