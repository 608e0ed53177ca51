"""Whether a frame is of the kind that a task's videos show at all.

Prototypes see frames without their background, and there any footage, however foreign, resembles some step a little.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from core.records import Vectors
from model.sentences import unit_rows

# A frame is foreign below this share of the cosine that a task's own frames have to their mean. With n videos
# the share is lower by LENIENCE / n, since few videos show few places.
FAMILIAR_SHARE = 0.84
LENIENCE = 0.18
STEEPNESS = 8.0
# A foreign frame may still show a step, if it is this near to its prototype: more than chance gives.
MAX_BAR = 0.25


@dataclass(frozen=True)
class Scenes:
    """`directions` (tasks, d) are scaled so that a task's own frames project to 1 on average."""

    directions: Vectors
    limits: Vectors
    step_counts: list[int]

    def bars(self, vectors: Vectors) -> Vectors:
        """(n, steps): the cosine that each step's prototypes must beat. Far below 0 for a familiar frame."""
        bars = np.minimum(STEEPNESS * (self.limits - vectors @ self.directions.T), MAX_BAR)
        return np.asarray(np.repeat(bars, self.step_counts, axis=1))


def learn_scenes(video_means: Sequence[Sequence[Vectors]], step_counts: list[int], width: int) -> Scenes:
    """From the mean frame of each video, task by task. To a task without videos nothing is foreign."""
    centres = np.array([np.mean(means, axis=0) if means else np.zeros(width) for means in video_means])
    lengths = np.maximum(np.linalg.norm(centres, axis=1, keepdims=True), 1e-6)
    limits = [FAMILIAR_SHARE - LENIENCE / len(means) if means else -1.0 for means in video_means]
    return Scenes(
        (unit_rows(centres) / lengths).astype(np.float32), np.array(limits, np.float32), step_counts
    )
