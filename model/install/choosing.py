"""Constrained decoding as a tree: an answer can only be one of the candidates, token by token."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from core.orders import Flags, Floats

ROOT = -1


@dataclass(frozen=True)
class Fork:
    """After `node`, each token of `ways` leads on to the candidates listed with it."""

    node: int
    ways: dict[int, list[int]]


@dataclass
class Tree:
    """The candidates' tokens, as far as they must be read to tell the candidates apart.

    Past a candidate's last fork only one token is allowed, so the model need not be asked.
    """

    count: int
    tokens: list[int] = field(default_factory=list)
    parents: list[int] = field(default_factory=list)
    forks: list[Fork] = field(default_factory=list)

    def ancestry(self) -> Flags:
        """(nodes, nodes): at [a, b], whether b is a or comes before it."""
        sees = np.eye(len(self.tokens), dtype=bool)
        for node, parent in enumerate(self.parents):
            if parent != ROOT:
                sees[node] |= sees[parent]
        return sees

    def chances(self, logits: Sequence[Floats]) -> Floats:
        """Each candidate's probability, given the logits of each fork's ways."""
        log_chances = np.zeros(self.count)
        for fork, own in zip(self.forks, logits, strict=True):
            for candidates, share in zip(fork.ways.values(), own - np.logaddexp.reduce(own), strict=True):
                log_chances[candidates] += share
        return np.asarray(np.exp(log_chances))


def grow_tree(candidates: Sequence[Sequence[int]]) -> Tree:
    """The candidates differ, and each ends with a token that closes it, so that none begins another."""
    tree = Tree(len(candidates))
    growing = [(ROOT, 0, list(range(len(candidates))))]
    while growing:
        node, depth, members = growing.pop()
        ways: dict[int, list[int]] = defaultdict(list)
        for member in members:
            ways[candidates[member][depth]].append(member)
        if len(ways) > 1:
            tree.forks.append(Fork(node, dict(ways)))
        for token, onward in ways.items():
            if len(onward) > 1:
                tree.tokens.append(token)
                tree.parents.append(node)
                growing.append((len(tree.tokens) - 1, depth + 1, onward))
    return tree
