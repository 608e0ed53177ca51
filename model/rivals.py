"""Turns a frame's cosine with a text, which means little alone, into odds.

The text competes with captions that fit many frames a little. So a frame that resembles every text gains
nothing, and a text that no frame shows scores low, with any encoder.
"""

import numpy as np
from numpy.typing import NDArray

from core.records import Vectors

# CLIP's and SigLIP's learned temperatures are both near 1/100.
SCALE = 100.0
CAPTIONS = (
    "a photo",
    "a video frame",
    "a blurry picture",
    "a black screen",
    "a title card with text",
    "a screenshot",
    "a computer program",
    "a person talking to the camera",
    "a person doing something",
    "hands",
    "hands holding an object",
    "a close-up of an object",
    "things on a table",
    "a room",
    "a kitchen",
    "cooking",
    "food",
    "a bathroom",
    "a workshop",
    "tools and parts",
    "a machine",
    "outdoors",
    "the next step",
    "instructions",
)


def rival_cosines(frames: Vectors, captions: Vectors) -> NDArray[np.float64]:
    """For each frame, the cosine at which a text is as likely as all the captions together."""
    return np.asarray(np.logaddexp.reduce(SCALE * (frames @ captions.T).astype(np.float64), axis=1) / SCALE)


def log_odds(cosine: float, rival: float) -> float:
    """Of the text against the captions."""
    return SCALE * (cosine - rival)
