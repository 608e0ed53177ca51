"""Reads videos' files into records. It orders the slow part for what is new, and holds no lock."""

from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import closing, suppress
from dataclasses import dataclass
from itertools import tee
from pathlib import Path
from typing import Any

from core.encoders import PRECOMPUTED
from core.errors import BadInputError, StepsightError
from core.media import FEATURES_SUFFIX
from core.names import pixelless_video_id
from core.records import StoredFile, Video
from ingest.extraction import Extract, Order
from ingest.merging import last_end
from ingest.outcomes import reading
from ingest.progress import Progress
from ingest.readers.captions import read_captions
from ingest.readers.chapters import VideoInfo, read_info
from ingest.sources import VideoSource, shown
from model.models import Models
from store.files import content_id
from store.media import open_media, stated_seconds
from store.room import need_room
from store.stores import Stores

Extractor = Callable[[Iterable[Order]], Generator[Future[Extract]]]


@dataclass(frozen=True)
class _Plan:
    """`told` is the video as its other files tell it. With a `file`, `id` is that of its content."""

    told: Video
    id: str = ""
    file: StoredFile | None = None
    order: Order | None = None


def main_file(source: VideoSource) -> Path:
    return source.media or source.captions or source.info or source.annotation_file or source.folder


class Examiner:
    def __init__(self, stores: Stores, models: Models, rate: float, progress: Progress) -> None:
        self._stores, self._models, self._rate, self._progress = stores, models, rate, progress
        self._library, self._outcomes = stores.library, progress.files
        self._untouched: dict[Path, str] = {}
        # By content: what is ordered, and what came of it, so that a copy costs nothing.
        self._seen: set[str] = set()
        self._heard: set[str] = set()
        self._examined: dict[str, Video | Exception] = {}
        self._encoded: set[str] = set()

    def costs(self, sources: Sequence[VideoSource]) -> list[float]:
        """Each source's work, in seconds of video to encode. A file that is as it was is not even hashed."""
        for video in self._stores.videos_named([source.name for source in sources if source.media]):
            with suppress(OSError):
                if video.file and video.file == self._library.stored_file(
                    path := self._library.path_of(video.file)
                ):
                    self._untouched[path] = video.id
        return [self._cost(source.media) for source in sources]

    def examine(
        self, sources: Sequence[VideoSource], given_task: str | None, extractor: Extractor
    ) -> Generator[Video | None]:
        """A video for each source, or None once its outcome says why not. `extractor` may work ahead."""
        plans, ahead = tee(self._plans(sources, given_task))
        with closing(extractor(plan.order for plan in ahead if plan and plan.order)) as extracts:
            for source, plan in zip(sources, plans, strict=True):
                video, path = None, main_file(source)
                if plan and plan.order:
                    self._progress.mark(shown(path))
                extract = next(extracts) if plan and plan.order else None
                with reading(path, self._outcomes):
                    video = self._video(plan, path, extract) if plan else None
                yield video

    def close(self) -> None:
        """After the last filing: deletes the frames of videos that were refused, or never filed."""
        if unfiled := {video_id for video_id in self._encoded if not self._library.videos.has(video_id)}:
            for video_id in unfiled.difference(self._library.revision().videos):
                self._library.remove_arrays(video_id)

    def _cost(self, media: Path | None) -> float:
        if media and media not in self._untouched:
            with suppress(StepsightError, OSError), open_media(media) as container:
                return stated_seconds(container) or 60.0
        return 0.02

    def _plans(self, sources: Sequence[VideoSource], given_task: str | None) -> Iterator[_Plan | None]:
        for source in sources:
            plan = None
            self._progress.go_on()
            with reading(main_file(source), self._outcomes):
                told = self._told(source, given_task)
                plan = self._plan(told, source.media) if source.media else _Plan(told)
            yield plan

    def _told(self, source: VideoSource, given_task: str | None) -> Video:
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
        stated = (annotation and annotation.duration_seconds) or info.duration_seconds
        return Video(
            id=pixelless_video_id(facts["task"], source.name),
            duration_seconds=stated or last_end(segments, facts.get("speech", ())),
            segments=segments,
            **facts,
        )

    def _plan(self, told: Video, path: Path) -> _Plan:
        """Content that the library has is not encoded again, nor listened to."""
        self._progress.check(shown(path))
        file = self._library.stored_file(path)
        video_id = self._untouched.get(path) or content_id(path)
        known = self._library.videos.get(video_id)
        is_features = path.suffix.lower() == FEATURES_SUFFIX
        is_new = video_id not in self._seen and not (known and self._library.has_frames(video_id))
        encoder = self._encoder(is_features) if is_new else None
        listen = not (
            is_features or told.speech or video_id in self._heard or (known and known.speech_source)
        )
        self._seen.add(video_id)
        if listen:
            self._heard.add(video_id)
        order = Order(path, encoder, self._rate, listen) if encoder or listen else None
        return _Plan(told, video_id, file, order)

    def _encoder(self, is_features: bool) -> str:
        if is_features != (self._library.manifest.encoder == PRECOMPUTED):
            raise BadInputError(
                "Features need a library made with `--encoder precomputed`."
                if is_features
                else "This library holds precomputed features: give the video's .npz, or use another library."
            )
        return self._library.manifest.encoder or self._models.default_encoder()

    def _video(self, plan: _Plan, path: Path, future: Future[Extract] | None) -> Video:
        if plan.file is None:
            return plan.told
        try:
            own = self._examined[plan.id] = self._own(plan, path, future.result() if future else Extract())
        except Exception as error:
            self._examined.setdefault(plan.id, error)
            raise
        told = plan.told
        chapters = () if any(segment.source == "chapter" for segment in told.segments) else own.segments
        facts = dict(own) | {"file": plan.file, "segments": (*told.segments, *chapters)}
        facts |= {name: getattr(told, name) for name in ("name", "task", "task_source", "title")}
        return Video(**facts | ({"speech": told.speech, "speech_source": "captions"} if told.speech else {}))

    def _own(self, plan: _Plan, path: Path, extract: Extract) -> Video:
        """What the file itself holds. What the library has of it already is added when it is filed."""
        if extract.frames and plan.order and (encoder := plan.order.encoder):
            if self._library.manifest.encoder is None:
                self._library.adopt_encoder(encoder)
            need_room(self._library.folder, extract.frames.vectors.nbytes)
            self._library.put_frames(plan.id, extract.frames)
            self._encoded.add(plan.id)
            video = Video(
                id=plan.id,
                name="",
                duration_seconds=round(extract.seconds, 3),
                content="features" if encoder == PRECOMPUTED else "pixels",
                segments=extract.chapters,
            )
        elif isinstance(earlier := self._examined.get(plan.id), Exception):
            raise earlier
        elif earlier:
            video = earlier
        elif known := self._library.videos.get(plan.id):
            video = known.model_copy(update={"segments": (), "speech": (), "speech_source": None})
        else:
            # Removed meanwhile, which filing reports.
            video = Video(id=plan.id, name="")
        if extract.speech_fault:
            with reading(path, self._outcomes):
                raise extract.speech_fault
        if extract.speech_source:
            return video.model_copy(update={"speech": extract.speech, "speech_source": extract.speech_source})
        return video
