"""Reads a list of step names as the steps of one task."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from core.errors import BadInputError, NotFoundError
from core.prediction import rank_tasks
from core.routine import Routine
from store.step_names import step_ids, suggestion, tasks_with
from store.stores import Stores

# Looking for near misses is slow, so a long list of unknown names gets them for its first few only.
MAX_HINTS = 10


@dataclass(frozen=True)
class Reading:
    """`steps` has an id for each name, or the name as it was typed where the task has no such step."""

    routine: Routine
    steps: list[str]
    task_probability: float = 1.0


def read_steps(stores: Stores, names: Sequence[str], task: str | None) -> Reading:
    """Reads the names as steps of `task` or, without one, of the task they fit best."""
    if task is not None:
        routine = stores.routine(stores.find_task(task).id)
        return Reading(routine, step_ids(stores.library, routine.task, names))
    candidates = [stores.routine(task_id) for task_id in _candidate_tasks(stores, names)]
    readings = {routine: step_ids(stores.library, routine.task, names) for routine in candidates}
    if len(readings) > 1 and not any(routine.known(steps) for routine, steps in readings.items()):
        known = (name for routine in candidates for name in routine.task.steps.values())
        hint = suggestion(names[0], known) or "`stepsight graph TASK` lists a task's steps."
        raise NotFoundError(f'No task has a step "{names[0]}". {hint}')
    routine, probability = rank_tasks(list(readings.items()))[0]
    return Reading(routine, readings[routine], probability)


def _candidate_tasks(stores: Stores, names: Sequence[str]) -> list[str]:
    """The ids of the tasks that the names could be steps of."""
    holders = tasks_with(stores.graph, names)
    counts = Counter(task for name in names for task in holders[name])
    # The other names may be ids or former names, which only a task's own records tell.
    others = sum(not holders[name] for name in names)
    if (most := max(counts.values(), default=0)) > others:
        return sorted(task for task, count in counts.items() if count + others >= most)
    tasks = [task.id for task in stores.graph.tasks()]
    if not tasks:
        raise NotFoundError("The library has no tasks yet. Add some with `stepsight ingest FOLDER`.")
    if len(tasks) > 1 and not names:
        raise BadInputError("Give the task, or at least one step to tell it by.")
    return tasks
