"""Running means, and how well confidence matches them."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np


class Tally:
    """Means by name, in percent."""

    def __init__(self) -> None:
        self.values: dict[str, list[float]] = defaultdict(list)

    def add(self, name: str, values: object) -> None:
        self.values[name] += np.atleast_1d(np.asarray(values, float)).tolist()

    def __getitem__(self, name: str) -> float:
        return 100 * float(np.mean(self.values[name]))


def calibration_error(confidences: Sequence[float], rights: Sequence[float]) -> float:
    """In points, over ten bins of confidence."""
    bins = np.minimum(np.array(confidences) * 10, 9).astype(int)
    return 100 * float(np.abs(np.bincount(bins, np.subtract(confidences, rights))).sum()) / len(bins)
