"""Tells a prerequisite from two steps that happened to keep their order in a handful of videos."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from core.orders import Flags, Floats, Order, precedence

# What each sign adds to the log-odds that a direct pair (a, b) is a real prerequisite.
LOG_ODDS = {
    "seen_adjacent": 1.5,
    "only_successor": 1.5,
    "crosses_strands": -2.0,
    "free_neighbours": -1.0,
    "reversed_among_free_steps": -4.0,
    "many_videos": 3.0,
}
FEW_VIDEOS = 6
# A reversal weighs against a pair until it has this many videos for each step that moves around it.
VIDEOS_PER_FREE_STEP = 3
# Up to this many steps, pairs are dropped one by one; past it several at once, to bound the rounds.
SMALL_TASK_STEPS = 32


def direct_pairs(before: Flags) -> Flags:
    """The transitive reduction of a transitive relation."""
    middle = before.any(axis=0) & before.any(axis=1)
    two_hops = before[:, middle].astype(np.float32) @ before[middle].astype(np.float32)
    return np.asarray(before & (two_hops == 0))


def drop_coincidences(before: Flags, kept: Flags, orders: Sequence[Order]) -> Flags:
    """`before` without its unlikely pairs, save those in `kept`. Dropping a direct pair keeps it transitive."""
    if not (before & ~kept).any():
        return before
    linked = np.flatnonzero(before.any(axis=0) | before.any(axis=1))
    among = np.ix_(linked, linked)
    adjacent = np.zeros_like(before)
    for order in orders:
        for pair in pairwise(dict.fromkeys(order.steps)):
            adjacent[pair] = True
    pairs, adjacent, kept = before[among], adjacent[among], kept[among]
    support = precedence(orders, len(before))[among]
    while True:
        first, second, odds = _log_odds(pairs, support, adjacent)
        unlikely = np.flatnonzero((odds < 0) & ~kept[first, second])
        if not unlikely.size:
            break
        count = 1 if len(linked) <= SMALL_TASK_STEPS else 1 + len(unlikely) // 2
        worst = unlikely[np.argsort(odds[unlikely], kind="stable")[:count]]
        pairs[first[worst], second[worst]] = False
    likely = np.zeros_like(before)
    likely[among] = pairs
    return likely


def _log_odds(before: Flags, support: Floats, adjacent: Flags) -> tuple[np.ndarray, np.ndarray, Floats]:
    """Each direct pair's two steps, and the log-odds that the pair is real."""
    direct = direct_pairs(before).astype(float)
    a, b = np.nonzero(direct)
    together = support + support.T > 0
    free = (together & ~before & ~before.T).astype(float)
    free_neighbours = (free[a] * free[b]).sum(axis=1)
    looseness = free.sum(axis=1)
    enough = VIDEOS_PER_FREE_STEP * (looseness[a] + looseness[b])
    signs = {
        "seen_adjacent": adjacent[a, b],
        "only_successor": direct.sum(axis=1)[a] == 1,
        # a also leads to a step that runs beside another prerequisite of b: two strands of work, interleaved.
        "crosses_strands": (direct @ free @ direct)[a, b] > 0,
        "free_neighbours": np.log1p(free_neighbours),
        # Where all else is fixed a reversal is a slip. Where steps move about, it is more of the same.
        "reversed_among_free_steps": (support[b, a] >= 1) & (support[a, b] < enough),
        "many_videos": np.log(np.maximum(support[a, b] / FEW_VIDEOS, 1)),
    }
    return a, b, np.sum([LOG_ODDS[sign] * signs[sign] for sign in signs], axis=0)
