"""Encoding frames on the CPU beside open_clip in fp32: the time, the drift, and what retrieval makes of it."""

import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np
from PIL.Image import Image

from benchmarks.retrieval import Item, copy_clips, film_guides
from benchmarks.speed.footage import EXAMPLES, frames_of
from benchmarks.speed.plain_script import BATCH_SIZE, ENCODER, PlainScript
from benchmarks.speed.row import Bench, Comparison
from core.records import Vectors
from model.encoder import load_encoder
from model.rivals import CAPTIONS, rival_cosines
from model.sentences import unit_rows

AGAINST = "open_clip in fp32"
TIE = 1e-6


class Timed:
    """One encoder's vectors, and the seconds that they took."""

    def __init__(
        self, images: Callable[[Sequence[Image]], Vectors], texts: Callable[[Sequence[str]], Vectors]
    ):
        self._images, self.texts = images, texts
        self.vectors: list[Vectors] = []
        self.seconds = 0.0

    def encode(self, batch: Sequence[Image]) -> None:
        started = time.perf_counter()
        self.vectors.extend(self._images(batch))
        self.seconds += time.perf_counter() - started

    def firsts_right(self, items: dict[Item, range]) -> list[bool]:
        """For each task's name and each step's text, whether no video scores above the best that shows it.

        The score is search's. Two guides share a photo, and search breaks that tie by chance.
        """
        videos = unit_rows(
            np.array([np.mean([self.vectors[row] for row in rows], 0) for rows in items.values()])
        )
        labels = [(item.task, item.step) for item in items]
        queries = sorted({label for pair in labels for label in pair})
        scores = self.texts(queries) @ videos.T - rival_cosines(videos, self.texts(CAPTIONS))
        right = np.array([[query in pair for pair in labels] for query in queries])
        return list(scores.max(axis=1, where=right, initial=-np.inf) >= scores.max(axis=1) - TIE)


def real_frames(bench: Bench, side: int) -> tuple[list[Image], list[dict[Item, range]]]:
    """Cooking clips and assembly photos, with each video's rows; then hand washing and screens."""
    frames: list[Image] = []
    sets = []
    for make in (copy_clips, film_guides):
        (folder := Path(bench.scratch, make.__name__)).mkdir()
        rows = {}
        for item in make(bench.data, folder):
            own = frames_of(next(folder.glob(f"{item.name}.*")), 0.4, side)
            rows[item] = range(len(frames), len(frames) + len(own))
            frames += own
        sets.append(rows)
    for video in (*sorted((bench.data / "handwash").glob("*.mp4")), *sorted(EXAMPLES.glob("*/*.mp4"))):
        frames += frames_of(video, 0.1, side)[1:5]
    return frames, sets


def measure(bench: Bench) -> Iterator[Comparison]:
    encoder, script = load_encoder(ENCODER, "cpu"), PlainScript()
    frames, sets = real_frames(bench, encoder.image_size)
    encoder.encode_images(frames[:2])
    own, plain = (Timed(model.encode_images, model.encode_texts) for model in (encoder, script))
    for first in range(0, len(frames), BATCH_SIZE):
        for timed in (own, plain):
            timed.encode(frames[first : first + BATCH_SIZE])
    own_ms, plain_ms = (1000 * timed.seconds / len(frames) for timed in (own, plain))
    yield Comparison("Encoding a frame on the CPU", own_ms, "ms", AGAINST, plain_ms, "2x")

    cosines = (np.array(own.vectors) * plain.vectors).sum(axis=1)
    yield Comparison(f"Its cosine to fp32 on {len(frames)} real frames, mean", float(cosines.mean()), "")
    yield Comparison("The same, worst frame", float(cosines.min()), "", target="0.99")
    right, was_right = (
        np.concatenate([timed.firsts_right(items) for items in sets]) for timed in (own, plain)
    )
    lost, gained = int((was_right & ~right).sum()), int((right & ~was_right).sum())
    what = f"Queries lost, of the {was_right.sum()} in {len(right)} whose first result is right in fp32"
    yield Comparison(f"{what} ({gained} gained)", lost, "", target="0")
