"""Steps, tasks, warnings and plans on CaptainCook4D's features."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from benchmarks.figures import Figure
from benchmarks.sequences import START, Recipe, Recording
from benchmarks.splits import NO_STEP, Split, Trial, labels
from benchmarks.tally import Tally, calibration_error
from benchmarks.tracking_baselines import Baselines, GraphFreePlanner
from core.mistakes import Mistake
from core.prediction import predict
from core.routine import Routine
from core.task import Procedure, Task
from model.hindsight import review, track
from model.prototypes import Embed
from model.recogniser import learn_recogniser
from model.repertoire import Repertoire
from model.tracker import Estimate
from model.watch import SURE_OF_TASK, Watch
from retrieval.runs.updates import next_steps

HORIZON = 5
RETRIEVED = 5


@dataclass(frozen=True)
class Followed:
    """One graph's view of a split's tasks."""

    repertoire: Repertoire
    routines: dict[str, Routine]


def measure(splits: Sequence[Split], embed: Embed) -> Iterator[Figure]:
    tally = Tally()
    for split in splits:
        _measure_split(split, embed, tally)

    def figure(measure: str, key: str, *others: str, target: str = "") -> Figure:
        return Figure(
            f"CaptainCook4D {measure}", tally[key], {o: tally[f"{o} {key}"] for o in others}, target
        )

    simple = ("linear per frame", "smoothed", "graph HMM")
    yield figure("step, in-step seconds, task not given", "step free", *simple, target="54")
    yield figure("step, in-step seconds, task given", "step given", *simple, target="62")
    yield figure("task at the recording's end", "task", "graph HMM", target="95")
    for when, text, targets in (("all", "", ("<= 50", ">= 33.3")), ("live", ", before the end", ("", ""))):
        yield figure(
            f"false warnings per 100 error-free recordings{text}", f"false {when}", target=targets[0]
        )
        yield figure(f"faulty recordings with a right warning{text}", f"caught {when}", target=targets[1])
        yield figure(f"warnings that are right{text}", f"right {when}")
    for mode, text in (("free", "task not given"), ("given", "task given")):
        yield figure(f"step or no step, all seconds, {text}", f"all {mode}", *simple)
        error = calibration_error(tally.values[f"confidence {mode}"], tally.values[f"both {mode}"])
        yield Figure(f"CaptainCook4D calibration error in points, {text}", error)
    yield figure("step with look-ahead, in-step seconds, task not given", "offline")
    yield figure("unknown task at the end, its recipe left out of the library", "unknown")
    for key, text in (("AP", "next step (AP)"), ("PP", "plan (PP)"), ("PP+", "plan, task given (PP+)")):
        yield figure(f"{text} from recognised history", key, "no graph")
    error = calibration_error(tally.values["AP chance"], tally.values["AP"])
    yield Figure("CaptainCook4D next step, calibration error in points", error)
    for source in SOURCES:
        for key in ("step free", "task", "AP", "PP", "PP+"):
            name = {"step free": "step (AR)", "task": "task (TR)"}.get(key, key)
            yield figure(f"{name}, graph from {source}", f"{source} {key}")


def said(estimates: Sequence[Estimate]) -> np.ndarray:
    """A step's id is its task's alone, so "no step", "unknown task" and a wrong task all count as wrong steps."""
    return np.array([estimate.step or NO_STEP for estimate in estimates])


def _few_videos(task: Task, _: Recipe) -> Task:
    """The features are in no text space, so the first videos by id stand in for the retrieved ones."""
    return replace(task, demonstrations=task.demonstrations[:RETRIEVED])


def _written(task: Task, recipe: Recipe) -> Task:
    """One order that keeps the graph people drew stands in for wikiHow's list. It gives no durations."""
    order, left = [START], set(recipe.task.steps)
    while left:
        order.append(
            min(left, key=lambda step: (sum(a in left - {step} for a, b in recipe.drawn if b == step), step))
        )
        left.remove(order[-1])
    steps = tuple(step for step in order if step in task.steps)
    return replace(task, demonstrations=(), procedures=(Procedure(task.id, steps, (steps,)),))


SOURCES = {f"{RETRIEVED} videos": _few_videos, "a written list": _written}


def _measure_split(split: Split, embed: Embed, tally: Tally) -> None:
    recogniser = learn_recogniser(split.tasks, split.frames.get, embed, None)

    def followed(tasks: Sequence[Task]) -> Followed:
        return Followed(Repertoire(tasks, recogniser), {task.id: Routine(task) for task in tasks})

    whole = followed(split.tasks)
    sources = {
        name: followed(list(map(make, split.tasks, split.recipes, strict=True)))
        for name, make in SOURCES.items()
    }
    baselines, planner = (
        Baselines(split.tasks, split.frames),
        GraphFreePlanner(split.tasks, split.frames, HORIZON),
    )
    for trial in split.trials:
        truth = labels(trial.recording.video.spans, trial.frames)
        inside = truth != NO_STEP
        runs = _follow(whole, trial, tally, "")
        for name, source in sources.items():
            _follow(source, trial, tally, f"{name} ")
        for mode, task in (("free", None), ("given", trial.task)):
            right = said(runs[mode]) == truth
            tally.add(f"all {mode}", right)
            tally.add(f"both {mode}", right & [_task(estimate) == trial.task for estimate in runs[mode]])
            tally.add(f"confidence {mode}", [estimate.confidence for estimate in runs[mode]])
            for name, guesses in baselines.guesses(trial.frames, task).items():
                tally.add(f"{name} step {mode}", (guesses == truth)[inside])
                tally.add(f"{name} all {mode}", guesses == truth)
                if task is None:
                    tally.add(f"{name} task", baselines.task_of(guesses[-1]) == trial.task)
        for seconds, future in _moments(trial):
            free = planner.plan(trial.frames, seconds, None)
            _add_plans(
                tally, "no graph ", future, free[:1], free, planner.plan(trial.frames, seconds, trial.task)
            )
        _warnings(whole, trial, runs["free"], tally)
    for absent in split.tasks:
        others = [other for other in split.tasks if other is not absent]
        without = Repertoire(others, learn_recogniser(others, split.frames.get, embed, None))
        for trial in [trial for trial in split.trials if trial.task == absent.id]:
            tally.add("unknown", list(track(without, trial.frames))[-1].task is None)


def _follow(followed: Followed, trial: Trial, tally: Tally, prefix: str) -> dict[str, list[Estimate]]:
    truth = labels(trial.recording.video.spans, trial.frames)
    runs = {
        mode: list(track(followed.repertoire, trial.frames, task))
        for mode, task in (("free", None), ("given", trial.task))
    }
    for mode, estimates in runs.items():
        tally.add(f"{prefix}step {mode}", (said(estimates) == truth)[truth != NO_STEP])
    tally.add(f"{prefix}task", _task(runs["free"][-1]) == trial.task)

    def ahead(estimate: Estimate) -> tuple[tuple[str, ...], tuple[str, ...], float]:
        if estimate.task is None:
            return (), (), 0.0
        prediction = predict(followed.routines[estimate.task.id], estimate.path, HORIZON)
        offered = next_steps(estimate.task, prediction, estimate.confidence)
        if not offered:
            return (), (), 0.0
        return (prediction.next[0][0],), prediction.plan, offered[0].probability

    for seconds, future in _moments(trial):
        last = min(max(math.ceil(seconds) - 1, 0), len(truth) - 1)
        following, plan, chance = ahead(runs["free"][last])
        _add_plans(tally, prefix, future, following, plan, ahead(runs["given"][last])[1])
        tally.add(f"{prefix}AP chance", chance)
    return runs


def _moments(trial: Trial) -> Iterator[tuple[float, tuple[str, ...]]]:
    """The start of each step but the first, with the steps from there on. Only earlier frames may be used."""
    video = trial.recording.video
    return ((span.start_seconds, video.steps[at : at + HORIZON]) for at, span in enumerate(video.spans) if at)


def _add_plans(tally: Tally, prefix: str, future: tuple[str, ...], *guesses: tuple[str, ...]) -> None:
    following, free, given = guesses
    tally.add(f"{prefix}AP", following == future[:1])
    if len(future) >= 2:
        for key, plan in (("PP", free), ("PP+", given)):
            tally.add(prefix + key, [plan[at : at + 1] == (step,) for at, step in enumerate(future)])


def _warnings(followed: Followed, trial: Trial, estimates: list[Estimate], tally: Tally) -> None:
    """As a run gives them: frame by frame, and then those that its end brings out."""
    watch, last, recording = Watch(followed.routines), estimates[-1], trial.recording
    live = [mistake for estimate in estimates for mistake in watch.advise(estimate).warnings]
    seen = review(followed.repertoire, trial.frames, last.task.id) if last.task else None
    late = []
    if seen and last.task and last.task_confidence >= SURE_OF_TASK:
        late = list(filter(watch.is_news, seen.mistakes(followed.routines[last.task.id])))
    truth = labels(recording.video.spans, trial.frames)
    tally.add("offline", (labels(seen.spans if seen else (), trial.frames) == truth)[truth != NO_STEP])
    for when, warnings in (("live", live), ("all", live + late)):
        rights = [_is_right(warning, recording) for warning in warnings]
        tally.add(f"right {when}", rights)
        if recording.error_free:
            tally.add(f"false {when}", len(warnings))
        elif recording.missed or recording.misordered:
            tally.add(f"caught {when}", any(rights))


def _is_right(warning: Mistake, recording: Recording) -> bool:
    """It names a step tagged missing, or two steps that truly came the wrong way round, one of them tagged."""
    steps = recording.video.steps
    tagged = {steps[place] for place in recording.misordered}
    if warning.kind == "wrong_step":
        return warning.step in tagged
    if warning.kind == "missing_step" and warning.step in recording.missed:
        return True
    if warning.step not in steps or warning.other not in steps or not {warning.step, warning.other} & tagged:
        return False
    return warning.kind == "out_of_order" or steps.index(warning.other) < steps.index(warning.step)


def _task(estimate: Estimate) -> str | None:
    return estimate.task.id if estimate.task else None
