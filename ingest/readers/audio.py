"""A video's sound as a stream, in constant memory."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from model.voice import SAMPLE_RATE, Samples
from store.playback import sound_from

CHUNK_SAMPLES = 2**18


def read_audio(path: Path) -> Iterator[Samples]:
    """16 kHz mono in chunks of `CHUNK_SAMPLES`, the last shorter. Sample n plays at n / 16000 seconds.

    A file without sound yields nothing.
    """
    chunk, filled = np.zeros(CHUNK_SAMPLES, np.float32), 0
    for (samples,) in sound_from(path, 0.0, SAMPLE_RATE, "mono"):
        while len(samples):
            taken = min(len(samples), CHUNK_SAMPLES - filled)
            chunk[filled : filled + taken] = samples[:taken]
            samples, filled = samples[taken:], filled + taken
            if filled == CHUNK_SAMPLES:
                yield chunk.copy()
                filled = 0
    if filled:
        yield chunk[:filled]
