"""Real mistakes in CaptainCook4D, and the made-up ones of InsTALL §4.4."""

import math
import random
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import combinations, pairwise
from statistics import fmean

import networkx as nx

from benchmarks.figures import Figure
from benchmarks.procedure_rules import HALVES, never_reversed
from benchmarks.sequences import END, START, Edge, HowTo, Recipe, Recording, f1, taught_by
from core.mistakes import find_mistakes, usual_order
from core.routine import Routine
from core.task import Demonstration

Steps = Sequence[str]
# The places flagged as out of order, the steps flagged as missing, and the number of alarms of any kind.
Verdict = tuple[set[int], set[str], int]
Judge = Callable[[Recipe, Recording], Verdict]
SHUFFLES = 5


def real_mistakes(recipes: Sequence[Recipe]) -> Iterator[Figure]:
    judges: dict[str, Judge] = {
        "never reversed": lambda c, r: _by_pairs(c, r, never_reversed(c.error_free(r)), both=False),
        "drawn graphs": lambda c, r: _by_pairs(c, r, _drawn_pairs(c), both=False),
        "never reversed, both steps flagged": lambda c, r: _by_pairs(
            c, r, never_reversed(c.error_free(r)), both=True
        ),
        "drawn graphs, both steps flagged": lambda c, r: _by_pairs(c, r, _drawn_pairs(c), both=True),
    }
    measures = (
        '"Order Error" F1',
        "False alarms per 100 steps of error-free recordings",
        '"Missing Step" F1',
    )
    for name, half in HALVES.items():
        ours = _score(recipes[half], lambda c, r: _checked(c, r, c.error_free(r)))
        others = {
            judge: _score(recipes[half], judges[judge])
            for judge in list(judges)[: 4 if half.step is None else 1]
        }
        for at, (measure, target) in enumerate(zip(measures, ("68", "≤ 2", "≥ 98"), strict=True)):
            yield Figure(
                f"{measure}, {name}", ours[at], {j: scores[at] for j, scores in others.items()}, target
            )
    sloppy = _score(recipes, lambda c, r: _checked(c, r, _all_but(c, r)))
    baseline = _score(recipes, lambda c, r: _by_pairs(c, r, never_reversed(_all_but(c, r)), both=True))
    label = '"Order Error" F1, learning from all other recordings, 57% of them with errors'
    yield Figure(label, sloppy[0], {"never reversed, both steps flagged": baseline[0]})


def replaced_steps(recipes: Sequence[Recipe]) -> Iterator[Figure]:
    """Each step of each error-free recording in turn gives way to a step never seen beside it."""
    draw = random.Random(0)
    hits, baseline_hits = [], []
    for recipe in recipes:
        beside = defaultdict(set)
        for first, then in (pair for video in recipe.error_free() for pair in pairwise(video.steps)):
            beside[first].add(then)
            beside[then].add(first)
        for recording in (r for r in recipe.recordings if r.error_free):
            others, steps = recipe.error_free(recording), recording.video.steps
            routine, chain = Routine(taught_by(recipe.task, others)), _chain(others)
            for at, step in enumerate(steps):
                if strangers := sorted(recipe.task.steps.keys() - beside[step] - {step}):
                    changed = (*steps[:at], draw.choice(strangers), *steps[at + 1 :])
                    found = [m.index for m in find_mistakes(routine, changed, True) if m.kind == "wrong_step"]
                    hits.append(found == [at])
                    fits = [into + out for into, out in pairwise(chain(changed))]
                    baseline_hits.append(fits.index(min(fits)) == at)
    baseline = {"least likely in a first-order chain": 100 * fmean(baseline_hits)}
    yield Figure("Index of a replaced step, CaptainCook4D", 100 * fmean(hits), baseline, "95")


def shuffled_orders(how_tos: Sequence[HowTo]) -> Iterator[Figure]:
    """Each test video against shuffles of it that match no video of its task. Balanced accuracy."""
    draw = random.Random(0)
    hits = defaultdict(list)
    for how_to in how_tos:
        routine, chain = Routine(taught_by(how_to.task, how_to.training)), _chain(how_to.training)
        recorded = {video.steps for video in how_to.task.demonstrations}
        known = [
            (fmean(chain(s)), true) for s, true in _true_and_shuffled(how_to.training, recorded, draw, 1)
        ]
        _, threshold = max((sum((fit >= cut) == true for fit, true in known), cut) for cut, _ in known)
        for steps, true in _true_and_shuffled(how_to.test, recorded, draw, SHUFFLES):
            misordered = any(m.kind != "missing_step" for m in find_mistakes(routine, steps))
            hits["usual"].append(usual_order(routine, steps) == true)
            hits["mistakes"].append(misordered != true)
            hits["chain"].append((fmean(chain(steps)) >= threshold) == true)
            hits["unseen"].append(all(pair in _pairs(routine) for pair in pairwise(steps)) == true)
    share = {name: 100 * fmean(values) for name, values in hits.items()}
    baselines = {
        "first-order chain, fitted threshold": share["chain"],
        "any unseen transition": share["unseen"],
    }
    yield Figure("True or shuffled order, CrossTask, by `usual_order`", share["usual"], baselines, "86")
    yield Figure("The same, by whether `mistakes` names a broken rule", share["mistakes"])


def _pairs(routine: Routine) -> set[Edge]:
    return {(transition.source, transition.target) for transition in routine.graph.transitions}


def _true_and_shuffled(
    videos: Sequence[Demonstration], recorded: set[tuple[str, ...]], draw: random.Random, times: int
) -> Iterator[tuple[Steps, bool]]:
    """A video whose shuffles were all recorded gives no pair."""
    for video in list(videos) * times:
        shuffles = (tuple(draw.sample(video.steps, len(video.steps))) for _ in range(100))
        if shuffled := next((steps for steps in shuffles if steps not in recorded), None):
            yield video.steps, True
            yield shuffled, False


def _chain(videos: Sequence[Demonstration]) -> Callable[[Steps], list[float]]:
    """Gives the log-probability of each transition of a sequence, those from START and to END included."""
    pairs = Counter(pair for video in videos for pair in pairwise((START, *video.steps, END)))
    leaving = Counter(step for video in videos for step in (START, *video.steps))
    return lambda steps: [
        math.log((pairs[pair] + 0.1) / (leaving[pair[0]] + 0.1 * len(leaving)))
        for pair in pairwise((START, *steps, END))
    ]


def _all_but(recipe: Recipe, recording: Recording) -> list[Demonstration]:
    return [other.video for other in recipe.recordings if other is not recording]


def _checked(recipe: Recipe, recording: Recording, videos: Sequence[Demonstration]) -> Verdict:
    mistakes = find_mistakes(Routine(taught_by(recipe.task, videos)), recording.video.steps, finished=True)
    misordered = {mistake.index for mistake in mistakes if mistake.kind == "out_of_order"}
    return misordered, {mistake.step for mistake in mistakes if mistake.kind == "missing_step"}, len(mistakes)


def _by_pairs(recipe: Recipe, recording: Recording, rules: set[Edge], both: bool) -> Verdict:
    """Flags a step that comes before one it needs, or `both`; and as missing, what every other recording has."""
    steps = recording.video.steps
    broken = [(a, b) for a, b in combinations(range(len(steps)), 2) if (steps[b], steps[a]) in rules]
    flagged = {at for a, b in broken if steps.index(steps[b]) == b for at in ((a, b) if both else (a,))}
    missing = set.intersection(*(set(video.steps) for video in recipe.error_free(recording))) - set(steps)
    return flagged, missing, len(flagged)


def _drawn_pairs(recipe: Recipe) -> set[Edge]:
    pairs = set(nx.transitive_closure(nx.DiGraph(sorted(recipe.drawn))).edges)
    return {(first, then) for first, then in pairs if (then, first) not in pairs}


def _score(recipes: Sequence[Recipe], judge: Judge) -> tuple[float, float, float]:
    verdicts = [(r, judge(recipe, r)) for recipe in recipes for r in recipe.recordings]
    misordered = f1(
        ((at, place) for at, (_, verdict) in enumerate(verdicts) for place in verdict[0]),
        ((at, place) for at, (recording, _) in enumerate(verdicts) for place in recording.misordered),
    )
    missing = f1(
        ((at, step) for at, (_, verdict) in enumerate(verdicts) for step in verdict[1]),
        ((at, step) for at, (recording, _) in enumerate(verdicts) for step in recording.missed),
    )
    alarms = sum(verdict[2] for recording, verdict in verdicts if recording.error_free)
    return misordered, 100 * alarms / sum(len(r.video.steps) for r, _ in verdicts if r.error_free), missing
