"""What must come first in a task, as opposed to what merely did."""

from collections import Counter
from collections.abc import Sequence
from itertools import combinations

from core.graph import Prerequisite


def mine_prerequisites(sequences: Sequence[Sequence[str]], order: Sequence[str]) -> tuple[Prerequisite, ...]:
    before = Counter(pair for steps in sequences for pair in combinations(dict.fromkeys(steps), 2))
    earlier: dict[str, set[str]] = {}
    rules = []
    for index, step in enumerate(order):
        earlier[step] = set()
        for needs in reversed(order[:index]):
            support, total = before[needs, step], before[needs, step] + before[step, needs]
            if needs not in earlier[step] and total > 1 and support >= 0.9 * total:
                earlier[step] |= {needs, *earlier[needs]}
                rules.append(Prerequisite(step=step, needs=needs, support=support, total=total))
    return tuple(rules)
