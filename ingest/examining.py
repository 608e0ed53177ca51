"""Reads one video's files into a record: the slow part of ingest, done outside the library's lock."""

import hashlib
import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from core.encoders import PRECOMPUTED
from core.errors import BadInputError, StepsightError
from core.jobs import Outcome
from core.media import FEATURES_SUFFIX
from core.names import pixelless_video_id
from core.records import Video
from ingest.embedding import embed_video, read_features
from ingest.jobs import CancelledError
from ingest.merging import last_end
from ingest.readers.captions import embedded_captions, read_captions
from ingest.readers.chapters import VideoInfo, container_chapters, read_info
from ingest.sources import VideoSource, shown
from ingest.speech import transcribe
from model.models import Models
from store.media import open_media, stated_seconds
from store.stores import Stores

log = logging.getLogger(__name__)


@contextmanager
def reading(path: Path, outcomes: list[Outcome]) -> Iterator[None]:
    """Whatever goes wrong inside becomes this file's outcome, so that the other files go on."""
    try:
        yield
    except CancelledError:
        raise
    except Exception as error:
        if isinstance(error, OSError) and error.strerror:
            cause = f"{error.strerror}."
        elif isinstance(error, StepsightError):
            cause = str(error)
        else:
            log.exception("Reading %s failed", shown(path))
            cause = f"Unexpected {type(error).__name__}; the log has the details."
        outcomes.append(Outcome(file=shown(path), status="failed", message=cause))


def content_id(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:16]


class Examiner:
    def __init__(self, stores: Stores, models: Models, rate: float, outcomes: list[Outcome]) -> None:
        self._stores, self._models, self._rate, self._outcomes = stores, models, rate, outcomes
        self._library = stores.library
        self._examined: dict[str, Video] = {}
        self._untouched: dict[Path, str] = {}

    def costs(self, sources: list[VideoSource]) -> list[float]:
        """Each source's work, in seconds of video to encode. A file that is as it was is not even hashed."""
        for video in self._stores.videos_named([source.name for source in sources if source.media]):
            with suppress(OSError):
                if video.file and video.file == self._library.stored_file(
                    path := self._library.path_of(video.file)
                ):
                    self._untouched[path] = video.id
        return [self._cost(source.media) for source in sources]

    def examine(self, source: VideoSource, given_task: str | None, report: Callable[[float], None]) -> Video:
        """`report` gets the seconds of the video that are done."""
        annotation = source.annotation
        tasks = {
            "given": given_task,
            "annotation": annotation and annotation.task,
            "folder": source.folder_task,
        }
        task_source, task = next(((origin, task) for origin, task in tasks.items() if task), (None, None))
        info = VideoInfo()
        if source.info:
            with reading(source.info, self._outcomes):
                info = read_info(source.info)
        facts: dict[str, Any] = {
            "name": source.name,
            "task": task,
            "task_source": task_source,
            "title": info.title,
        }
        if source.captions:
            with reading(source.captions, self._outcomes):
                if speech := read_captions(source.captions):
                    facts |= {"speech": speech, "speech_source": "captions"}
        segments = (*(annotation.segments if annotation else ()), *info.chapters)
        if source.media:
            video = self._media(source.media, "speech" in facts, report)
            own = () if info.chapters else video.segments
            return Video(**dict(video) | facts | {"segments": (*segments, *own)})
        stated = (annotation and annotation.duration_seconds) or info.duration_seconds
        return Video(
            id=pixelless_video_id(facts["task"], source.name),
            duration_seconds=stated or last_end(segments, facts.get("speech", ())),
            segments=segments,
            **facts,
        )

    def _cost(self, media: Path | None) -> float:
        if media and media not in self._untouched:
            with suppress(StepsightError, OSError), open_media(media) as container:
                return stated_seconds(container) or 60.0
        return 0.02

    def _media(self, path: Path, captioned: bool, report: Callable[[float], None]) -> Video:
        """What the file itself holds. Content that the library has is not encoded again."""
        file = self._library.stored_file(path)
        video_id = self._untouched.get(path) or content_id(path)
        known = self._examined.get(video_id) or self._library.videos.get(video_id)
        if known and self._library.has_frames(video_id):
            video = known.model_copy(
                update={"file": file, "segments": (), "speech": (), "speech_source": None}
            )
        else:
            video = self._encode(path, video_id, report).model_copy(update={"file": file})
        if video.content == "pixels" and not captioned and not (known and known.speech_source):
            with reading(path, self._outcomes):
                video = self._listen(path, video, report)
        self._examined[video_id] = video
        return video

    def _encode(self, path: Path, video_id: str, report: Callable[[float], None]) -> Video:
        is_features = path.suffix.lower() == FEATURES_SUFFIX
        if is_features != (self._library.manifest.encoder == PRECOMPUTED):
            raise BadInputError(
                "Features need a library made with `--encoder precomputed`."
                if is_features
                else "This library holds precomputed features: give the video's .npz, or use another library."
            )
        if is_features:
            frames, seconds = read_features(path)
        else:
            chapters = container_chapters(path)
            name = self._library.manifest.encoder or self._models.default_encoder()
            frames, seconds = embed_video(path, self._models.frame_encoder(name), self._rate, report)
            if self._library.manifest.encoder is None:
                self._library.adopt_encoder(name)
        self._library.put_frames(video_id, frames)
        return Video(
            id=video_id,
            name="",
            duration_seconds=round(seconds, 3),
            content="features" if is_features else "pixels",
            segments=() if is_features else chapters,
        )

    def _listen(self, path: Path, video: Video, report: Callable[[float], None]) -> Video:
        if speech := embedded_captions(path):
            return video.model_copy(update={"speech": speech, "speech_source": "embedded"})
        if not self._models.transcribes:
            return video
        speech = transcribe(path, self._models, lambda _: report(video.duration_seconds))
        return video.model_copy(update={"speech": speech, "speech_source": "whisper"})
