"""Gives each annotation to the files of its video, or makes it a video of its own."""

from collections import defaultdict
from pathlib import Path

from core.jobs import Outcome
from core.names import name_key
from ingest.examining import reading
from ingest.matching import Candidate, bare_name, choose_video, same_name
from ingest.readers.annotation import Annotation
from ingest.readers.annotations import read_annotations
from ingest.sources import Sources, VideoSource, shown


def attach_annotations(sources: Sources, given_task: str | None, outcomes: list[Outcome]) -> None:
    """Of two files with steps for one video, the one called `steps` is used, else the first."""
    files: dict[Path, list[Annotation]] = {}
    for path in sorted(sources.annotations, key=lambda path: path.stem.lower() != "steps"):
        with reading(path, outcomes):
            files[path] = read_annotations(path)
    attaching = _Attaching(sources, given_task, [a for annotations in files.values() for a in annotations])
    for path, annotations in files.items():
        outcomes += attaching.attach_file(path, annotations)


class _Attaching:
    def __init__(self, sources: Sources, given_task: str | None, annotations: list[Annotation]) -> None:
        self._sources, self._given = sources, given_task
        self._named: dict[str, list[VideoSource]] = defaultdict(list)
        for source in sources.videos:
            self._named[name_key(source.name)].append(source)
        self._claims: dict[str, set[str]] = defaultdict(set)
        for annotation in annotations:
            self._claims[name_key(bare_name(annotation.video))].add(self._task_key(annotation))
        self._all_tasks = set().union(*self._claims.values()) - {""}

    def attach_file(self, path: Path, annotations: list[Annotation]) -> list[Outcome]:
        """Returns what could not be attached."""
        tasks = {annotation.task for annotation in annotations if annotation.task}
        fenced = self._lies_in_task_folder(path, tasks)
        self._sources.retask_folder(path, tasks)
        alike: dict[tuple[str, str], list[str]] = defaultdict(list)
        for annotation in annotations:
            alike[self._identity(annotation)].append(annotation.video)
        outcomes: list[Outcome] = []
        outranked: dict[Path, list[str]] = defaultdict(list)
        for annotation in annotations:
            name = bare_name(annotation.video)
            twins = (
                video for video in alike[self._identity(annotation)] if same_name(bare_name(video), name)
            )
            twin = next((video for video in twins if video != annotation.video), None)
            with reading(path, outcomes):
                source = self._source_of(annotation, path, fenced, twin)
                earlier = source.annotation or Annotation(video=name)
                if not (earlier.segments and source.annotation_file):
                    source.annotation_file, source.twin = path, twin
                elif annotation.segments:
                    outranked[source.annotation_file].append(name)
                used = earlier if earlier.segments else annotation
                source.annotation = used.model_copy(update={"task": earlier.task or annotation.task})
                source.claimed = frozenset(
                    self._claims[name_key(name)] - {"", self._task_key(source.annotation)}
                )
        for other, names in outranked.items():
            cause = f"The steps in {shown(other)} are used instead for {len(names):,} video(s), such as {names[0]!r}."
            outcomes.append(Outcome(file=shown(path), status="skipped", message=cause))
        return outcomes

    def _source_of(self, annotation: Annotation, path: Path, fenced: bool, twin: str | None) -> VideoSource:
        name, task = bare_name(annotation.video), self._given or annotation.task
        folder_task = self._sources.folder_tasks[path]
        namesakes = [
            source
            for source in self._named[name_key(name)]
            if source.annotation_file != path
            and (
                not fenced
                or "/" in annotation.video
                or source.folder.is_relative_to(path.parent)
                or name_key(source.folder_task or "") in ("", name_key(task or folder_task or ""))
            )
        ]
        candidates = [self._candidate(source) for source in namesakes]
        index = choose_video(annotation.video, task, path.parent, candidates, self._all_tasks, twin)
        if index is not None:
            return namesakes[index]
        source = VideoSource(name, path.parent, folder_task)
        self._sources.videos.append(source)
        self._named[name_key(name)].append(source)
        return source

    def _candidate(self, source: VideoSource) -> Candidate:
        annotated = source.annotation.task if source.annotation else None
        task = self._given or annotated or source.folder_task
        return Candidate(source.name, task, source.media or source.captions, free=annotated is None)

    def _lies_in_task_folder(self, path: Path, tasks: set[str]) -> bool:
        """Such a file does not speak of other tasks' videos, unless it gives their paths."""
        task = self._sources.folder_tasks[path]
        return task is not None and (
            name_key(task) in map(name_key, tasks)
            or any(source.folder_task == task for source in self._sources.videos)
        )

    def _task_key(self, annotation: Annotation) -> str:
        return name_key(self._given or annotation.task or "")

    def _identity(self, annotation: Annotation) -> tuple[str, str]:
        return self._task_key(annotation), name_key(bare_name(annotation.video))
