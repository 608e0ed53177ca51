"""InsTALL's Algorithm 2 with the model in the loop: a turn for each of its frames, and a path that grows."""

import math
from collections.abc import Callable, Mapping
from functools import lru_cache

import torch
from torch import Tensor

from core.prediction import Chances, Prediction
from core.records import Vectors
from core.routine import Routine
from model.install.answers import foresee, knows, which_step, which_task
from model.install.fusion import Weights, fuse, likeliest
from model.install.network import Network
from model.install.prompts import HORIZON, Hint, history_hint, tracked_hint
from model.install.stream import Stream
from model.tracker import Estimate, Tracker
from model.watch import PATHS_KEPT, SURE_OF_TASK

# A frame that comes this much before its time still counts, so that a camera's jitter skips none.
EARLY_SHARE = 0.25


class Follower:
    """With a `tracker`, that one's path is the prompt's and the answers are fused. Without, the path is the model's.

    `routines` are the tasks to choose from, by id. One that the network does not know is left to the tracker.
    """

    def __init__(
        self, network: Network, routines: Mapping[str, Routine], tracker: Tracker | None, weights: Weights
    ) -> None:
        self.stream = Stream(network)
        self._routines = {task: routine for task, routine in routines.items() if knows(network, routine.task)}
        self._tasks = [routine.task for routine in self._routines.values()]
        self._task_given = len(routines) == 1
        self._tracker, self._weights, self._config = tracker, weights, network.config
        self._path_hint = lru_cache(PATHS_KEPT)(lambda task, path: history_hint(routines[task], path))
        self._due: float | None = None
        self._own: dict[str, Estimate] = {}
        self._task_chances: dict[str, float] = {}
        self._step_chances: dict[str, Chances] = {}
        self._foreseen: tuple[Hint, Prediction] | None = None

    def update(
        self, time: float, vector: Vectors, encode: Callable[[], Tensor] | None = None, wanted: bool = True
    ) -> Estimate:
        """Takes the next frame. `encode` gives its (1, N, D) grid when a network that reads pixels wants it.

        The tracker's path owes nothing to the model, which is then spared a turn whose answer is not `wanted`.
        """
        if self._take(time, encode or (lambda: torch.tensor(vector[None], dtype=torch.float32))):
            self._task_chances, self._step_chances = {}, {}
        if self._tracker is None:
            return self._alone(time)
        tracked = self._tracker.update(time, vector)
        return self._together(self._tracker, tracked) if wanted else tracked

    def hint(self, estimate: Estimate | None) -> Hint:
        """The graph's part of a prompt, which the paper's VQ does without."""
        if not (estimate and estimate.task and self._config.graph):
            return Hint()
        return tracked_hint(self._path_hint(estimate.task.id, estimate.path), estimate)

    def predict(self, estimate: Estimate) -> Prediction | None:
        """What follows, asked anew when the path moves on. None for a task that the network does not know."""
        if estimate.task is None or (routine := self._routines.get(estimate.task.id)) is None:
            return None
        state = tracked_hint(self._path_hint(routine.task.id, estimate.path), estimate)
        if self._foreseen is None or self._foreseen[0] != state:
            sight, hint, weight = self.stream.sight, self.hint(estimate), self._weights.next
            self._foreseen = (
                state,
                foresee(sight, hint, routine, estimate.path, HORIZON, weight, self._task_given),
            )
        return self._foreseen[1]

    def _take(self, time: float, encode: Callable[[], Tensor]) -> bool:
        """Whether a frame was due. Across a gap the last one is held, since the model tells time by its frames."""
        apart, due = self._config.frame_seconds, time if self._due is None else self._due
        count = math.floor((time - due) / apart + EARLY_SHARE) + 1
        if count < 1:
            return False
        frame = encode()[0]
        for _ in range(min(count - 1, self._config.context_frames)):
            self.stream.add(self.stream.frames[-1])
        self.stream.add(frame)
        self._due = due + count * apart
        return True

    def _ask_task(self, hint: Hint) -> dict[str, float]:
        if not self._task_chances:
            only = {task.id: 1.0 for task in self._tasks} if len(self._tasks) == 1 else None
            self._task_chances = only or which_task(self.stream.sight, hint, self._tasks)
        return self._task_chances

    def _ask_step(self, task_id: str, before: Estimate | None) -> Chances:
        if task_id not in self._step_chances:
            task = self._routines[task_id].task
            self._step_chances[task_id] = which_step(self.stream.sight, self.hint(before), task)
        return self._step_chances[task_id]

    def _together(self, tracker: Tracker, tracked: Estimate) -> Estimate:
        if tracked.task is None or tracked.task.id not in self._routines:
            return tracked
        task_id, sure = tracked.task.id, tracked.task_confidence
        if sure < SURE_OF_TASK:
            believed = tracker.task_chances()
            tasks = fuse(believed, self._ask_task(self.hint(tracked)), self._weights.task)
            task_id = likeliest(tasks)
            sure = tasks[task_id] * sum(believed[task] for task in tasks)
            tracked = tracker.estimate(tracked.time, task_id, sure)
        steps = fuse(tracker.step_chances(task_id), self._ask_step(task_id, tracked), self._weights.step)
        return tracker.estimate(tracked.time, task_id, sure, steps)

    def _alone(self, time: float) -> Estimate:
        """The task is asked without the path, or the model's first guess would only be echoed."""
        tasks = self._ask_task(Hint())
        task = self._routines[likeliest(tasks)].task
        before = self._own.get(task.id)
        steps = self._ask_step(task.id, before)
        step = likeliest(steps)
        done = dict(before.done) if before else dict.fromkeys(task.steps, 0.0)
        began = dict(before.began_seconds) if before else {}
        if step is not None:
            if done[step] <= 0.5 and (before is None or before.step != step):
                began[step] = time
            done[step] = max(done[step], steps[step])
        sure = tasks[task.id]
        self._own[task.id] = Estimate(time, task, sure, step, sure * steps[step], done, began)
        return self._own[task.id]
