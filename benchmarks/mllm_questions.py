"""Puts the same questions about a test video to the models, to the tracker, and to VQG and the tracker fused."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from random import Random

import numpy as np
import torch

from benchmarks.splits import Trial
from benchmarks.tally import Tally
from core.mistakes import Mistake, find_mistakes, usual_order_chance
from core.prediction import predict
from core.routine import Routine
from core.task import Task
from model.install import answers
from model.install.dialogs import step_at
from model.install.distractors import Distractors
from model.install.fusion import Weights, fuse, likeliest
from model.install.network import Network
from model.install.prompts import HORIZON, Hint, Kind, hint_text, history_hint, named, question, tracked_hint
from model.install.stream import Sight, Stream
from model.repertoire import Repertoire
from model.tracker import Estimate, Tracker
from model.watch import SURE_OF_TASK

# The sample: the step every so many seconds, every next step, a plan at every so many steps, and for each video
# so many wrong steps and shuffles.
STEP_SECONDS = 40
PLAN_STEPS = 4
MISTAKES = 3
MODEL = "VQG"


@dataclass(frozen=True)
class Moment:
    """`forced` is the tracker's estimate for its likeliest task, also where it would say "unknown task"."""

    tracker: Tracker
    estimate: Estimate
    forced: Estimate
    sights: Mapping[str, Sight]
    hint: Hint

    def hint_for(self, name: str) -> Hint:
        return self.hint if self.sights[name].network.config.graph else Hint()


class Examination:
    """`tally` has each answer's rightness under "SYSTEM MEASURE". No task is given, except for PP+."""

    def __init__(
        self, repertoire: Repertoire, networks: Mapping[str, Network], fusions: Mapping[str, Weights]
    ) -> None:
        self._repertoire, self._networks, self._fusions = repertoire, networks, fusions
        self._tasks = [member.task for member in repertoire.members.values()]
        self._routines = {task.id: Routine(task) for task in self._tasks}
        self._any_task = Task(
            "", "", {step: name for task in self._tasks for step, name in task.steps.items()}
        )
        self.tally = Tally()
        self._ends: dict[str, list[int]] = defaultdict(list)

    def examine(self, trial: Trial, trials: Sequence[Trial]) -> None:
        video, frames = trial.recording.video, trial.frames
        trackers = Tracker(self._repertoire), Tracker(self._repertoire, trial.task)
        streams = {name: Stream(network) for name, network in self._networks.items()}
        # A question about the next step sees only the frames before it begins.
        before = [min(max(math.ceil(span.start_seconds), 1), len(frames.times)) - 1 for span in video.spans]
        for second, evidence in enumerate(self._repertoire.recogniser.evidence(frames)):
            estimates = [tracker.weigh(float(frames.times[second]), evidence) for tracker in trackers]
            for stream in streams.values():
                stream.add(torch.tensor(frames.vectors[second]))
            sampled, last = second % STEP_SECONDS == STEP_SECONDS // 2, second == len(frames.times) - 1
            if not (sampled or last or second in before):
                continue
            sights = {name: stream.sight for name, stream in streams.items()}
            free, given = (self._moment(*pair, sights) for pair in zip(trackers, estimates, strict=True))
            if sampled:
                self._recognise(free, step_at(video.spans, second))
            for at in (at for at in range(1, len(before)) if before[at] == second):
                self._foresee(free, video.steps[at])
                if (at + len(video.steps)) % PLAN_STEPS == 0 and at + 1 < len(video.steps):
                    self._plan(free, video.steps[at : at + HORIZON], "PP")
                    self._plan(given, video.steps[at : at + HORIZON], "PP+")
            if last:
                self._add("TR", self._tasks_chosen(free), trial.task)
        self._check(trial, trials)
        for key, values in self.tally.values.items():
            self._ends[key].append(len(values))

    def gain(self, better: str, worse: str) -> tuple[float, float]:
        """In points, with its standard error. A video's answers go together, so videos are the sample."""
        videos = np.split(
            np.subtract(self.tally.values[better], self.tally.values[worse]), self._ends[better][:-1]
        )
        gain = (self.tally[better] - self.tally[worse]) / 100
        spread = math.hypot(*((video - gain).sum() for video in videos))
        return 100 * gain, 100 * spread / len(self.tally.values[better])

    def _moment(self, tracker: Tracker, estimate: Estimate, sights: Mapping[str, Sight]) -> Moment:
        forced = tracker.estimate(estimate.time, likeliest(tracker.task_chances()), 1.0)
        hint = Hint()
        if estimate.task:
            hint = tracked_hint(history_hint(self._routines[estimate.task.id], estimate.path), estimate)
        return Moment(tracker, estimate, forced, sights, hint)

    def _tasks_chosen(self, moment: Moment) -> dict[str, str]:
        """Fused as in a run: the model has a say while the tracker is unsure."""
        believed = moment.tracker.task_chances()
        if len(believed) == 1:
            return dict.fromkeys(("tracker", *self._networks, *self._fusions), likeliest(believed))
        said = {
            n: answers.which_task(sight, moment.hint_for(n), self._tasks)
            for n, sight in moment.sights.items()
        }
        unsure = max(believed.values()) < SURE_OF_TASK
        fused = {
            n: fuse(believed, said[MODEL], weights.task * unsure) for n, weights in self._fusions.items()
        }
        return {name: likeliest(chances) for name, chances in ({"tracker": believed} | said | fused).items()}

    def _steps_chosen(self, moment: Moment, kind: Kind) -> dict[str, str | None]:
        """A model chooses among all tasks' steps. The tracker, fused or not, keeps to its likeliest task."""
        said = {
            n: answers.which_step(s, moment.hint_for(n), self._any_task, kind)
            for n, s in moment.sights.items()
        }
        task = likeliest(moment.tracker.task_chances())
        routine, believed = self._routines[task], moment.tracker.step_chances(task)
        if kind == "ap":
            believed = dict(predict(routine, moment.forced.path, 1).next)
        own: dict[str | None, float] = {step: said[MODEL][step] for step in believed if step}
        own = {step: chance / sum(own.values()) for step, chance in own.items()}
        fused = {n: fuse(believed, own, w.next if kind == "ap" else w.step) for n, w in self._fusions.items()}
        alone = {"tracker": fuse(believed, own, 0)}
        return {name: likeliest(chances) for name, chances in (alone | said | fused).items()}

    def _recognise(self, moment: Moment, step: str | None) -> None:
        if step:
            self._add("AR", self._steps_chosen(moment, "ar"), step)
        tracker, estimate = moment.tracker, moment.estimate
        live: dict[str, str | None] = dict.fromkeys(("tracker", *self._fusions), estimate.step)
        if task := estimate.task:
            said = answers.which_step(moment.sights[MODEL], moment.hint, task)
            for name, weights in self._fusions.items():
                fused = fuse(tracker.step_chances(task.id), said, weights.step)
                live[name] = tracker.estimate(estimate.time, task.id, estimate.task_confidence, fused).step
        self._add("live", live, step)

    def _foresee(self, moment: Moment, step: str) -> None:
        self._add("AP", self._steps_chosen(moment, "ap"), step)

    def _plan(self, moment: Moment, future: Sequence[str], key: str) -> None:
        weights = {MODEL: 1.0, "together": self._fusions["together"].next}
        for name, task in self._tasks_chosen(moment).items():
            routine, path = (
                self._routines[task],
                moment.tracker.estimate(moment.estimate.time, task, 1.0).path,
            )
            if name in weights:
                sight = moment.sights[MODEL]
                plan = answers.foresee(
                    sight, moment.hint, routine, path, HORIZON, weights[name], key == "PP+"
                ).plan
            elif name in self._networks:
                plan = _plan_freely(moment.sights[name], routine.task, key == "PP+")
            elif name == "tracker":
                plan = predict(routine, path, HORIZON).plan
            else:
                continue
            self.tally.add(f"{name} {key}", [plan[at : at + 1] == (step,) for at, step in enumerate(future)])
            self.tally.add(f"{name} off graph", _leaves_graph(routine, path, plan))

    def _check(self, trial: Trial, trials: Sequence[Trial]) -> None:
        """Distractors keep clear of the test videos' orders too."""
        routine, draw = self._routines[trial.task], Random(trial.recording.video.video_id)
        tested = tuple(other.recording.video for other in trials if other.task == trial.task)
        distractors = Distractors(replace(routine.task, demonstrations=routine.task.demonstrations + tested))
        steps = tuple(step for step in trial.recording.video.steps if step in routine.numbers)
        for _ in range(MISTAKES):
            if replaced := distractors.replaced(steps, draw):
                self._add("wrong step", self._wrong_steps(routine, replaced[0]), replaced[1])
            if shuffled := distractors.shuffled(steps, draw):
                self._add("wrong order", self._orders_right(routine, shuffled), False)
                self._add("wrong order", self._orders_right(routine, steps), True)

    def _wrong_steps(self, routine: Routine, steps: Sequence[str]) -> dict[str, int | None]:
        said = {
            n: answers.wrong_step_chances(network, routine, steps) for n, network in self._networks.items()
        }
        fused = answers.judge(self._networks[MODEL], routine, steps, True, self._fusions["together"].order)[0]
        found = {"tracker": _surest(find_mistakes(routine, steps, True)), "together": _surest(fused)}
        return found | {name: likeliest(chances | {None: 0.0}) for name, chances in said.items()}

    def _orders_right(self, routine: Routine, steps: Sequence[str]) -> dict[str, bool]:
        said = {
            n: answers.right_order_chance(network, routine, steps, 1) for n, network in self._networks.items()
        }
        usual = usual_order_chance(routine, steps)
        sides = [{True: chance, False: 1 - chance} for chance in (usual, said[MODEL])]
        fused = {
            name: fuse(sides[0], sides[1], weights.order)[True] for name, weights in self._fusions.items()
        }
        return {name: chance >= 0.5 for name, chance in ({"tracker": usual} | said | fused).items()}

    def _add(self, key: str, given: Mapping[str, object], truth: object) -> None:
        for name, answer in given.items():
            self.tally.add(f"{name} {key}", answer == truth)


def _plan_freely(sight: Sight, task: Task, task_given: bool) -> tuple[str, ...]:
    """VQ has no path and no rules: it names any of the task's steps that is not yet in its plan, or stops."""
    plan: list[str] = []
    text = hint_text(Hint()) + question("pp+" if task_given else "pp", task.name)
    while len(plan) < HORIZON:
        options = {step: named(name) for step, name in task.steps.items() if step not in plan}
        chances, sight = sight.choose(text, options | ({"": ""} if plan else {}))
        if not (step := likeliest(chances)):
            break
        plan.append(step)
        text = options[step]
    return tuple(plan)


def _leaves_graph(routine: Routine, path: Sequence[str], plan: Sequence[str]) -> bool:
    """Whether the plan names a step that the task lacks, or begins a step before one that it needs."""
    new = routine.known(step for step in dict.fromkeys(plan) if step not in path)
    misordered = any(routine.ordering.before[later, first] for first, later in combinations(new, 2))
    return misordered or not set(plan) <= routine.task.steps.keys()


def _surest(mistakes: Sequence[Mistake]) -> int | None:
    """Of the steps that are called wrong or, failing those, out of order."""
    placed = [mistake for mistake in mistakes if mistake.kind != "missing_step"]
    return max(placed, key=lambda m: (m.kind == "wrong_step", m.confidence)).index if placed else None
