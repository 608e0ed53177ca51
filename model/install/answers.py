"""The model's answers about tasks, steps and plans. Each is a choice among what the graph allows.

`weight` is the model's share against the graph's (fusion.py): at 1 the model alone chooses.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from core.errors import BadInputError, ConflictError
from core.mistakes import Mistake, find_mistakes, usual_order_chance
from core.prediction import RECENT_STEPS, Chances, Prediction, predict
from core.routine import Routine
from core.task import Task
from model.install import prompts
from model.install.fusion import Weights, fuse, likeliest
from model.install.network import Network
from model.install.prompts import Hint, Kind, hint_text, named, question
from model.install.stream import Sight, sight_of


def knows(network: Network, task: Task) -> bool:
    """Whether it was trained on this task and all its steps, under the names that they have now."""
    trained = network.tasks.get(task.id)
    return trained is not None and trained.name == task.name and task.steps.items() <= trained.steps.items()


def require(network: Network, task: Task) -> None:
    if not knows(network, task):
        raise ConflictError(
            f'The model was not trained on "{task.name}" as it is now. '
            "Run `stepsight train mllm` again, or use the engine `graph`."
        )


def which_task(sight: Sight, hint: Hint, tasks: Iterable[Task]) -> dict[str, float]:
    """TR, by task id."""
    return sight.choose(hint_text(hint) + question("tr"), {task.id: named(task.name) for task in tasks})[0]


def which_step(sight: Sight, hint: Hint, task: Task, kind: Kind = "stream") -> dict[str | None, float]:
    """AR or AP, by step id. Only "stream" may answer None, for no step."""
    answers: dict[str | None, str] = {step: named(name) for step, name in task.steps.items()}
    if kind == "stream":
        answers[None] = prompts.NO_STEP
    return sight.choose(hint_text(hint) + question(kind), answers)[0]


def foresee(
    sight: Sight,
    hint: Hint,
    routine: Routine,
    history: Sequence[str],
    horizon: int,
    weight: float,
    task_given: bool = True,
) -> Prediction:
    """AP, and PP+ or PP. Whether the task goes on at all is the graph's to say: no dialog teaches that."""
    names = routine.task.steps
    opening = hint_text(hint) + question("pp+" if task_given else "pp", routine.task.name)
    planning = sight

    def reweigh(usual: Chances) -> Chances:
        fused = fuse(usual, which_step(sight, hint, routine.task, "ap"), weight)
        return {step: chance * (1 - usual[None]) for step, chance in fused.items()} | {None: usual[None]}

    def choose(plan: Sequence[str], options: Chances) -> str | None:
        nonlocal planning
        if plan and len(plan) % prompts.HORIZON == 0:
            # It has learned plans of this length, so a longer one is asked for in parts.
            ahead = prompts.history_hint(routine, [*history, *plan], sight.network.config.graph)
            planning, text = sight_of(sight.network), hint_text(ahead) + question("pp+", routine.task.name)
        else:
            text = named(names[plan[-1]]) if plan else opening
        answers = {step: "" if step is None else named(names[step]) for step in options}
        chances, planning = planning.choose(text, answers)
        return likeliest(fuse(options, chances, weight))

    return predict(routine, history, horizon, reweigh, choose)


def wrong_step_chances(network: Network, routine: Routine, steps: Sequence[str]) -> dict[int | None, float]:
    """That the one at each place among the task's `steps` is wrong (Eq. 8), and under None that none is."""
    names = [routine.task.steps[step] for step in steps]
    text = prompts.mistake_question("wrong_step", routine, steps, network.config.graph)
    answers: dict[int | None, str] = {at: prompts.wrong_step_answer(names, at) for at in range(len(steps))}
    return sight_of(network).choose(text, answers | {None: prompts.NO_STEP})[0]


def right_order_chance(network: Network, routine: Routine, steps: Sequence[str], weight: float) -> float:
    """That the task's `steps` are in a real order and not shuffled (Eq. 9)."""
    text = prompts.mistake_question("wrong_order", routine, steps, network.config.graph)
    chances = sight_of(network).choose(text, {True: prompts.YES, False: prompts.NO})[0]
    usual = usual_order_chance(routine, steps)
    return fuse({True: usual, False: 1 - usual}, chances, weight)[True]


def judge(
    network: Network, routine: Routine, steps: Sequence[str], finished: bool, weight: float
) -> tuple[list[Mistake], bool]:
    """The mistakes, and whether the order is a usual one.

    Missing steps, and steps that the task lacks, are always the graph's findings. Unless the model is alone,
    so are the others, and the model may name a wrong step only where none of them explains an unusual order.
    """
    places = [index for index, step in enumerate(steps) if step in routine.numbers]
    known = [steps[index] for index in places]
    if len(known) > RECENT_STEPS:
        raise BadInputError(f"The model checks at most {RECENT_STEPS} steps. Use the engine `graph`.")
    found = find_mistakes(routine, steps, finished)
    misplaced = [m for m in found if m.kind != "missing_step" and m.step in routine.numbers]
    if weight == 1:
        found, misplaced = [m for m in found if m not in misplaced], []
    if len(known) < 2:
        return found, True
    usual = right_order_chance(network, routine, known, weight) >= 0.5
    if weight == 1 or not (usual or misplaced):
        chances = wrong_step_chances(network, routine, known)
        if (at := likeliest(chances)) is not None and chances[at] > 0.5:
            reason = f'The model finds that "{routine.task.steps[known[at]]}" does not belong here.'
            found.append(Mistake("wrong_step", places[at], known[at], reason, chances[at]))
    return sorted(found, key=lambda mistake: mistake.index), usual


@dataclass(frozen=True)
class ModelAdviser:
    sight: Sight
    weights: Weights

    def predict(self, routine: Routine, history: Sequence[str], horizon: int) -> Prediction:
        require(self.sight.network, routine.task)
        hint = prompts.history_hint(routine, history, self.sight.network.config.graph)
        return foresee(self.sight, hint, routine, history, horizon, self.weights.next)

    def check(self, routine: Routine, steps: Sequence[str], finished: bool) -> tuple[list[Mistake], bool]:
        require(self.sight.network, routine.task)
        return judge(self.sight.network, routine, steps, finished, self.weights.order)
