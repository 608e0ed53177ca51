"""Written steps, cut into sentences and embedded, ready to be aligned with any number of videos."""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from core.records import Vectors

Encode = Callable[[Sequence[str]], Vectors]

# Time and memory grow with the sentences, so past this many a step's are taken a few at a time.
MOST_SENTENCES = 400
_SENTENCE_END = re.compile(r"(?<=[.!?;])\s+|(?<=[\u3002\uff01\uff1f])|\n+")

# Frame encoders differ in what a similarity means, so a step is judged against how these score on a frame.
_UNRELATED = (
    "A person talks to the camera",
    "A title card with text",
    "A black screen",
    "An empty room",
    "Stir the soup in the pot",
    "Slice the bread with a knife",
    "Tighten the bolt with a wrench",
    "Paint the wall with a roller",
    "Fold the paper in half",
    "Water the plants",
    "Click the button on the screen",
    "Plug in the cable",
    "Brush the hair",
    "Sew the fabric",
    "Pump up the tyre",
    "Wipe the table with a cloth",
    "Tie the rope in a knot",
    "Saw the board",
    "Stretch the legs",
    "Put a bandage on the arm",
    "Open the box",
    "Pour water into a glass",
    "Play a chord on the guitar",
    "Dig a hole in the ground",
)


@dataclass(frozen=True)
class StepTexts:
    """`owners[j]` is the index in `texts` of the step that `sentences[j]` is part of.

    `spoken` holds the sentences in the space of speech and `pictured` in the space of frames, where
    `unrelated` holds sentences about other things.
    """

    texts: tuple[str, ...]
    sentences: tuple[str, ...]
    owners: NDArray[np.intp]
    spoken: Vectors | None
    pictured: Vectors | None
    unrelated: Vectors | None

    @property
    def rows(self) -> list[NDArray[np.intp]]:
        """The sentences of each step."""
        return [np.flatnonzero(self.owners == step) for step in range(len(self.texts))]


def embed_steps(
    texts: Sequence[str],
    sentences: Encode | None,
    pictures: Encode | None = None,
    unrelated: Encode | None = None,
) -> StepTexts:
    """`sentences` is `SentenceEncoder.encode` and `pictures` is `FrameEncoder.encode_texts`.

    Steps are embedded a sentence at a time, because a frame encoder reads only 64 tokens or so. `unrelated`
    stands in for `pictures` on the fixed sentences, for a caller that keeps those apart.
    """
    parts = [_joined(split_sentences(text), max(1, MOST_SENTENCES // len(texts))) for text in texts]
    flat = tuple(part for step in parts for part in step)
    return StepTexts(
        texts=tuple(texts),
        sentences=flat,
        owners=np.repeat(np.arange(len(texts)), [len(step) for step in parts]),
        spoken=sentences(flat) if sentences and flat else None,
        pictured=pictures(flat) if pictures and flat else None,
        unrelated=_embed_unrelated(unrelated or pictures) if pictures else None,
    )


def split_sentences(text: str) -> list[str]:
    """At least one. A list's own number ("3.") is no sentence."""
    return [part.strip() for part in _SENTENCE_END.split(text) if any(map(str.isalpha, part))] or [text]


def _joined(sentences: list[str], most: int) -> list[str]:
    size = math.ceil(len(sentences) / most)
    return [" ".join(sentences[first : first + size]) for first in range(0, len(sentences), size)]


@lru_cache(maxsize=1)
def _embed_unrelated(pictures: Encode) -> Vectors:
    return pictures(_UNRELATED)
