"""The orders in which a task was shown or written, each weighed by how far it can be trusted."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from core.task import Demonstration, Task

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]
Integers = NDArray[np.int64]

# Weights, in videos labelled by people. One video can't make a rule; one document can.
RULE_WEIGHT = 2.0
DOCUMENT_WEIGHT = 2.0
ALIGNED_WEIGHT = 0.5


@dataclass(frozen=True)
class Order:
    """`steps` are places in the task's sorted step ids."""

    steps: tuple[int, ...]
    weight: float
    kind: Literal["video", "document", "approved"]


def step_numbers(task: Task) -> dict[str, int]:
    return {step: number for number, step in enumerate(sorted(task.steps))}


def task_orders(task: Task) -> list[Order]:
    """Sorted, so that nothing learned from them depends on the order of the task's videos and documents."""
    numbers = step_numbers(task)
    orders = [
        Order(tuple(numbers[step] for step in video.steps), _weight(video), "video")
        for video in task.demonstrations
        if video.spans
    ]
    orders += [
        Order(tuple(numbers[s] for s in steps), DOCUMENT_WEIGHT, "approved" if text.approved else "document")
        for text in task.procedures
        for steps in text.orders
    ]
    return sorted(orders, key=lambda order: (order.kind, order.steps, order.weight))


def _weight(video: Demonstration) -> float:
    weights = [ALIGNED_WEIGHT * span.confidence if span.source == "aligner" else 1.0 for span in video.spans]
    return max(fmean(weights), 0.01)


def weights_of(orders: Sequence[Order]) -> Floats:
    return np.array([order.weight for order in orders], float)


def times_done(orders: Sequence[Order], size: int) -> Integers:
    """(orders, size): how often each order has each step."""
    rows = [np.bincount(order.steps, minlength=size) for order in orders]
    return np.array(rows, np.int64).reshape(len(orders), size)


def precedence(orders: Sequence[Order], size: int, *, weighed: bool = True) -> Floats:
    """(size, size): at [a, b], the orders that have both steps and begin a before they begin b."""
    before = np.zeros((size, size))
    for order in orders:
        firsts = list(dict.fromkeys(order.steps))
        block = np.full((len(firsts), len(firsts)), order.weight if weighed else 1.0)
        before[np.ix_(firsts, firsts)] += np.triu(block, 1)
    return before


def log_precedence(orders: Sequence[Order], size: int) -> Floats:
    """(size, size): log(2 P(a is begun before b)), which is 0 for a pair of which nothing is known."""
    before = precedence(orders, size) + 0.5
    return np.asarray(np.log(2 * before / (before + before.T)))


def order_log_odds(log_precedences: Floats, steps: Sequence[int]) -> float:
    """For this order against a shuffle, taking its pairs of steps as independent."""
    firsts = list(dict.fromkeys(steps))
    return float(np.triu(log_precedences[np.ix_(firsts, firsts)], 1).sum())


def nearly_always(support: Floats, total: Floats | float) -> Flags:
    """Whether the exceptions are few enough to be slips: 1 of 5, 2 of 10, 3 of 20, 19 of 150."""
    allowed = np.minimum(total / 5, total / 8 + 1)
    holds: Flags = (support > 0) & (total - support <= allowed + 1e-9)
    return holds
