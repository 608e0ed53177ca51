"""From the names people type to a task's steps."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from difflib import get_close_matches

from core.errors import NotFoundError
from core.names import name_key
from core.records import Corrections, Inference
from core.task import StepBook, Task
from store.graph.store import GraphStore
from store.library import Library

SUGGESTIONS = 3
_SENTENCE_END = re.compile(r"[.:!]\s")


def step_ids(library: Library, task: Task, names: Sequence[str]) -> list[str]:
    """A step goes by its id, its name, a name it had before a rename or merge, its words, or its first sentence."""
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

    found = {name: step_id(name) for name in set(names)}
    return [found[name] for name in names]


def tasks_with(graph: GraphStore, names: Sequence[str]) -> dict[str, set[str]]:
    """For each name, the ids of the tasks that have a step of that name now. No task's records are read."""
    wordings = {name: _words(name) for name in set(names)}
    longest = {max(re.findall(r"[^\W_]+", words), key=len, default="") for words in wordings.values()} - {""}
    tasks = defaultdict(set)
    for task_id, name in graph.steps_holding(longest) if longest else ():
        for wording in (name, _SENTENCE_END.split(name)[0]):
            tasks[_words(wording)].add(task_id)
    return {name: tasks[words] for name, words in wordings.items()}


def known_steps(library: Library, task: Task, names: Sequence[str]) -> list[str]:
    """As `step_ids`, but a name that the task does not have is an error."""
    steps = step_ids(library, task, names)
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


def _by_words(names: dict[str, str]) -> dict[str, str]:
    """Step ids by their names' words, where those tell them apart."""
    uses = Counter(map(_words, names.values()))
    return {_words(name): step for step, name in names.items() if uses[_words(name)] == 1}


def _words(name: str) -> str:
    key = name_key(name)
    return " ".join(re.findall(r"[^\s_.,;:!?'\"`()\u2018-\u201d-]+", key)) or key
