"""InsTALL's Algorithm 1, with counts, probabilities, starts and ends."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import pairwise
from statistics import fmean

import numpy as np

from core.expectations import Expectations
from core.graph import Step, TaskGraph, Transition
from core.orders import Flags, step_numbers
from core.prerequisites import mine_ordering, prerequisites
from core.task import Task


def mine_graph(task: Task) -> TaskGraph:
    seen = [video.steps for video in task.demonstrations if video.spans]
    written = [order for procedure in task.procedures for order in procedure.orders]
    shown = Counter(step for steps in seen for step in set(steps))
    starts = Counter(steps[0] for steps in seen)
    ends = Counter(steps[-1] for steps in seen)
    numbers = step_numbers(task)
    ordering = mine_ordering(task)
    optional = Expectations(task, ordering.pinned).optional()
    return TaskGraph(
        id=task.id,
        name=task.name,
        videos=len(seen),
        steps=tuple(
            Step(
                id=step,
                name=task.steps[step],
                videos=shown[step],
                starts=starts[step],
                ends=ends[step],
                optional=bool(optional[numbers[step]]),
            )
            for step in _prerequisites_first(usual_order([*seen, *written]), numbers, ordering.before)
        ),
        transitions=_transitions(seen, written),
        prerequisites=prerequisites(task, ordering),
    )


def usual_order(sequences: Sequence[Sequence[str]]) -> list[str]:
    """Steps by the mean position, as a share of the sequence, at which they first appear."""
    positions = defaultdict(list)
    for sequence in sequences:
        firsts = list(dict.fromkeys(sequence))
        for index, step in enumerate(firsts):
            positions[step].append((index + 0.5) / len(firsts))
    return sorted(positions, key=lambda step: (fmean(positions[step]), step))


def _prerequisites_first(steps: Sequence[str], numbers: dict[str, int], before: Flags) -> list[str]:
    """`steps` in the order given, except that each waits for its prerequisites."""
    places = [numbers[step] for step in steps]
    before = before[np.ix_(places, places)]
    waiting = before.sum(axis=0)
    ordered = []
    for _ in steps:
        ready = int(np.argmax(waiting == 0))
        ordered.append(steps[ready])
        waiting -= before[ready]
        waiting[ready] = -1
    return ordered


def _transitions(seen: Sequence[Sequence[str]], written: Sequence[Sequence[str]]) -> tuple[Transition, ...]:
    """A step's probabilities sum to 1 over the videos that leave it or, where none does, the documents."""
    counts = Counter(pair for steps in seen for pair in pairwise(steps))
    described = Counter(pair for steps in written for pair in pairwise(steps) if pair[0] != pair[1])
    left = {source for source, _ in counts}
    weights = counts + Counter({pair: n for pair, n in described.items() if pair[0] not in left})
    totals: Counter[str] = Counter()
    for (source, _), weight in weights.items():
        totals[source] += weight
    return tuple(
        Transition(source=a, target=b, count=counts[a, b], probability=weights[a, b] / totals[a])
        for a, b in sorted({*counts, *described})
    )
