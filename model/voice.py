"""Finds where someone speaks, with Silero VAD, so that Whisper never hears silence, noise or music alone."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from importlib.metadata import distribution
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from model.sessions import open_session

Samples = NDArray[np.float32]

SAMPLE_RATE = 16_000
# The model scores frames of 32 ms, each with the end of the frame before it.
FRAME_SAMPLES, CONTEXT_SAMPLES = 512, 64
FRAMES_PER_SECOND = SAMPLE_RATE / FRAME_SAMPLES
VOICED = 0.5
LEAST_VOICED_FRAMES = round(0.25 * FRAMES_PER_SECOND)
MARGIN_FRAMES = round(0.3 * FRAMES_PER_SECOND)
PAUSE_FRAMES = round(1.5 * FRAMES_PER_SECOND)
LONGEST_FRAMES = round(28 * FRAMES_PER_SECOND)  # Whisper hears 30 s at a time.


@dataclass(frozen=True)
class Passage:
    """Speech with no long pause in it."""

    start_seconds: float
    samples: Samples

    @property
    def seconds(self) -> float:
        return len(self.samples) / SAMPLE_RATE


class VoiceDetector:
    def __init__(self) -> None:
        # Importing silero_vad would load torch and set it to one thread for the whole process.
        weights = distribution("silero-vad").locate_file("silero_vad/data/silero_vad_16k_sequence.onnx")
        self._session = open_session(Path(str(weights)), 1)

    def scored_frames(self, chunks: Iterable[Samples]) -> Iterator[tuple[Samples, float]]:
        """Each frame with its probability of speech. All chunks but the last must hold whole frames."""
        hidden = cell = np.zeros((1, 1, 128), np.float32)
        context = np.zeros((1, CONTEXT_SAMPLES), np.float32)
        for chunk in chunks:
            frames = np.pad(chunk, (0, -len(chunk) % FRAME_SAMPLES)).reshape(-1, FRAME_SAMPLES)
            contexts = np.concatenate([context, frames[:, -CONTEXT_SAMPLES:]])
            context = contexts[-1:]
            inputs = {"input": np.hstack([contexts[:-1], frames]), "h": hidden, "c": cell}
            scores, hidden, cell = self._session.run(["speech_probs", "hn", "cn"], inputs)
            yield from zip(frames, scores.ravel().tolist(), strict=True)


def passages(scored_frames: Iterable[tuple[Samples, float]]) -> Iterator[Passage]:
    """Speech, cut at its long pauses and, where it runs on past Whisper's window, at its clearest gap."""
    frames: list[Samples] = []
    scores: list[float] = []
    first, last_voiced = 0, -1
    for at, (frame, score) in enumerate(scored_frames):
        frames.append(frame)
        scores.append(score)
        if score >= VOICED:
            last_voiced = at
        if last_voiced < first or at - last_voiced >= PAUSE_FRAMES:
            cut = max(len(frames) - MARGIN_FRAMES, 0)
        elif len(frames) >= LONGEST_FRAMES:
            half = LONGEST_FRAMES // 2
            gaps = np.convolve(scores[half:], np.ones(MARGIN_FRAMES), "valid")
            cut = half + int(gaps.argmin()) + MARGIN_FRAMES // 2
        else:
            continue
        yield from _voiced_part(first, frames[:cut], scores[:cut])
        del frames[:cut], scores[:cut]
        first += cut
    yield from _voiced_part(first, frames, scores)


def _voiced_part(first: int, frames: list[Samples], scores: list[float]) -> Iterator[Passage]:
    voiced = [at for at, score in enumerate(scores) if score >= VOICED]
    if len(voiced) >= LEAST_VOICED_FRAMES:
        start, end = max(voiced[0] - MARGIN_FRAMES, 0), voiced[-1] + 1 + MARGIN_FRAMES
        yield Passage((first + start) / FRAMES_PER_SECOND, np.concatenate(frames[start:end]))
