"""The graph's hints for training videos, as unsure as they will be for a new video.

A tracker that has learned from a video follows it almost without fault, and a model trained on such paths
learns only to copy them. So each video is followed with the graph and the recogniser of the other folds.
"""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from itertools import count, groupby

import numpy as np

from core.records import Frames, Vectors
from core.routine import Routine
from core.task import Task
from model.hindsight import track
from model.install.prompts import Hint, history_hint, step_state, tracked_hint
from model.prototypes import Embed, FrameSource
from model.recogniser import learn_recogniser
from model.repertoire import Repertoire
from model.tracker import Estimate

FOLDS = 10


class Paths:
    """Everything is worked out when first asked for. `folds` numbers each video that has steps."""

    def __init__(self, tasks: Sequence[Task], frames_of: FrameSource, embed_names: Embed) -> None:
        self.tasks = {task.id: task for task in tasks}
        self._frames_of, self._embed_names = frames_of, cache(lambda names: embed_names(names))
        taught = (video.video_id for task in tasks for video in task.demonstrations if video.spans)
        self.folds = {video: number % FOLDS for video, number in zip(taught, count())}
        self.routine = cache(self._routine)
        self.history_hint = cache(self._history_hint)
        self._repertoire = cache(self._learn)
        self._changes = cache(self._track)

    def hint(self, video: str, seconds: float) -> Hint:
        """From the frames before `seconds`, with the task not given."""
        changes = self._changes(video)
        seen = bisect_left(changes, seconds, key=lambda estimate: estimate.time)
        if not seen or (estimate := changes[seen - 1]).task is None:
            return Hint()
        return tracked_hint(self.history_hint(self.folds[video], estimate.task.id, estimate.path), estimate)

    def _routine(self, fold: int, task_id: str) -> Routine:
        """A task's only video stays in: without it there would be no graph at all."""
        task = self.tasks[task_id]
        others = tuple(video for video in task.demonstrations if self.folds.get(video.video_id, fold) != fold)
        return Routine(replace(task, demonstrations=others) if others else task)

    def _history_hint(self, fold: int, task_id: str, history: tuple[str, ...], graph: bool = True) -> Hint:
        return history_hint(self.routine(fold, task_id), history, graph)

    def _learn(self, fold: int) -> Repertoire:
        tasks = [self.routine(fold, task).task for task in self.tasks]
        recogniser = learn_recogniser(tasks, self._frames_of, lambda n: self._embed_names(tuple(n)), None)
        return Repertoire(tasks, recogniser)

    def _track(self, video: str) -> list[Estimate]:
        """The estimates at which the hint changes."""
        repertoire, frames = self._repertoire(self.folds[video]), self._frames_of(video)
        if frames is None or not repertoire.members:
            return []
        alike = groupby(track(repertoire, frames), lambda e: (e.task and e.task.id, e.path, step_state(e)))
        return [next(estimates) for _, estimates in alike]


def sampled(frames: Frames, apart_seconds: float) -> Vectors:
    """(n, 1, d): the features on show at 0, `apart_seconds`, and so on. Each is a frame's one token."""
    times = np.arange(0, frames.times[-1] + 1e-6, apart_seconds)
    return frames.vectors[np.maximum(np.searchsorted(frames.times, times, "right") - 1, 0), None]
