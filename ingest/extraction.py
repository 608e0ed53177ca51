"""The slow part of ingest, for one media file: decoding, embedding, listening. It needs no library."""

import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Literal

from core.encoders import PRECOMPUTED
from core.records import Frames, Segment, Utterance
from ingest.embedding import embed_video
from ingest.progress import CancelledError
from ingest.readers.captions import embedded_captions
from ingest.readers.chapters import container_chapters
from ingest.readers.features import read_features
from ingest.speech import transcribe
from model.cores import cores, give_way
from model.models import Models

# One decoder keeps about two cores busy. Even on two cores, a second file fills the gaps between videos.
FILES_AT_ONCE = min(max(2, cores() // 2), 8)


@dataclass(frozen=True)
class Order:
    """What is wanted of a file. Without `encoder`, no frames; with `listen`, its own captions or its speech."""

    path: Path
    encoder: str | None
    rate: float
    listen: bool


@dataclass(frozen=True)
class Extract:
    """`speech_fault` is why listening failed; the frames are good all the same."""

    frames: Frames | None = None
    seconds: float = 0.0
    chapters: tuple[Segment, ...] = ()
    speech: tuple[Utterance, ...] = ()
    speech_source: Literal["embedded", "whisper"] | None = None
    speech_fault: Exception | None = None


def extract(order: Order, models: Models, report: Callable[[float], None] = lambda seconds: None) -> Extract:
    """`report` gets the seconds of the video that are done, and may raise `CancelledError`."""
    if order.encoder == PRECOMPUTED:
        return Extract(*read_features(order.path))
    seen = Extract()
    if order.encoder:
        chapters = container_chapters(order.path)
        seen = Extract(
            *embed_video(order.path, models.frame_encoder(order.encoder), order.rate, report), chapters
        )
    try:
        if order.listen and (speech := embedded_captions(order.path)):
            return replace(seen, speech=speech, speech_source="embedded")
        if order.listen and models.transcribes:
            speech = transcribe(order.path, models, lambda seconds: report(max(seconds, seen.seconds)))
            return replace(seen, speech=speech, speech_source="whisper")
    except CancelledError:
        raise
    except Exception as error:
        return replace(seen, speech_fault=error)
    return seen


def extract_all(
    orders: Iterable[Order],
    models: Models,
    report: Callable[[Order, float], None],
    at_once: int = FILES_AT_ONCE,
) -> Generator[Future[Extract]]:
    """A future for each order, in order. `at_once` files are worked on, so that they share the encoder's batches.

    `report` is called from their threads. Close the generator to stop them.
    """
    closed = threading.Event()

    def report_unless_closed(order: Order, seconds: float) -> None:
        if closed.is_set():
            raise CancelledError
        report(order, seconds)

    pool = ThreadPoolExecutor(at_once, "extract", give_way)
    ahead: deque[Future[Extract]] = deque()
    try:
        for order in orders:
            ahead.append(pool.submit(extract, order, models, partial(report_unless_closed, order)))
            if len(ahead) > at_once:
                yield ahead.popleft()
        while ahead:
            yield ahead.popleft()
        pool.shutdown()
    finally:
        closed.set()
        pool.shutdown(cancel_futures=True)
