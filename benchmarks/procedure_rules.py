"""Mined prerequisites against the graphs that people drew for CaptainCook4D."""

from collections.abc import Collection, Iterator, Sequence
from itertools import combinations
from statistics import fmean

import networkx as nx

from benchmarks.figures import Figure
from benchmarks.sequences import END, START, Edge, Recipe, f1, taught_by
from core.mining import mine_graph
from core.task import Demonstration, Task

# The constants of core.coincidences and core.mistakes were chosen on every other recipe, by name.
HALVES = {"all 24 recipes": slice(None), "tuned half": slice(0, None, 2), "other half": slice(1, None, 2)}


def never_reversed(videos: Sequence[Demonstration]) -> set[Edge]:
    """The baseline: every pair of steps that is only ever begun in one order."""
    seen = {pair for video in videos for pair in combinations(dict.fromkeys(video.steps), 2)}
    return {(first, then) for first, then in seen if (then, first) not in seen}


def edges(recipes: Sequence[Recipe]) -> Iterator[Figure]:
    mined, baseline = [], []
    for recipe in recipes:
        task = taught_by(recipe.task, recipe.error_free())
        reduced = nx.transitive_reduction(nx.DiGraph(sorted(never_reversed(task.demonstrations))))
        mined.append(f1(_mined(task), recipe.drawn))
        baseline.append(f1(_with_ends(set(reduced.edges), task.steps), recipe.drawn))
    for name, half in HALVES.items():
        others = {"never reversed": fmean(baseline[half])}
        yield Figure(f"Prerequisite edges, mean F1, {name}", fmean(mined[half]), others, "90")


def _mined(task: Task) -> set[Edge]:
    return _with_ends({(rule.needs, rule.step) for rule in mine_graph(task).prerequisites}, task.steps)


def _with_ends(pairs: set[Edge], steps: Collection[str]) -> set[Edge]:
    firsts, thens = {first for first, _ in pairs}, {then for _, then in pairs}
    return (
        pairs | {(START, s) for s in steps if s not in thens} | {(s, END) for s in steps if s not in firsts}
    )
