from itertools import pairwise

import numpy as np
import pytest

from model.voice import FRAME_SAMPLES, FRAMES_PER_SECOND, passages


def found(seconds, voiced):
    times = np.arange(seconds * FRAMES_PER_SECOND) / FRAMES_PER_SECOND
    scores = [float(any(start <= time < end for start, end in voiced)) for time in times]
    frames = ((np.zeros(FRAME_SAMPLES, np.float32), score) for score in scores)
    return [(passage.start_seconds, passage.start_seconds + passage.seconds) for passage in passages(frames)]


def test_speech_is_cut_at_long_pauses_only_and_a_click_is_no_speech():
    spans = found(60, [(5, 7), (8, 10), (30, 30.1), (50, 60)])
    assert np.array(spans) == pytest.approx(np.array([(4.7, 10.3), (49.7, 60)]), abs=0.05)


def test_unbroken_speech_is_cut_between_words_and_none_is_lost():
    spans = found(100, [(0, 20), (20.3, 100)])
    assert 20 < spans[0][1] < 20.3
    assert all(end - start <= 30 for start, end in spans)
    assert all(first[1] == pytest.approx(second[0]) for first, second in pairwise(spans))
    assert spans[-1][1] == pytest.approx(100)
