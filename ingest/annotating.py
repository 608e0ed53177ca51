"""Gives each annotation to the files of its video, or makes it a video of its own."""

from collections import defaultdict
from functools import cache
from pathlib import Path

from core.jobs import Outcome
from core.names import name_key
from ingest.matching import Candidate, bare_name, choose_video, folders_of, same_name
from ingest.outcomes import reading
from ingest.readers.annotation import Annotation
from ingest.readers.annotations import read_annotations
from ingest.sources import Sources, VideoSource, shown

Place = Path | tuple[str, ...] | None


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
        # By name and by a place: a folder above, the last folders of the path, or None for anywhere.
        self._named: dict[tuple[str, Place], list[VideoSource]] = defaultdict(list)
        self._videos_under: dict[Path, list[VideoSource]] = defaultdict(list)
        self._files_under: dict[Path, list[Path]] = defaultdict(list)
        self._above = cache(_above)
        for source in sources.videos:
            self._enter(source)
        for path in sources.folder_tasks:
            for folder in self._above(path.parent):
                self._files_under[folder].append(path)
        self._claims: dict[str, set[str]] = defaultdict(set)
        for annotation in annotations:
            self._claims[name_key(bare_name(annotation.video))].add(self._task_key(annotation))
        self._all_tasks = set().union(*self._claims.values()) - {""}

    def attach_file(self, path: Path, annotations: list[Annotation]) -> list[Outcome]:
        """Returns what could not be attached."""
        tasks = {annotation.task for annotation in annotations if annotation.task}
        fenced = self._lies_in_task_folder(path, tasks)
        self._retask_folder(path, tasks)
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
        # The likeliest places first, so that a thousand folders' video.mp4 are not each compared with all.
        for place in (folders_of(annotation.video) or path.parent, None):
            namesakes = [
                source
                for source in self._named[name_key(name), place]
                if source.annotation_file != path
                and (
                    not fenced
                    or "/" in annotation.video
                    or path.parent in self._above(source.folder)
                    or name_key(source.folder_task or "") in ("", name_key(task or folder_task or ""))
                )
            ]
            candidates = [self._candidate(source) for source in namesakes]
            index = choose_video(annotation.video, task, path.parent, candidates, self._all_tasks, twin)
            if index is not None:
                return namesakes[index]
        source = VideoSource(name, path.parent, folder_task)
        self._sources.videos.append(source)
        self._enter(source)
        return source

    def _enter(self, source: VideoSource) -> None:
        above, file, key = self._above(source.folder), source.media or source.captions, name_key(source.name)
        parts = tuple(map(name_key, file.parent.parts)) if file else ()
        for place in (None, *above, *(parts[at:] for at in range(len(parts)))):
            self._named[key, place].append(source)
        for folder in above:
            self._videos_under[folder].append(source)

    def _retask_folder(self, annotations: Path, tasks: set[str]) -> None:
        """The tasks that a folder's own annotations name tell more of its other files than its name does."""
        folder_tasks, keys = self._sources.folder_tasks, set(map(name_key, tasks))
        named = folder_tasks[annotations]
        if named and keys and name_key(named) not in keys:
            task = min(tasks) if len(keys) == 1 else None
            for path in self._files_under[annotations.parent]:
                if folder_tasks[path] == named:
                    folder_tasks[path] = task
            for video in self._videos_under[annotations.parent]:
                if video.folder_task == named:
                    video.folder_task = task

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


def _above(folder: Path) -> set[Path]:
    return {folder, *folder.parents}
