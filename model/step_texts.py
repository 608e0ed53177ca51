"""Written steps, cut into sentences and embedded, ready to be aligned with any number of videos."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from core.records import Vectors

Encode = Callable[[Sequence[str]], Vectors]

_SENTENCE_END = re.compile(r"(?<=[.!?;])\s+|(?<=[\u3002\uff01\uff1f])|\n+")


@dataclass(frozen=True)
class StepTexts:
    """`owners[j]` is the index in `texts` of the step that `sentences[j]` is part of.

    `spoken` holds the sentences in the space of speech, and `pictured` in the space of frames.
    """

    texts: tuple[str, ...]
    sentences: tuple[str, ...]
    owners: NDArray[np.intp]
    spoken: Vectors | None
    pictured: Vectors | None


def embed_steps(texts: Sequence[str], sentences: Encode | None, pictures: Encode | None = None) -> StepTexts:
    """`sentences` is `SentenceEncoder.encode` and `pictures` is `FrameEncoder.encode_texts`.

    Steps are embedded a sentence at a time, because a frame encoder reads only 64 tokens or so.
    """
    parts = [[part for part in _SENTENCE_END.split(text) if part.strip()] or [text] for text in texts]
    flat = tuple(part for step in parts for part in step)
    return StepTexts(
        texts=tuple(texts),
        sentences=flat,
        owners=np.repeat(np.arange(len(texts)), [len(step) for step in parts]),
        spoken=sentences(flat) if sentences else None,
        pictured=pictures(flat) if pictures else None,
    )
