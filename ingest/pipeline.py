"""Ingest: paths in, records in the library, and an outcome for each file."""

import time
from collections import Counter
from collections.abc import Generator, Iterable
from concurrent.futures import Future
from contextlib import closing
from pathlib import Path

from pydantic import BaseModel, Field

from core.encoders import PRECOMPUTED, canonical_encoder
from core.errors import BadInputError
from core.jobs import IngestRequest, Outcome, Status
from core.names import short_hash, task_id
from core.records import Document, Video
from core.settings import Settings
from ingest.annotating import attach_annotations
from ingest.examining import Examiner, main_file
from ingest.extraction import FILES_AT_ONCE, Extract, Order, extract_all
from ingest.filing import Filing
from ingest.indexer import Indexer
from ingest.outcomes import reading
from ingest.progress import Progress
from ingest.readers.documents import read_document
from ingest.sources import Sources, VideoSource, find_sources, shown
from ingest.task_inference import adopt_videos
from model.models import Models
from store.files import content_id
from store.room import need_room
from store.stores import Stores

# Finished files are filed this often: each filing mines their tasks again, and a crash loses what is unfiled.
FILING_SECONDS = 15.0
FILING_VIDEOS = 1000


class _Ledger(BaseModel):
    """What an ingest has filed. One that begins again passes over it, even what was removed since."""

    filed: set[str] = Field(default_factory=set)
    outcomes: list[Outcome] = Field(default_factory=list)
    annotated: dict[str, Counter[Status]] = Field(default_factory=dict)
    notes: dict[str, str] = Field(default_factory=dict)


class Ingestion:
    """One run of the pipeline."""

    def __init__(
        self, stores: Stores, models: Models, indexer: Indexer, request: IngestRequest, progress: Progress
    ) -> None:
        self._stores, self._models, self._indexer = stores, models, indexer
        self._request, self._progress, self._outcomes = request, progress, progress.files
        saved = progress.ticket.saved
        self._ledger = _Ledger.model_validate_json(saved) if saved else _Ledger()
        self._is_resumed = saved is not None
        self._sources = Sources()
        self._videos: list[tuple[VideoSource, Video]] = []
        self._documents: list[tuple[Path, Document]] = []
        self._finished: set[str] = set()
        self._seconds_done: dict[Path, float] = {}

    def run(self, settings: Settings) -> None:
        self._indexer.catch_up()
        self._progress.report(0, "Looking at the files")
        self._outcomes.clear()
        need_room(self._stores.library.folder)
        self._find_sources()
        library = self._stores.library
        kept = (o for o in self._ledger.outcomes if not o.id or library.has_record(o.id))
        self._outcomes[:] = dict.fromkeys([*self._outcomes, *kept])
        self._progress.save(self._ledger.model_dump_json())
        examiner = Examiner(self._stores, self._models, settings.frames_per_second, self._progress)
        try:
            self._read_all(examiner, settings)
        finally:
            with closing(examiner):
                self._file_batch()
            for file, counts in self._ledger.annotated.items():
                self._outcomes.append(_annotation_outcome(file, counts, self._ledger.notes.get(file, "")))
        if self._is_resumed or any(outcome.status in ("added", "updated") for outcome in self._outcomes):
            adopt_videos(self._stores, self._models, self._indexer, self._outcomes)
        for task, cause in self._indexer.infer_again().items():
            message = f"Its steps could not be placed in its videos; the next ingest tries again. {cause}"
            self._outcomes.append(
                Outcome(file=self._stores.find_task(task).name, status="failed", message=message)
            )

    def _find_sources(self) -> None:
        self._choose_encoder()
        self._sources = sources = find_sources(
            [Path(path) for path in self._request.paths],
            features=self._stores.library.manifest.encoder == PRECOMPUTED,
            is_task=lambda name: self._stores.graph.task(task_id(name)) is not None,
        )
        self._outcomes += sources.skipped
        if not (
            sources.videos or sources.annotations or sources.documents or sources.skipped or self._is_resumed
        ):
            raise BadInputError("There are no videos, captions, annotations or documents there.")
        attach_annotations(sources, self._request.task, self._outcomes)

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

    def _read_all(self, examiner: Examiner, settings: Settings) -> None:
        documents = [path for path in self._sources.documents if _key(path) not in self._ledger.filed]
        sources = [source for source in self._sources.videos if _key(source) not in self._ledger.filed]
        costs = examiner.costs(sources)
        total, done, filed = sum(costs) + len(documents), 0.0, time.monotonic()
        for path in documents:
            self._progress.report(done / total, shown(Path(path.name)))
            with reading(path, self._outcomes):
                self._progress.check(shown(path))
                self._progress.mark(shown(path))
                self._documents.append((path, self._read_document(path)))
            self._finished.add(_key(path))
            done += 1

        def report(order: Order, seconds: float) -> None:
            self._seconds_done[order.path] = seconds
            self._progress.report((done + sum(self._seconds_done.copy().values())) / total)

        def extract(orders: Iterable[Order]) -> Generator[Future[Extract]]:
            if address := self._request.ray:
                from ingest.cluster import extract_on_ray

                return extract_on_ray(orders, self._models, settings, address, self._progress.go_on)
            # After a crash, one file at a time: a second crash then points to the file that caused it.
            at_once = 1 if self._progress.ticket.crashes else FILES_AT_ONCE
            return extract_all(orders, self._models, report, at_once)

        with closing(examiner.examine(sources, self._request.task, extract)) as videos:
            for source, cost in zip(sources, costs, strict=True):
                self._progress.report(max(done / total, self._progress.share), source.name)
                if video := next(videos):
                    self._videos.append((source, video))
                self._finished.add(_key(source))
                self._seconds_done.pop(main_file(source), None)
                done += cost
                if time.monotonic() - filed > FILING_SECONDS or len(self._videos) >= FILING_VIDEOS:
                    self._file_batch()
                    filed = time.monotonic()
        self._progress.activity = "Updating the graph"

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
        finished, self._finished = self._finished, set()
        if not finished:
            return
        outcomes = []
        self._progress.mark("")
        with self._indexer.writing():
            records: list[Video | Document] = [record for _, record in videos]
            records += [record for _, record in documents]
            filing = Filing(self._stores, records, self._sources.folder_tasks)
            for path, document in documents:
                given = self._request.task is not None
                titled = not given and self._sources.folder_tasks[path] is None
                with reading(path, self._outcomes):
                    status, note = filing.file_document(document, given, titled)
                    outcomes.append(Outcome(file=shown(path), status=status, message=note, id=document.id))
            for source, found in videos:
                with reading(main_file(source), self._outcomes):
                    outcomes += self._file_video(filing, source, found)
            need_room(self._stores.library.folder)
            filing.write(self._indexer)
            self._outcomes += outcomes
            self._progress.erased -= {outcome.id for outcome in outcomes}
            self._ledger.filed |= finished
            self._ledger.outcomes = list(self._outcomes)
            self._progress.save(self._ledger.model_dump_json())

    def _file_video(self, filing: Filing, source: VideoSource, found: Video) -> list[Outcome]:
        if found.file and not self._stores.library.has_frames(found.id):
            return [Outcome(file=shown(main_file(source)), status="skipped", message="Removed meanwhile.")]
        if not (found.file or source.annotation or found.speech or found.title or found.segments):
            if any(outcome.file == shown(main_file(source)) for outcome in self._outcomes):
                return []
            raise BadInputError("It holds no words.")
        status, video, note = filing.file_video(source, found)
        outcomes = []
        if source.annotation_file:
            self._ledger.annotated.setdefault(shown(source.annotation_file), Counter())[status] += 1
            if fault := _annotation_fault(video):
                outcomes.append(Outcome(file=shown(source.annotation_file), status="failed", message=fault))
        if main_file(source) != source.annotation_file:
            outcomes.append(Outcome(file=shown(main_file(source)), status=status, message=note, id=video.id))
        elif note:
            self._ledger.notes.setdefault(shown(main_file(source)), note)
        return outcomes


def _key(source: VideoSource | Path) -> str:
    if isinstance(source, Path):
        return short_hash(ascii(source))
    annotation = source.annotation
    return short_hash(
        ascii((main_file(source), source.name, annotation and (annotation.video, annotation.task)))
    )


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


def _annotation_outcome(file: str, counts: Counter[Status], note: str) -> Outcome:
    status: Status = "added" if counts["added"] else "updated" if counts["updated"] else "unchanged"
    return Outcome(file=file, status=status, message=f"Steps of {counts.total():,} video(s). {note}".strip())
