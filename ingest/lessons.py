"""What a library teaches the InsTALL model: its tasks, and its videos' frames as the model takes them.

Only records are read, never the indexes, so this needs no lock: it works beside a server, and in each of a
launcher's processes.
"""

import logging
from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from core.encoders import PRECOMPUTED
from core.errors import ConflictError, StepsightError
from core.names import short_hash
from core.records import Document, Video
from core.settings import Settings
from core.task import Task, gather_task
from model.install.config import Config
from model.install.paths import Paths, sampled
from model.models import Models
from store.files import replacing
from store.library import Library
from store.media import FrameSampler, open_media

if TYPE_CHECKING:
    from model.install.encoder import GridEncoder

log = logging.getLogger(__name__)

BATCH_FRAMES = 8
# Pictures are scaled to this as they are decoded. No encoder reads more.
SHORT_SIDE = 512


def open_library(settings: Settings) -> Library:
    """Never starts one."""
    if not (settings.library / "library.json").exists():
        raise ConflictError(f"There is no library at {settings.library}. `stepsight ingest` makes one.")
    return Library(settings.library, settings.sentence_encoder)


def taught_tasks(library: Library) -> list[Task]:
    """The tasks that have a video with steps, by name."""
    videos: dict[str, list[Video]] = defaultdict(list)
    documents: dict[str, list[Document]] = defaultdict(list)
    for video in library.videos:
        if video.task_id:
            videos[video.task_id].append(video)
    for document in library.documents:
        documents[document.task_id].append(document)
    tasks = (
        gather_task(own, documents[task], library.corrections.get(task), library.inferences.get(task))
        for task, own in videos.items()
    )
    if not (taught := [task for task in tasks if any(video.spans for video in task.demonstrations)]):
        raise ConflictError(
            "No video of the library has steps. Ingest a steps.csv, or a document or captions to find them by."
        )
    return sorted(taught, key=lambda task: task.name)


def library_paths(library: Library, models: Models, tasks: list[Task]) -> Paths:
    sentences = library.manifest.sentence_encoder
    return Paths(tasks, library.frames, lambda names: models.sentence_encoder(sentences).encode(names))


def has_pixels(library: Library) -> bool:
    return bool(library.manifest.dimensions) and library.manifest.encoder != PRECOMPUTED


class EncodedFrames:
    """A video's grids lie with its other arrays: they are encoded once, and go when the video does."""

    def __init__(self, library: Library, config: Config) -> None:
        self._library, self._config = library, config

    def has(self, video_id: str) -> bool:
        return self._path(video_id).exists() if self._config.encoder else self._library.has_frames(video_id)

    def read(self, video_id: str) -> NDArray[np.floating] | None:
        """(frames, N, D), one every `frame_seconds`."""
        if self._config.encoder:
            return np.load(self._path(video_id), mmap_mode="c") if self.has(video_id) else None
        frames = self._library.frames(video_id)
        return None if frames is None else sampled(frames, self._config.frame_seconds)

    def missing(self, video_ids: list[str]) -> list[Video]:
        videos = (self._library.videos.get(video) for video in video_ids if not self.has(video))
        return [video for video in videos if video and video.content == "pixels" and self._config.encoder]

    def encode(self, video: Video, encoder: GridEncoder, report: Callable[[float], None]) -> None:
        """`report` gets the seconds done. A video whose file is gone still teaches the order of its steps."""
        try:
            grids = np.concatenate(list(self._batches(self._library.pixels(video), encoder, report)))
        except StepsightError as error:
            log.warning("Training without the frames of %s. %s", video.name, error)
            return
        with replacing(self._path(video.id)) as file:
            np.save(file, grids)
        if not self._library.videos.has(video.id):
            self._library.remove_arrays(video.id)

    def _batches(
        self, path: Path, encoder: GridEncoder, report: Callable[[float], None]
    ) -> Iterator[NDArray[np.float16]]:
        with open_media(path) as container:
            frames = iter(FrameSampler(container, 1 / self._config.frame_seconds, SHORT_SIDE))
            while batch := list(islice(frames, BATCH_FRAMES)):
                yield encoder.encode([image for _, image in batch]).half().numpy()
                report(batch[-1][0])

    def _path(self, video_id: str) -> Path:
        key = short_hash(str(self._config.encoder), str(self._config.frame_seconds))
        return self._library.arrays / video_id / f"grids-{key}.npy"
