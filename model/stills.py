"""Tells a frame that has not changed, and so needs no encoding, from one that has changed only a little."""

from collections import deque
from collections.abc import Callable

import numpy as np
from PIL import ImageChops
from PIL.Image import Image

# In levels of 255, at the encoder's scale. A codec's noise on a still screen stays under the first; a typed
# full stop at 1080p just passes it. The second catches a change that is faint but everywhere.
MOST_LEVELS, MOST_MEAN_LEVELS = 8, 1.0
# A blinking caret, or a menu that opens and closes, comes back to a picture just seen.
REMEMBERED = 4


def alike(one: Image, other: Image) -> bool:
    if one is other:
        return True
    if one.size != other.size:
        return False
    difference = np.asarray(ImageChops.difference(one, other))
    return bool(difference.max() <= MOST_LEVELS and difference.mean() <= MOST_MEAN_LEVELS)


class Stills[T]:
    """What `encode` gave for one stream's latest pictures.

    A frame is compared with those that were encoded, not with the frame before, so slow change adds up.
    """

    def __init__(self, encode: Callable[[Image], T]) -> None:
        self._encode = encode
        self._recent: deque[tuple[Image, T]] = deque(maxlen=REMEMBERED)

    def encoded(self, image: Image) -> T:
        """`image` is in RGB, and about the size that the encoder takes."""
        for place, (known, value) in enumerate(self._recent):
            if alike(known, image):
                del self._recent[place]
                self._recent.appendleft((known, value))
                return value
        self._recent.appendleft((image, value := self._encode(image)))
        return value
