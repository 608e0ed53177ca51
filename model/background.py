"""Takes the person and the place out of a stream of frames, so that what is being done remains.

A frame loses the mean of the earlier frames of its own stream, weighted by how much they resemble it: a frame
at the stove is compared with this kitchen's stove. Nothing later than the frame is used.
"""

import numpy as np
from numpy.typing import NDArray

from core.records import Frames, Vectors
from model.sentences import unit_rows

SLOT_SECONDS = 4.0
SLOTS = 336
BATCH_SLOTS = 16
# The newest slots are left out, or a step would be taken out of itself.
LAG_SLOTS = 3
RESEMBLANCE = 3.0
# The library's mean frame weighs as much as this many identical slots.
CENTRE_WEIGHT = 0.7


class Background:
    """Remembers the last `slots` stretches of a stream, each as one mean frame. `centre` is the library's."""

    def __init__(self, centre: Vectors, slots: int = SLOTS) -> None:
        self._centre = centre
        self._numbers = np.full(slots, np.inf)
        self._counts = np.zeros(slots, np.float32)
        self._means = np.zeros((slots, len(centre)), np.float32)
        self._lengths = np.ones(slots, np.float32)

    def remove(self, times: NDArray[np.float64], vectors: Vectors) -> Vectors:
        """The next frames of the stream, (n, d), less their background."""
        centred = vectors - self._centre
        numbers = times // SLOT_SECONDS
        for number in np.unique(numbers):
            self._remember(number, centred[numbers == number])
        likeness = unit_rows(centred) @ self._means.T / self._lengths
        ages = numbers[:, None] - self._numbers
        weights = np.exp(RESEMBLANCE * (likeness - 1)) * ((ages > LAG_SLOTS) & (ages <= SLOTS - BATCH_SLOTS))
        background = weights @ self._means / (weights.sum(axis=1, keepdims=True) + CENTRE_WEIGHT)
        return np.asarray(centred - background, np.float32)

    def _remember(self, number: float, frames: Vectors) -> None:
        slot = int(number % len(self._numbers))
        kept = self._counts[slot] if self._numbers[slot] == number else 0
        self._numbers[slot], self._counts[slot] = number, kept + len(frames)
        self._means[slot] = (kept * self._means[slot] + frames.sum(axis=0)) / self._counts[slot]
        self._lengths[slot] = max(float(np.linalg.norm(self._means[slot])), 1e-6)


def foreground(frames: Frames, centre: Vectors) -> Vectors:
    """What `Background` gives for a whole video, many frames at a time."""
    numbers = frames.times // SLOT_SECONDS
    background = Background(centre, min(SLOTS, int(numbers[-1] - numbers[0]) + 1))
    cuts = np.flatnonzero(np.diff(numbers // BATCH_SLOTS)) + 1
    pieces = zip(np.split(frames.times, cuts), np.split(frames.vectors, cuts), strict=True)
    return np.concatenate([background.remove(times, vectors) for times, vectors in pieces])
