"""HDR frames, as phones record them, in the colours that encoders and JPEG expect. Unconverted, they look grey."""

from collections.abc import Callable
from functools import cache

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageFilter

Colours = NDArray[np.float64]

# ITU-R BT.2408: the light of a white sheet. Highlights above the knee are pressed into what is left below 1.
WHITE_NITS, KNEE = 203.0, 0.8
BT2020_LUMA = np.array([0.2627, 0.6780, 0.0593])
BT2020_TO_BT709 = np.array(
    [[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]]
)
TABLE_SIDE = 33


def _pq_nits(signal: Colours) -> Colours:
    """ITU-R BT.2100, table 4."""
    root = signal ** (1 / 78.84375)
    return 10_000 * (np.maximum(root - 0.8359375, 0) / (18.8515625 - 18.6875 * root)) ** (1 / 0.1593017578)


def _hlg_nits(signal: Colours) -> Colours:
    """ITU-R BT.2100, table 5, on a display of 1,000 nits."""
    bright = (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12
    scene = np.where(signal <= 0.5, signal**2 / 3, bright)
    return np.asarray(1000 * scene * (scene @ BT2020_LUMA)[:, None] ** 0.2)


# By the transfer characteristic's number in ITU-T H.273.
NITS: dict[int, Callable[[Colours], Colours]] = {16: _pq_nits, 18: _hlg_nits}


def standard_range(image: Image.Image, transfer: int) -> Image.Image:
    return image.filter(_table(transfer)) if transfer in NITS else image


@cache
def _table(transfer: int) -> ImageFilter.Color3DLUT:
    # Pillow wants red to change fastest.
    signal = np.indices((TABLE_SIDE,) * 3).reshape(3, -1).T[:, ::-1] / (TABLE_SIDE - 1)
    light = np.maximum(NITS[transfer](signal) / WHITE_NITS @ BT2020_TO_BT709.T, 0)
    light = np.where(light < KNEE, light, KNEE + (1 - KNEE) * np.tanh((light - KNEE) / (1 - KNEE)))
    return ImageFilter.Color3DLUT(TABLE_SIDE, (light ** (1 / 2.4)).astype(np.float32).ravel())
