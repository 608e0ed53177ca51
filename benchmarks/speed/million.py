"""Search among a million made-up moments beside the same among ten thousand, and its recall and memory."""

import multiprocessing
import resource
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.speed.made_up_moments import (
    DIMENSIONS,
    MOMENTS_PER_VIDEO,
    VIDEOS_PER_TASK,
    made_up_queries,
    made_up_tasks,
)
from benchmarks.speed.row import Bench, Comparison, median_ms
from core.encoders import CPU_DEFAULT, PRESETS
from core.records import Frames, Vectors, Video
from core.settings import Settings
from ingest.points import MOMENT_SECONDS, moment_points
from model.models import Models
from model.rivals import CAPTIONS
from retrieval.search import HITS_PER_VIDEO, frame_matches, search
from services.application import Application
from store.graph.updates import GraphUpdate
from store.vectors.edge import EdgeVectors

SMALL, LARGE = 10_000, 1_000_000
QUERIES, TOP = 300, 10
SEED = 7


class _Embedded(Models):
    """A query is the number of its ready vector."""

    def __init__(self, settings: Settings, queries: Vectors) -> None:
        super().__init__(settings)
        self._queries = queries

    def encode_texts(self, texts: Sequence[str]) -> Vectors:
        return self._queries[[int(text) for text in texts]]

    encode = encode_texts

    def frame_encoder(self, name: str) -> Any:
        return self

    sentence_encoder = frame_encoder


def measure(bench: Bench) -> Iterator[Comparison]:
    with ExitStack() as stack:
        folders = {n: bench.cached(f"moments-{n}", partial(_fill_apart, n)) for n in (LARGE, SMALL)}
        large, small = (stack.enter_context(closing(_open(bench, n, f))) for n, f in folders.items())
        queries = [str(number) for number in range(QUERIES)]
        nearest = np.load(folders[LARGE] / "nearest.npy")
        # This pass also brings the index in from the disk.
        recall = np.mean([len(_top(large, q) & set(nearest[int(q)])) / TOP for q in queries])
        times = median_ms(queries, *(partial(search, app.stores, app.models) for app in (large, small)))
    yield Comparison(
        "Search among 1,000,000 moments", times[0], "ms", "among 10,000", times[1], "at most 3x worse"
    )
    yield Comparison("Its recall@10 against exact search", float(recall), "", target="0.95")
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    yield Comparison("Its peak resident memory", peak / 1e9, "GB", target="under 4 GB")
    stored = sum(path.stat().st_blocks * 512 for path in (folders[LARGE] / "vectors").rglob("*"))
    yield Comparison("Its vector index on disk, which is mapped into memory", stored / 1e9, "GB")


def _top(app: Application, query: str) -> set[int]:
    """The numbers of the nearest moments, out of those that a search for ten videos starts from."""
    matches = frame_matches(app.stores, app.models, query, HITS_PER_VIDEO * TOP, {})[:TOP]
    return {int(m.video_id) * MOMENTS_PER_VIDEO + round(m.start / MOMENT_SECONDS) for m in matches}


def _video(number: int, task: str | None = None) -> Video:
    seconds = MOMENTS_PER_VIDEO * MOMENT_SECONDS
    return Video(id=str(number), name=f"video {number}", task=task, duration_seconds=seconds)


def _open(bench: Bench, moments: int, folder: Path) -> Application:
    """A library with the videos in its graph and the kept vector index in place of its own."""
    settings = Settings(library=bench.scratch / str(moments))
    app = Application(settings, _Embedded(settings, made_up_queries(moments, QUERIES, SEED)))
    library = app.stores.library
    library.adopt_encoder(PRESETS[CPU_DEFAULT])
    library.put_frames("0", Frames(np.zeros(1), np.zeros((1, DIMENSIONS), np.float32)))
    app.indexer.catch_up()
    update = GraphUpdate()
    for number in range(moments // MOMENTS_PER_VIDEO):
        update.put_video(_video(number), (), {})
    app.stores.graph.apply(update)
    app.stores.vectors.close()
    app.stores.vectors = EdgeVectors(folder / "vectors")
    return app


def _fill_apart(moments: int, folder: Path) -> None:
    """In another process, so that this one's peak memory is that of searching."""
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        pool.apply(_fill, (moments, folder))


def _fill(moments: int, folder: Path) -> None:
    """Writes the points as a reindex does, and finds each query's true nearest moments by comparing all."""
    queries, captions = made_up_queries(moments, QUERIES, SEED), made_up_queries(moments, len(CAPTIONS), 0)
    times = np.arange(MOMENTS_PER_VIDEO, dtype=np.float64) * MOMENT_SECONDS
    cosines = []
    with closing(EdgeVectors(folder / "vectors")) as vectors:
        for number, task in enumerate(made_up_tasks(moments)):
            videos = [_video(number * VIDEOS_PER_TASK + n, f"task {number}") for n in range(VIDEOS_PER_TASK)]
            points = [
                point
                for video, own in zip(videos, task, strict=True)
                for point in moment_points(video, Frames(times, own), captions)
            ]
            vectors.replace("frames", [video.id for video in videos], points)
            cosines.append(queries @ task.reshape(-1, DIMENSIONS).T)
        vectors.put_revision("made-up")
        rows = (np.concatenate([block[query] for block in cosines]) for query in range(QUERIES))
        np.save(folder / "nearest.npy", [np.argpartition(-row, TOP)[:TOP].copy() for row in rows])
        cosines.clear()
        vectors.settle()
