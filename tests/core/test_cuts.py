from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core.cuts import (
    Cut,
    key_stretches,
    middles,
    shorten_steps,
    spread_cuts,
    summary_f1,
    total_seconds,
    without_overlap,
)


def shape(cuts):
    return [(round(cut.start_seconds, 1), round(cut.end_seconds, 1), cut.step) for cut in cuts]


def assert_sound(cuts, duration, allowed):
    assert cuts
    assert total_seconds(cuts) <= allowed
    assert 0 <= cuts[0].start_seconds <= cuts[-1].end_seconds <= duration + 1e-3
    assert all(a.end_seconds <= b.start_seconds for a, b in pairwise(cuts))


def test_a_step_inside_another_keeps_its_moments():
    steps = [Cut(0, 30, "simmer"), Cut(10, 15, "salt")]
    assert shape(without_overlap(steps, 60)) == [(0, 10, "simmer"), (10, 15, "salt"), (15, 30, "simmer")]


def test_steps_at_the_same_times_share_them():
    assert shape(without_overlap([Cut(0, 8, "a"), Cut(0, 8, "b")], 60)) == [(0, 4, "a"), (4, 8, "b")]


def test_a_step_marked_by_an_instant_is_shown_and_none_outlasts_the_video():
    steps = [Cut(5, 5, "click"), Cut(50, 70, "wait"), Cut(80, 90, "never")]
    assert shape(without_overlap(steps, 60)) == [(5, 6, "click"), (50, 60, "wait")]


def test_a_short_step_passes_its_unused_time_to_the_others():
    steps = [Cut(0, 2, "short"), Cut(10, 50, "long"), Cut(60, 80, "middling")]
    assert shape(shorten_steps(steps, 22)) == [(0, 2, "short"), (25, 35, "long"), (65, 75, "middling")]


def test_repeats_get_time_only_once_every_step_is_whole():
    steps = [Cut(0, 10, "stir"), Cut(10, 16, "stir"), Cut(20, 30, "serve")]
    assert [cut.step for cut in shorten_steps(steps, 12)] == ["stir", "serve"]
    assert shape(shorten_steps(steps, 24)) == [(0, 10, "stir"), (11, 15, "stir"), (20, 30, "serve")]


def test_with_less_than_a_second_each_the_longest_steps_stay():
    steps = [Cut(0, 3, "a"), Cut(3, 13, "b"), Cut(13, 20, "c")]
    assert [cut.step for cut in shorten_steps(steps, 2.5)] == ["b", "c"]


def test_key_stretches_bridge_a_blink_and_drop_a_blip():
    importance = np.full(100, 0.02)
    importance[10:40] = importance[41:60] = importance[80] = 0.9
    assert shape(key_stretches(importance, 100)) == [(10, 60, None)]


def test_cuts_visit_each_important_stretch_before_staying_in_the_best():
    importance = np.full(200, 0.05)
    importance[10:30], importance[90:105], importance[150:165] = 0.9, 0.8, 0.8
    cuts = spread_cuts(importance, 200, 25)
    assert [int(cut.middle_seconds // 70) for cut in cuts] == [0, 1, 2]
    assert all(cut.seconds >= 8 for cut in cuts)


def test_a_known_step_gets_a_cut_before_moments_that_look_more_important():
    importance = np.where(np.arange(200) < 100, 0.7, 0.3)
    step = Cut(170, 180, "serve")
    assert sum(map(step.overlap, spread_cuts(importance, 200, 25))) == 0
    assert sum(map(step.overlap, spread_cuts(importance, 200, 25, [step]))) >= 5


def test_f1_counts_frames():
    assert summary_f1([Cut(0, 20)], [Cut(10, 20)], middles(40, 40)) == pytest.approx(2 / 3)


@settings(deadline=None, max_examples=60)
@given(st.floats(2, 2000), st.floats(0.05, 1), st.integers(0, 1000))
def test_the_budget_is_never_exceeded(duration, budget, seed):
    random, allowed = np.random.default_rng(seed), duration * budget
    spans = np.sort(random.uniform(0, duration, (12, 2)))
    steps = without_overlap([Cut(*span, str(random.integers(5))) for span in spans], duration)
    assert_sound(shorten_steps(steps, allowed), duration, allowed)
    assert_sound(spread_cuts(random.random(50), duration, allowed, steps), duration, allowed)
