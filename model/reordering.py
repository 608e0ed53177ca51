"""The order in which a video shows the steps: the written one, unless the evidence is against it."""

import math
from bisect import bisect_left
from collections.abc import Sequence

import numpy as np

from model.chain import Chain, log_likelihood, occupancy

# Log odds against one step being out of place, and against the written order meaning nothing at all.
MOVE_COST, SHUFFLE_COST = 3.5, 1.5
ROUNDS = 3
MOVES_TRIED = 12


def likeliest_order(chain: Chain) -> tuple[float, list[int]]:
    """Climbs from the written order, and from that in which each step alone matches best. With its score."""
    best_moments = [_best_moment(chain, step) for step in range(len(chain.rows))]
    written = list(range(len(chain.rows)))
    starts = dict.fromkeys([tuple(written), tuple(sorted(written, key=best_moments.__getitem__))])
    return max((_climb(chain, list(start), best_moments) for start in starts), key=lambda found: found[0])


def _best_moment(chain: Chain, step: int) -> int:
    key = chain.key[chain.rows[step]]
    moments, strengths = key.argmax(axis=1), np.ptp(key, axis=1)
    by_time = np.argsort(moments)
    # The median, by strength, of its sentences' best moments.
    return int(moments[by_time][np.searchsorted(np.cumsum(strengths[by_time]), strengths.sum() / 2)])


def _climb(chain: Chain, order: list[int], best_moments: Sequence[int]) -> tuple[float, list[int]]:
    score = _score(chain, order)
    for _ in range(ROUNDS):
        attention, _ = occupancy(chain, order)
        peaks = attention.argmax(axis=1)
        misfits = np.argsort(attention[np.arange(len(order)), best_moments], kind="stable")
        before = score
        for step in misfits[:MOVES_TRIED].tolist():
            others = [other for other in order if other != step]
            by_evidence = sum(peaks[other] < best_moments[step] for other in others)
            as_written = others.index(step - 1) + 1 if step else 0
            for slot in {int(by_evidence), as_written} - {order.index(step)}:
                moved = [*others[:slot], step, *others[slot:]]
                if (moved_score := _score(chain, moved)) > score:
                    score, order = moved_score, moved
        if score == before:
            break
    return score, order


def _score(chain: Chain, order: Sequence[int]) -> float:
    moves = len(order) - _longest_rising(order)
    any_order = SHUFFLE_COST + math.lgamma(len(order) + 1)
    return log_likelihood(chain, order) + float(np.logaddexp(-MOVE_COST * moves, -any_order))


def _longest_rising(order: Sequence[int]) -> int:
    tails: list[int] = []
    for step in order:
        place = bisect_left(tails, step)
        tails[place : place + 1] = [step]
    return len(tails)
