"""From the names people type to a task and its steps."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from difflib import get_close_matches

from core.errors import BadInputError, NotFoundError
from core.names import name_key
from core.prediction import rank_tasks
from core.records import Corrections, Inference
from core.routine import Routine
from core.task import StepBook
from store.stores import Stores

SUGGESTIONS = 3
# Looking for near misses is slow, so a long list of unknown names gets them for its first few only.
MAX_HINTS = 10
_SENTENCE_END = re.compile(r"[.:!]\s")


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
        return Reading(routine, step_ids(stores, routine, names))
    candidates = [stores.routine(task_id) for task_id in _candidate_tasks(stores, names)]
    readings = {routine: step_ids(stores, routine, names) for routine in candidates}
    if len(readings) > 1 and not any(routine.known(steps) for routine, steps in readings.items()):
        known = (name for routine in candidates for name in routine.task.steps.values())
        hint = suggestion(names[0], known) or "`stepsight graph TASK` lists a task's steps."
        raise NotFoundError(f'No task has a step "{names[0]}". {hint}')
    routine, probability = rank_tasks(list(readings.items()))[0]
    return Reading(routine, readings[routine], probability)


def step_ids(stores: Stores, routine: Routine, names: Sequence[str]) -> list[str]:
    """A step goes by its id, its name, a name it had before a rename or merge, its words, or its first sentence."""
    task, library = routine.task, stores.library
    book = StepBook(
        library.corrections.get(task.id) or Corrections(task_id=task.id),
        library.inferences.get(task.id) or Inference(task_id=task.id),
    )
    exact = {name_key(name): step for step, name in task.steps.items()}
    openings = {step: _SENTENCE_END.split(name)[0] for step, name in task.steps.items()}
    loose = _by_words(openings) | _by_words(task.steps)

    def step_id(name: str) -> str:
        # An old name is known by its hash only, so it is tried with and without a full stop.
        former = (book.enter(name.rstrip(".") + stop) for stop in ("", "."))
        meanings = (name, exact.get(name_key(name)), book.enter(name), loose.get(_words(name)), *former)
        return next((step for step in meanings if step is not None and step in task.steps), name)

    return [step_id(name) for name in names]


def known_steps(stores: Stores, routine: Routine, names: Sequence[str]) -> list[str]:
    """As `step_ids`, but a name that the task does not have is an error."""
    task, steps = routine.task, step_ids(stores, routine, names)
    for step in steps:
        if step not in task.steps:
            hint = suggestion(step, task.steps.values()) or "`stepsight graph` lists its steps."
            raise NotFoundError(f'"{task.name}" has no step "{step}". {hint}')
    return steps


def suggestion(name: str, known: Iterable[str]) -> str:
    """A "Did you mean" sentence, or nothing if no known name is close or holds the words."""
    spellings, words = {_words(other): other for other in known}, _words(name)
    holding = sorted((key for key in spellings if f" {words} " in f" {key} "), key=len)
    close = list(dict.fromkeys([*holding, *get_close_matches(words, spellings, SUGGESTIONS, 0.7)]))
    listed = " or ".join(f'"{spellings[key]}"' for key in close[:SUGGESTIONS])
    return f"Did you mean {listed}?" if close else ""


def _candidate_tasks(stores: Stores, names: Sequence[str]) -> list[str]:
    """The ids of the tasks that the names could be steps of."""
    tasks = [task.id for task in stores.graph.tasks()]
    if not tasks:
        raise NotFoundError("The library has no tasks yet. Add some with `stepsight ingest FOLDER`.")
    if len(tasks) > 1 and not names:
        raise BadInputError("Give the task, or at least one step to tell it by.")
    return tasks


def _by_words(names: dict[str, str]) -> dict[str, str]:
    """Step ids by their names' words, where those tell them apart."""
    uses = Counter(map(_words, names.values()))
    return {_words(name): step for step, name in names.items() if uses[_words(name)] == 1}


def _words(name: str) -> str:
    key = name_key(name)
    return " ".join(re.findall(r"[^\s_.,;:!?'\"`()\u2018-\u201d-]+", key)) or key
