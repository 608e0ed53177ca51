"""The next step and the plan on CrossTask, from true histories of at least one step."""

import math
import random
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import fmean

import numpy as np
from sklearn.linear_model import LogisticRegression

from benchmarks.figures import Figure
from benchmarks.sequences import HowTo, taught_by
from benchmarks.tally import calibration_error
from core.prediction import predict, rank_tasks
from core.routine import Routine

Steps = tuple[str, ...]
Guess = Callable[[Steps], str]
HORIZON = 5
RETRIEVED = 5


@dataclass(frozen=True)
class Case:
    """What was predicted at one moment of a test video, and what came."""

    future: Steps
    next: str
    plan: Steps
    confidence: float = 0.0


def next_steps_and_plans(how_tos: Sequence[HowTo]) -> Iterator[Figure]:
    routines = [Routine(taught_by(how_to.task, how_to.training)) for how_to in how_tos]
    ours, inferred = [], []
    for how_to, routine in zip(how_tos, routines, strict=True):
        for history, future in _moments(how_to):
            ours.append(_predicted(routine, history, future))
            inferred.append(_without_task(routines, routine, history, ours[-1]))
    baselines = {
        "most frequent successor": [case for h in how_tos for case in _rolled_out(h, _successor(h))],
        "logistic model": [case for h in how_tos for case in _rolled_out(h, _logistic(h))],
    }
    for name, score, target in (("next step", _next_accuracy, "56"), ("plan", _plan_accuracy, "44")):
        others = {baseline: score(cases) for baseline, cases in baselines.items()}
        yield Figure(f"CrossTask {name}, task given", score(ours), others, target)
        yield Figure(f"CrossTask {name}, task inferred from the history", score(inferred))
    error = calibration_error([c.confidence for c in ours], [float(c.next == c.future[0]) for c in ours])
    yield Figure("CrossTask next step, calibration error in points", error)


def graph_sources(how_tos: Sequence[HowTo]) -> Iterator[Figure]:
    """InsTALL's Table 6, whose third source is the whole training set above.

    CrossTask ships no pixels or titles to search, so random videos of the task stand in for the retrieved ones.
    """
    draw = random.Random(0)
    sources = {
        "wikiHow's list of steps alone": [taught_by(h.task, (), [h.written]) for h in how_tos],
        f"{RETRIEVED} training videos": [
            taught_by(h.task, draw.sample(h.training, RETRIEVED)) for h in how_tos
        ],
    }
    for source, tasks in sources.items():
        cases = [
            _predicted(routine, history, future)
            for how_to, routine in zip(how_tos, map(Routine, tasks), strict=True)
            for history, future in _moments(how_to)
        ]
        yield Figure(f"CrossTask next step, from {source}", _next_accuracy(cases))
        yield Figure(f"CrossTask plan, from {source}", _plan_accuracy(cases))


def _moments(how_to: HowTo) -> Iterator[tuple[Steps, Steps]]:
    for video in how_to.test:
        for at in range(1, len(video.steps)):
            yield video.steps[:at], video.steps[at : at + HORIZON]


def _predicted(routine: Routine, history: Steps, future: Steps) -> Case:
    prediction = predict(routine, history, len(future))
    step, probability = prediction.next[0]
    # Every case has a next step, so the probability is taken given that the video goes on.
    return Case(future, step, prediction.plan, probability / (1 - prediction.end_probability))


def _without_task(routines: Sequence[Routine], true: Routine, history: Steps, given: Case) -> Case:
    """As `predict` with names alone. Under a wrong task the prediction counts as wrong."""
    names = [true.task.steps[step] for step in history]
    readings = []
    for routine in routines:
        ids = {name: step for step, name in routine.task.steps.items()}
        readings.append((routine, [ids.get(name, name) for name in names]))
    return given if rank_tasks(readings)[0][0] is true else Case(given.future, "", ())


def _rolled_out(how_to: HowTo, guess: Guess) -> Iterator[Case]:
    for history, future in _moments(how_to):
        plan: Steps = ()
        for _ in future:
            plan += (guess(history + plan),)
        yield Case(future, plan[0], plan)


def _successor(how_to: HowTo) -> Guess:
    following: dict[str, Counter[str]] = defaultdict(Counter)
    for first, then in (pair for video in how_to.training for pair in pairwise(video.steps)):
        following[first][then] += 1
    return lambda history: following[history[-1]].most_common(1)[0][0]


def _logistic(how_to: HowTo) -> Guess:
    """On the last three steps, the set of steps done and the length of the history."""
    steps = list(how_to.task.steps)

    def features(history: Steps) -> list[float]:
        parts = (history[-1:], history[-2:-1], history[-3:-2], history)
        return [*(step in part for part in parts for step in steps), math.log(len(history))]

    known = [
        (video.steps[:at], video.steps[at]) for video in how_to.training for at in range(1, len(video.steps))
    ]
    model = LogisticRegression(max_iter=500).fit([features(h) for h, _ in known], [step for _, step in known])
    return lambda history: str(model.predict(np.array([features(history)]))[0])


def _next_accuracy(cases: Sequence[Case]) -> float:
    return 100 * fmean(case.next == case.future[0] for case in cases)


def _plan_accuracy(cases: Sequence[Case]) -> float:
    """Per position, where at least two steps remain. A position that the plan lacks is wrong."""
    long = [case for case in cases if len(case.future) >= 2]
    return 100 * fmean(
        case.plan[at : at + 1] == (step,) for case in long for at, step in enumerate(case.future)
    )
