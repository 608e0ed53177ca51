"""Simple ways to name the step of each second, and the steps to come, for the tracker to be measured against."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from scipy.signal import lfilter
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression, RidgeClassifier

from benchmarks.splits import NO_STEP, labels
from core.records import Frames
from core.task import Task

SMOOTHING_SECONDS = 10
STAY = 0.98
EMISSION_POWER = 0.5

Guesses = NDArray[np.str_]


def smoothed(values: np.ndarray) -> np.ndarray:
    """An exponential moving average, so no later frame is used."""
    return np.asarray(lfilter([1 / SMOOTHING_SECONDS], [1, 1 / SMOOTHING_SECONDS - 1], values, axis=0))


class Baselines:
    """A logistic classifier over the frames inside steps. None of these ever says "no step"."""

    def __init__(self, tasks: Sequence[Task], frames: dict[str, Frames]) -> None:
        videos = [video for task in tasks for video in task.demonstrations]
        steps = np.concatenate([labels(video.spans, frames[video.video_id]) for video in videos])
        vectors = np.concatenate([frames[video.video_id].vectors for video in videos])[steps != NO_STEP]
        self._mean, self._scale = vectors.mean(axis=0), vectors.std(axis=0)
        self._classifier = LogisticRegression(alpha=100, max_iter=300, tol=1e-3)
        self._classifier.fit((vectors - self._mean) / self._scale, steps[steps != NO_STEP])
        self.steps: Guesses = self._classifier.classes_
        self.tasks = np.array([next(task.id for task in tasks if step in task.steps) for step in self.steps])
        numbers = {step: number for number, step in enumerate(self.steps)}
        counts = 0.1 * (self.tasks[:, None] == self.tasks)
        for first, then in (pair for video in videos for pair in pairwise(video.steps)):
            if first in numbers and then in numbers:
                counts[numbers[first], numbers[then]] += 1
        self._transitions = STAY * np.eye(len(counts)) + (1 - STAY) * counts / counts.sum(
            axis=1, keepdims=True
        )

    def chances(self, frames: Frames, task: str | None) -> np.ndarray:
        scores = self._classifier.decision_function((frames.vectors - self._mean) / self._scale)
        return np.asarray(softmax(np.where((self.tasks == task) | (task is None), scores, -np.inf), axis=1))

    def guesses(self, frames: Frames, task: str | None) -> dict[str, Guesses]:
        chances = self.chances(frames, task)
        belief, filtered = np.ones(len(self.steps)), []
        for emission in chances**EMISSION_POWER:
            belief = belief @ self._transitions * emission
            belief /= belief.sum()
            filtered.append(belief)
        beliefs = {
            "linear per frame": chances,
            "smoothed": smoothed(chances),
            "graph HMM": np.array(filtered),
        }
        return {name: self.steps[belief.argmax(axis=1)] for name, belief in beliefs.items()}

    def task_of(self, step: str) -> str:
        return str(self.tasks[self.steps == step][0])


class GraphFreePlanner:
    """For each place ahead, a linear classifier from the recent frames and those so far to the step there."""

    def __init__(self, tasks: Sequence[Task], frames: dict[str, Frames], horizon: int) -> None:
        self._tasks = {task.id: list(task.steps) for task in tasks}
        moments = [
            (_seen(frames[video.video_id], span.start_seconds), video.steps[at:])
            for task in tasks
            for video in task.demonstrations
            for at, span in enumerate(video.spans)
            if at
        ]
        self._places = []
        for place in range(horizon):
            seen, steps = zip(
                *((x, future[place]) for x, future in moments if len(future) > place), strict=True
            )
            self._places.append(RidgeClassifier(alpha=0.3).fit(np.array(seen), steps))

    def plan(self, frames: Frames, seconds: float, task: str | None) -> tuple[str, ...]:
        seen, plan = _seen(frames, seconds)[None], []
        for classifier in self._places:
            allowed = np.isin(classifier.classes_, self._tasks[task]) if task else True
            scores = np.where(allowed, classifier.decision_function(seen)[0], -np.inf)
            plan.append(str(classifier.classes_[scores.argmax()]))
        return tuple(plan)


def _seen(frames: Frames, seconds: float) -> np.ndarray:
    past = frames.vectors[: max(int(np.searchsorted(frames.times, seconds)), 1)]
    return np.concatenate([past[-3 * SMOOTHING_SECONDS :].mean(axis=0), past.mean(axis=0)])
