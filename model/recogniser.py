"""Per-frame evidence for each step: from its text alone at first, from labelled spans as they arrive."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from core.records import Frames, Vectors
from core.task import Task
from model.background import Background, foreground
from model.prototypes import PHASES, Embed, FrameSource, Prototypes, learn_prototypes

# Nats a second for each unit of cosine. Low, since neighbouring frames repeat each other's errors.
LOOK_SHARPNESS = 4.2
TEXT_SHARPNESS = 50.0
MAX_TEXT_NATS = 2.0
# The share of its confidence that a step loses while only its text is known.
TEXT_DOUBT = 0.4
TEXT_CLEARNESS = 0.5
# To beat "no step", a cosine must come this near the typical one: a bar only where steps are clear.
IDLE_SLACK = 0.5
IDLE_MARGIN = 0.01
# The cosine to a prototype from n videos falls short of the true look's by a factor of about 1 + this / n.
SCARCITY = 0.85
# Clearness, and the log odds that confidence gains at it.
ASSURANCE = (0.17, 0.45), (0.0, 1.8)
# With this many examples a step's text has no say any more.
ENOUGH_EXAMPLES = 1.0
BATCH_FRAMES = 256
IDLE_TEXTS = (
    "a photo",
    "a blank screen",
    "a title card with text",
    "an empty room",
    "an empty table",
    "a person talking to the camera",
    "a landscape",
)


@dataclass(frozen=True)
class Recogniser:
    """Steps are numbered task by task. Those in `worded` are scored by `texts`, for a share `text_shares`."""

    step_count: int
    prototypes: Prototypes | None
    worded: NDArray[np.intp]
    text_shares: Vectors
    texts: Vectors | None

    @property
    def known(self) -> NDArray[np.bool_]:
        """(steps,): whether there is anything to recognise each step by."""
        known = np.zeros(self.step_count, bool) if self.prototypes is None else self.prototypes.examples > 0
        known[self.worded] = True
        return known

    @property
    def trust(self) -> Vectors:
        """(steps,): from 0 to 1, how far a belief about each step may be relied on."""
        trust = self.known.astype(np.float32)
        trust[self.worded] -= TEXT_DOUBT * self.text_shares**2
        return trust

    @property
    def dimensions(self) -> int | None:
        if self.prototypes is not None:
            return len(self.prototypes.centre)
        return None if self.texts is None else self.texts.shape[1]

    @property
    def clearness(self) -> float:
        """From 0 to 1: how alike two videos of one step are in this library."""
        return self.prototypes.typical_cosine if self.prototypes else TEXT_CLEARNESS

    def handicap(self, steps: slice) -> float:
        """The factor by which a task's fit to its own videos is understated for want of examples."""
        return 1 + SCARCITY * (1 - self.clearness) ** 2 / self._videos(steps)

    def assurance(self, steps: slice) -> float:
        """The log odds that a task's confidence gains where several videos show that steps are clear."""
        return float(np.interp(self.clearness, *ASSURANCE)) * (1 - 1 / self._videos(steps))

    def _videos(self, steps: slice) -> float:
        return max(float(self.prototypes.examples[steps].mean()), 1.0) if self.prototypes else 1.0

    def evidence(self, frames: Frames) -> Iterator[Vectors]:
        """What a `Reader` gives frame by frame, faster, for a whole video."""
        ahead = foreground(frames, self.prototypes.centre) if self.prototypes else frames.vectors
        for first in range(0, len(ahead), BATCH_FRAMES):
            batch = slice(first, first + BATCH_FRAMES)
            yield from self.score(frames.vectors[batch], ahead[batch])

    def score(self, vectors: Vectors, foregrounds: Vectors) -> Vectors:
        """(n, steps, PHASES): the log odds, for each second, of a step's phase against no step."""
        evidence = np.zeros((len(vectors), self.step_count, PHASES), np.float32)
        if self.prototypes is not None:
            cosines = self.prototypes.cosines(foregrounds)
            idle = np.maximum(cosines[:, -1:] + IDLE_MARGIN, self.clearness - IDLE_SLACK)
            bars = np.maximum(idle, self.prototypes.scenes.bars(vectors))
            evidence += LOOK_SHARPNESS * (cosines[:, :-1].reshape(evidence.shape) - bars[..., None])
        if self.texts is not None:
            cosines = vectors @ self.texts.T
            lead = cosines[:, len(IDLE_TEXTS) :] - cosines[:, : len(IDLE_TEXTS)].max(axis=1, keepdims=True)
            # The lead over "no step" is capped by a shift, which keeps the differences between steps.
            nats = TEXT_SHARPNESS * lead
            nats -= np.maximum(nats.max(axis=1, keepdims=True) - MAX_TEXT_NATS, 0)
            # Examples outrank words: text gets only what they leave unexplained.
            nats -= np.maximum(evidence.max(axis=(1, 2)), 0)[:, None]
            change = np.maximum(nats, -2 * MAX_TEXT_NATS)[..., None] - evidence[:, self.worded]
            evidence[:, self.worded] += self.text_shares[:, None] * change
        return evidence


class Reader:
    """Scores one stream's frames as they come."""

    def __init__(self, recogniser: Recogniser) -> None:
        self._recogniser = recogniser
        self._background = Background(recogniser.prototypes.centre) if recogniser.prototypes else None

    def read(self, time: float, vector: Vectors) -> Vectors:
        """(steps, PHASES)"""
        frame = vector[None]
        ahead = self._background.remove(np.array([time]), frame) if self._background else frame
        return np.asarray(self._recogniser.score(frame, ahead)[0])


def learn_recogniser(
    tasks: Sequence[Task], frames_of: FrameSource, embed_names: Embed, embed_for_frames: Embed | None
) -> Recogniser:
    """`embed_names` is a sentence encoder; `embed_for_frames` the frame encoder's text tower, if it has one."""
    names = [name for task in tasks for name in task.steps.values()]
    prototypes = learn_prototypes(tasks, frames_of, embed_names)
    examples = prototypes.examples if prototypes else np.zeros(len(names), np.float32)
    shares = np.maximum(1 - examples / ENOUGH_EXAMPLES, 0) ** 2 * (embed_for_frames is not None)
    # A step's text has to beat the other texts of its task, so those are embedded too.
    owners = np.repeat(np.arange(len(tasks)), [len(task.steps) for task in tasks])
    worded = np.flatnonzero(np.isin(owners, owners[shares > 0]))
    texts = None
    if embed_for_frames and len(worded):
        texts = embed_for_frames([*IDLE_TEXTS, *(names[step] for step in worded)])
    return Recogniser(len(names), prototypes, worded, shares[worded].astype(np.float32), texts)
