"""Ingest: paths in, records in the library, and an outcome for each file."""

import time
from collections import Counter, defaultdict
from functools import partial
from pathlib import Path

from core.encoders import PRECOMPUTED, canonical_encoder
from core.errors import BadInputError
from core.jobs import IngestRequest, Outcome, Status
from core.names import task_id
from core.records import Document, Video
from ingest.annotating import attach_annotations
from ingest.examining import Examiner, content_id, reading
from ingest.filing import Filing
from ingest.indexer import Indexer
from ingest.jobs import Progress
from ingest.readers.documents import read_document
from ingest.sources import Sources, VideoSource, find_sources, shown
from ingest.task_inference import adopt_videos
from model.models import Models
from store.stores import Stores

# Finished files are filed this often: each filing mines their tasks again, and a crash loses what is unfiled.
FILING_SECONDS = 15.0
FILING_VIDEOS = 1000


class Ingestion:
    """One run of the pipeline."""

    def __init__(
        self, stores: Stores, models: Models, indexer: Indexer, request: IngestRequest, progress: Progress
    ) -> None:
        self._stores, self._models, self._indexer = stores, models, indexer
        self._request, self._progress, self._outcomes = request, progress, progress.files
        self._sources = Sources()
        self._videos: list[tuple[VideoSource, Video]] = []
        self._documents: list[tuple[Path, Document]] = []
        self._annotated: dict[Path, Counter[Status]] = defaultdict(Counter)
        self._notes: dict[Path, str] = {}

    def run(self, frames_per_second: float) -> None:
        self._progress.report(0, "Looking at the files")
        self._indexer.catch_up()
        self._choose_encoder()
        self._sources = sources = find_sources(
            [Path(path) for path in self._request.paths],
            features=self._stores.library.manifest.encoder == PRECOMPUTED,
            is_task=lambda name: self._stores.graph.task(task_id(name)) is not None,
        )
        self._outcomes += sources.skipped
        if not (sources.videos or sources.annotations or sources.documents or sources.skipped):
            raise BadInputError("There are no videos, captions, annotations or documents there.")
        attach_annotations(sources, self._request.task, self._outcomes)
        try:
            self._examine_all(Examiner(self._stores, self._models, frames_per_second, self._outcomes))
        finally:
            self._file_batch()
            for path, counts in self._annotated.items():
                self._outcomes.append(_annotation_outcome(path, counts, self._notes.get(path, "")))
        adopt_videos(self._stores, self._models, self._indexer, self._outcomes)

    def _choose_encoder(self) -> None:
        library = self._stores.library
        if (
            self._request.encoder
            and (name := canonical_encoder(self._request.encoder)) != library.manifest.encoder
        ):
            library.check_encoder(name)
            if name != PRECOMPUTED:
                self._models.frame_encoder(name)
            library.adopt_encoder(name)

    def _examine_all(self, examiner: Examiner) -> None:
        sources = self._sources
        costs = examiner.costs(sources.videos)
        total, done, filed = sum(costs) + len(sources.documents), 0.0, time.monotonic()
        for path in sources.documents:
            self._progress.report(done / total, shown(Path(path.name)))
            with reading(path, self._outcomes):
                self._documents.append((path, self._read_document(path)))
            done += 1
        for source, cost in zip(sources.videos, costs, strict=True):
            self._progress.report(done / total, source.name)
            with reading(_main_file(source), self._outcomes):
                report = partial(self._report_within, done / total, cost, total)
                self._videos.append((source, examiner.examine(source, self._request.task, report)))
            done += cost
            if time.monotonic() - filed > FILING_SECONDS or len(self._videos) >= FILING_VIDEOS:
                self._file_batch()
                filed = time.monotonic()
        self._progress.activity = "Updating the graph"

    def _report_within(self, before: float, cost: float, total: float, seconds: float) -> None:
        self._progress.report(before + min(seconds, cost) / total)

    def _read_document(self, path: Path) -> Document:
        content = read_document(path)
        return Document(
            **dict(content),
            id=content_id(path),
            name=shown(Path(Path(path.name.removesuffix(".gz")).stem)),
            task=self._request.task or self._sources.folder_tasks[path] or content.title,
            file=self._stores.library.stored_file(path),
            approved=self._request.approved,
        )

    def _file_batch(self) -> None:
        videos, documents, self._videos, self._documents = self._videos, self._documents, [], []
        outcomes = []
        with self._indexer.lock:
            records: list[Video | Document] = [record for _, record in videos]
            records += [record for _, record in documents]
            filing = Filing(self._stores, records, self._sources.folder_tasks)
            for path, document in documents:
                given = self._request.task is not None
                titled = not given and self._sources.folder_tasks[path] is None
                status, note = filing.file_document(document, given, titled)
                outcomes.append(Outcome(file=shown(path), status=status, message=note, id=document.id))
            for source, found in videos:
                with reading(_main_file(source), self._outcomes):
                    outcomes += self._file_video(filing, source, found)
            filing.write(self._indexer)
        self._outcomes += outcomes

    def _file_video(self, filing: Filing, source: VideoSource, found: Video) -> list[Outcome]:
        if found.file and not self._stores.library.has_frames(found.id):
            return [Outcome(file=shown(_main_file(source)), status="skipped", message="Removed meanwhile.")]
        if not (found.file or source.annotation or found.speech or found.title or found.segments):
            if any(outcome.file == shown(_main_file(source)) for outcome in self._outcomes):
                return []
            raise BadInputError("It holds no words.")
        status, video, note = filing.file_video(source, found)
        outcomes = []
        if source.annotation_file:
            self._annotated[source.annotation_file][status] += 1
            if fault := _annotation_fault(video):
                outcomes.append(Outcome(file=shown(source.annotation_file), status="failed", message=fault))
        if _main_file(source) != source.annotation_file:
            outcomes.append(Outcome(file=shown(_main_file(source)), status=status, message=note, id=video.id))
        elif note:
            self._notes.setdefault(_main_file(source), note)
        return outcomes


def _main_file(source: VideoSource) -> Path:
    return source.media or source.captions or source.info or source.annotation_file or source.folder


def _annotation_fault(video: Video) -> str | None:
    if video.segments and video.task is None:
        return f"{video.name!r} has steps but no task. Add a task column, or give the task."
    late = [
        s for s in video.segments if s.source == "annotation" and s.start_seconds > video.duration_seconds + 1
    ]
    if late and video.content == "pixels":
        return (
            f"{late[0].step!r} starts at {late[0].start_seconds:g} s, but {video.name!r} is only "
            f"{video.duration_seconds:.0f} s long. Correct the times and ingest it again."
        )
    return None


def _annotation_outcome(path: Path, counts: Counter[Status], note: str) -> Outcome:
    status: Status = "added" if counts["added"] else "updated" if counts["updated"] else "unchanged"
    return Outcome(
        file=shown(path), status=status, message=f"Steps of {counts.total():,} video(s). {note}".strip()
    )
