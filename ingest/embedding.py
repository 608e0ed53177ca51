"""From a video file to its frames' vectors."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

import numpy as np
from PIL.Image import Image

from core.records import Frames, Vectors
from model.encoder import FrameEncoder
from model.stills import Stills
from store.media import FrameSampler, open_media


class _Batches:
    """Encodes each full batch in `pool` while the next is being decoded. At most two are held."""

    def __init__(self, encoder: FrameEncoder, pool: ThreadPoolExecutor) -> None:
        self._encoder, self._pool = encoder, pool
        self._filling: list[Image] = []
        self._sent: list[Future[Vectors]] = []
        self._rows = 0

    def add(self, image: Image) -> int:
        """Returns its row in `vectors`."""
        self._filling.append(image)
        self._rows += 1
        if len(self._filling) == self._encoder.batch_size:
            self._send()
        return self._rows - 1

    def vectors(self) -> Vectors:
        if self._filling:
            self._send()
        return np.concatenate([batch.result() for batch in self._sent])

    def _send(self) -> None:
        if self._sent:
            self._sent[-1].result()
        self._sent.append(self._pool.submit(self._encoder.encode_images, self._filling))
        self._filling = []


def embed_video(
    path: Path, encoder: FrameEncoder, rate: float, report: Callable[[float], None]
) -> tuple[Frames, float]:
    """The frames and the video's length. `report` gets the seconds read."""
    times, rows = [], []
    with open_media(path) as container, ThreadPoolExecutor(1, "embed") as pool:
        sampler, batches = FrameSampler(container, rate, encoder.image_size), _Batches(encoder, pool)
        stills = Stills(batches.add)
        for seconds, image in sampler:
            report(seconds)
            times.append(seconds)
            rows.append(stills.encoded(image))
        return Frames(np.array(times), batches.vectors()[rows]), sampler.seconds
