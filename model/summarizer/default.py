"""The importance of each moment without training: the alignment, the tone of the speech and the position."""

import numpy as np

from core.cuts import Array
from model.summarizer.cues import doing, progress, smooth, standard
from model.summarizer.moments import Moments

# Unit frame vectors this close show the same picture; after this long, nothing is happening in it.
SAME_PICTURE, STILL_SECONDS = 0.1, 5.0


def default_importance(moments: Moments) -> Array:
    """(T,): the probability that each moment shows a step. Every term is in log odds."""
    share = moments.times / moments.duration_seconds
    opening, closing = np.exp(-8 * share), np.exp(-8 * (1 - share))
    known = moments.knowledge
    shown = known.shown - known.shown.mean() if known else np.zeros(len(share))
    if moments.narrated:
        tone = standard(doing(moments))
        greeting = np.exp(-moments.times / 20) + progress(tone)[:, 1]
        odds = 0.75 - 2 * opening - 3 * closing - greeting + 0.2 * smooth(tone, 2) + 0.4 * smooth(tone, 8)
        odds += 0.75 * shown
    else:
        odds = 1.5 - opening - closing + 4 * shown - 5 * _still(moments)
    return np.asarray(1 / (1 + np.exp(-odds)))


def _still(moments: Moments) -> Array:
    """1 where the picture has not changed for a while."""
    still, changed = np.zeros(len(moments.times)), 0
    if moments.frames is not None:
        for index, frame in enumerate(moments.frames):
            if np.linalg.norm(frame - moments.frames[changed]) > SAME_PICTURE:
                changed = index
            still[index] = moments.times[index] - moments.times[changed] >= STILL_SECONDS
    return still
