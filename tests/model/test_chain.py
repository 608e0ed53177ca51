from dataclasses import replace
from itertools import product

import numpy as np
import pytest

from model.chain import BEFORE_KEY, SHOWN, Chain, Pace, log_likelihood, occupancy
from model.placing import place_steps
from model.reordering import likeliest_order


def chain_of(key, dwell=None):
    steps, moments = key.shape
    dwell = np.zeros_like(key) if dwell is None else dwell
    rows = [np.array([step]) for step in range(steps)]
    return Chain(key, dwell, np.zeros(moments + 1), np.full(steps, 1 / steps), rows, Pace(0.5, 0.2))


def test_the_running_sums_equal_a_sum_over_every_timing():
    moments, random = 6, np.random.default_rng(0)
    key, dwell = random.normal(size=(2, 1, moments))
    chain = replace(chain_of(key, dwell), cuts=random.normal(size=moments + 1))

    def wait(length, mean):
        return (mean / (1 + mean)) ** length / (1 + mean)

    def pause(length, mean):
        return 0.2 * (length == 0) + 0.8 * wait(length, mean / 0.8)

    margin = moments / 8
    absent = (1 - SHOWN) * sum(pause(n, margin) * pause(moments - n, margin) for n in range(moments + 1))
    present, showing = 0.0, np.zeros(moments)
    for start, at, end, resume in product(range(moments + 1), repeat=4):
        if start <= at < end <= resume:
            prior = (
                pause(start, margin)
                * pause(resume - end, (moments + 1) / 4)
                * pause(moments - resume, margin)
            )
            prior *= SHOWN * wait(at - start, BEFORE_KEY * 3) * wait(end - at - 1, (1 - BEFORE_KEY) * 3)
            mass = prior * np.exp(key[0, at] + dwell[0, start:end].sum() + chain.cuts[[start, end]].sum())
            present += mass
            showing[start:end] += mass
    attention, shown = occupancy(chain, [0])
    assert log_likelihood(chain, [0]) == pytest.approx(np.log(absent + present))
    assert shown[0] == pytest.approx(present / (absent + present))
    assert attention[0] == pytest.approx(showing / (absent + present))


def test_no_moment_is_given_to_more_than_one_step():
    attention, _ = occupancy(chain_of(3 * np.random.default_rng(0).normal(size=(5, 40))), range(5))
    assert 0.5 < attention.sum(axis=0).max() <= 1 + 1e-9


@pytest.mark.parametrize("order", [[0, 1, 2, 3, 4], [0, 3, 1, 2, 4], [4, 3, 2, 1, 0], [3, 4, 0, 1, 2]])
@pytest.mark.parametrize(("strength", "follows"), [(8, True), (0.5, False)])
def test_only_clear_evidence_overturns_the_written_order(order, strength, follows):
    key = np.zeros((5, 50))
    key[order, [5, 15, 25, 35, 45]] = strength
    assert likeliest_order(chain_of(key))[1] == (order if follows else sorted(order))


def test_a_step_that_is_crowded_out_everywhere_gets_no_sliver():
    key = np.zeros((3, 600))
    key[1] = 10
    dwell = np.zeros_like(key)
    dwell[0], dwell[2], dwell[1] = 0.05, 0.05, -2
    placements, attention, _ = place_steps(chain_of(key, dwell), np.arange(600) + 0.5)
    assert attention[1].sum() > 0.5
    assert [placement is None for placement in placements] == [False, True, False]
