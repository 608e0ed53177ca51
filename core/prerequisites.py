"""What must come first in a task, as opposed to what merely did."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from core.coincidences import direct_pairs, drop_coincidences
from core.graph import Origin, Prerequisite
from core.orders import RULE_WEIGHT, Flags, Floats, nearly_always, precedence, step_numbers, task_orders
from core.task import Task

# Rules may imply a pair that is less firm than a rule, but not one that holds in a smaller share than this.
IMPLIED_SHARE = 2 / 3
# Where steps move about, two of them easily keep their order by chance. So a rule's strength is its videos
# divided by one more than the steps that move around its two, counted up to this many.
MAX_FREE_STEPS = 5


@dataclass(frozen=True)
class Ordering:
    """A strict partial order of a task's steps. Each array is (steps, steps), and [a, b] is about a before b.

    `pinned` is the part that people pinned, and `firm` adds the approved documents. `shown` counts the videos
    that begin a before b, and `written` the documents that do. `strength` is in videos.
    """

    before: Flags
    pinned: Flags
    firm: Flags
    strength: Floats
    shown: Floats
    written: Floats

    @cached_property
    def settled(self) -> Flags:
        """The rules that are not tentative."""
        return self.strength >= RULE_WEIGHT

    def evidence(self, needs: int, step: int) -> tuple[int, int, Origin]:
        """The videos that keep a rule, the videos that show both its steps, and where the rule comes from."""
        support = int(self.shown[needs, step])
        total = support + int(self.shown[step, needs])
        if self.firm[needs, step]:
            return support, total, "pinned" if self.pinned[needs, step] else "approved"
        return support, total, "document" if self.written[needs, step] and support < RULE_WEIGHT else "mined"


def mine_ordering(task: Task) -> Ordering:
    """Pinned rules go in first, then the approved documents, then what the other orders agree on."""
    numbers, orders = step_numbers(task), task_orders(task)
    size = len(numbers)
    videos = [order for order in orders if order.kind == "video"]
    before, struck = np.zeros((2, size, size), bool)
    pins = sorted((numbers[rule.needs], numbers[rule.step]) for rule in task.rules if rule.holds)
    _add_pairs(before, pins, barred=struck)
    pinned = before.copy()
    for rule in task.rules:
        struck[numbers[rule.needs], numbers[rule.step]] |= not rule.holds

    approved = precedence([order for order in orders if order.kind == "approved"], size)
    _add_pairs(before, _strongest_first((approved > 0) & (approved.T == 0), approved), struck)
    firm = before.copy()

    support = precedence(orders, size)
    total = support + support.T
    agreed = nearly_always(support, total) & (support >= RULE_WEIGHT)
    # A document has to put its steps in some order, so it can't outvote a person's video that takes another.
    filmed = precedence(videos, size)
    agreed &= (filmed.T < 1) | nearly_always(filmed, filmed + filmed.T)
    _add_pairs(before, _strongest_first(agreed, support), struck | (support < IMPLIED_SHARE * total))

    shown = precedence(videos, size, weighed=False)
    written = precedence([order for order in orders if order.kind != "video"], size, weighed=False)
    stated = firm | ((written > 0) & (shown < RULE_WEIGHT))
    before = drop_coincidences(before, stated, orders)
    free = ((total > 0) & ~before & ~before.T).sum(axis=1)
    strength = np.maximum(
        support / (1 + np.minimum(free[:, None] + free, MAX_FREE_STEPS)), RULE_WEIGHT * stated
    )
    return Ordering(before, pinned, firm, strength * before, shown, written)


def prerequisites(task: Task, ordering: Ordering) -> tuple[Prerequisite, ...]:
    """The ordering's transitive reduction."""
    ids = list(step_numbers(task))
    rules = []
    for step, needs in np.argwhere(direct_pairs(ordering.before).T).tolist():
        support, total, origin = ordering.evidence(needs, step)
        rules.append(
            Prerequisite(
                step=ids[step],
                needs=ids[needs],
                support=support,
                total=total,
                origin=origin,
                tentative=not ordering.settled[needs, step],
            )
        )
    return tuple(rules)


def _strongest_first(pairs: Flags, support: Floats) -> list[tuple[int, int]]:
    """By the share of orders that agree. Among equals close steps go first, as they imply the distant ones."""
    first, second = np.nonzero(pairs)
    agree, disagree = support[first, second], support[second, first]
    depth = pairs.sum(axis=0)
    ranks = np.lexsort((depth[second] - depth[first], -(agree + 1) / (agree + disagree + 2)))
    return list(zip(first[ranks].tolist(), second[ranks].tolist(), strict=True))


def _add_pairs(before: Flags, pairs: Iterable[tuple[int, int]], barred: Flags) -> None:
    """Adds each pair with all it implies, unless that would close a cycle or newly imply a barred pair."""
    for first, second in pairs:
        if before[first, second] or before[second, first]:
            continue
        earlier = [first, *np.flatnonzero(before[:, first])]
        later = [second, *np.flatnonzero(before[second])]
        implied = np.ix_(earlier, later)
        if not (barred[implied] & ~before[implied]).any():
            before[implied] = True
