"""The words of a dialog, the same in training and in use.

The model reads the start token, OPENING and the frame tokens, then a turn: the graph's hint, a question and
its answer, closed by the end token. Prompts are terse because a turn pays for every token.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

from core.prediction import predict
from core.routine import Routine
from model.tracker import Estimate

Kind = Literal["stream", "tr", "ar", "ap", "pp", "pp+", "negative", "choice", "wrong_step", "wrong_order"]
State = Literal["starting", "doing", "done"]

OPENING = "Video:"
HORIZON = 5
PATH_STEPS = 8
# A step this young may be the one that a question about the next step has in mind.
FRESH_SECONDS = 8.0
QUESTIONS = {"stream": "Now?", "tr": "Which task?", "ar": "Which step?", "ap": "What next?", "pp": "Plan?"}
NO_STEP, YES, NO = " None", " Yes", " No"


@dataclass(frozen=True)
class Hint:
    """The graph's part of a prompt, in names: the predicted path (Eq. 7) and where the graph leads from it.

    `state` is that of the path's last step.
    """

    task: str | None = None
    path: tuple[str, ...] = ()
    state: State = "done"
    plan: tuple[str, ...] = ()


def history_hint(routine: Routine, history: Sequence[str], graph: bool = True) -> Hint:
    """For steps (ids) that are known to be done. Without the graph, there are only those."""
    names = routine.task.steps
    path = tuple(names[step] for step in history if step in names)
    if not graph:
        return Hint(path=path)
    plan = tuple(names[step] for step in predict(routine, history, HORIZON).plan)
    return Hint(routine.task.name, path, "done", plan)


def tracked_hint(hint: Hint, estimate: Estimate) -> Hint:
    """`hint` is the `history_hint` of the estimate's path."""
    return Hint(hint.task, hint.path, step_state(estimate), hint.plan)


def step_state(estimate: Estimate) -> State:
    if estimate.step is None:
        return "done"
    return "starting" if estimate.time - estimate.began_seconds[estimate.step] < FRESH_SECONDS else "doing"


def named(*names: str) -> str:
    """Steps or tasks as a prompt or an answer has them."""
    return "".join(' "{}"'.format(name.replace('"', "\u201d")) for name in names)


def hint_text(hint: Hint) -> str:
    """Stands between the frames and the question."""
    text = "\n" + (named(hint.task) + ":" if hint.task else "")
    if hint.path:
        text += f"{named(*hint.path[-PATH_STEPS:-1])} {hint.state}{named(hint.path[-1])}"
    return text + (f" then{named(*hint.plan)}" if hint.plan else "")


def asking(question: str) -> str:
    return f" Q: {question} A:"


def question(kind: Kind, task: str | None = None) -> str:
    """For the kinds in QUESTIONS, and for "pp+", which names its task."""
    return asking(f"Plan for{named(task or '')}?" if kind == "pp+" else QUESTIONS[kind])


def choice_question(steps: Sequence[str]) -> str:
    return asking(f"Should I{named(*steps)}?" if len(steps) == 1 else f"Which of{named(*steps)}?")


def mistake_question(kind: Kind, routine: Routine, steps: Sequence[str], graph: bool) -> str:
    """A whole turn about steps (ids) of the routine's task, with no frames before it.

    The graph's part is a "?" on each transition that is not one of its edges (Eq. 8 and 9). A step that the task
    lacks is given by its name.
    """
    names = routine.task.steps
    edges = {(edge.source, edge.target) for edge in routine.graph.transitions}
    listed = named(*(names.get(step, step) for step in steps[:1]))
    for pair in pairwise(steps):
        listed += ("?" if graph and pair not in edges else "") + named(names.get(pair[1], pair[1]))
    return f"\n{named(routine.task.name)}:{listed}" + asking(
        "Which is wrong?" if kind == "wrong_step" else "Right order?"
    )


def wrong_step_answer(steps: Sequence[str], index: int) -> str:
    """`steps` are names. A step may occur twice, so its place is told by the step before it."""
    return named(steps[index]) + (f" after{named(steps[index - 1])}" if index else " first")
