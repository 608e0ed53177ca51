"""How one task is usually done: what prediction and checking need, learned from the task on demand."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property

import numpy as np

from core.expectations import Expectations
from core.graph import TaskGraph
from core.habits import Habits
from core.mining import mine_graph
from core.orders import Flags, Floats, Integers, log_precedence, step_numbers, task_orders, times_done
from core.prerequisites import Ordering, mine_ordering
from core.task import Task


class Routine:
    """Keep one for as long as its task is unchanged. Safe to share between threads.

    Each part is learned when first used. Arrays are indexed by `numbers`, and `ids` turns those back.
    """

    def __init__(self, task: Task) -> None:
        self.task = task
        self.numbers = step_numbers(task)
        self.ids = list(self.numbers)
        self.orders = task_orders(task)

    @cached_property
    def graph(self) -> TaskGraph:
        return mine_graph(self.task)

    @cached_property
    def ordering(self) -> Ordering:
        return mine_ordering(self.task)

    @cached_property
    def expectations(self) -> Expectations:
        return Expectations(self.task, self.ordering.pinned)

    @cached_property
    def habits(self) -> Habits:
        return Habits(self.orders, len(self.ids))

    @cached_property
    def times(self) -> Integers:
        """(orders, steps): how often each recorded order has each step."""
        return times_done(self.orders, len(self.ids))

    @cached_property
    def log_precedence(self) -> Floats:
        return log_precedence(self.orders, len(self.ids))

    @cached_property
    def log_precedence_from_end(self) -> Floats:
        """The same of the orders read backwards: about when a step is last done."""
        return log_precedence([replace(o, steps=o.steps[::-1]) for o in self.orders], len(self.ids))

    def name(self, number: int) -> str:
        return self.task.steps[self.ids[number]]

    def known(self, steps: Iterable[str]) -> list[int]:
        """The numbers of those step ids that are this task's."""
        return [self.numbers[step] for step in steps if step in self.numbers]

    def tally(self, numbers: Iterable[int]) -> Integers:
        return np.bincount(np.fromiter(numbers, np.int64), minlength=len(self.ids))

    def seen_with(self, step: int) -> Flags:
        """The steps that share a video or a document's method with this one."""
        return np.asarray(self.times[self.times[:, step] > 0].any(axis=0))
