"""Turns the paths a user gives into what there is to ingest: which files make one video, and of what task."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from core.errors import NotFoundError
from core.jobs import Outcome
from core.media import video_name
from core.names import name_key
from ingest.readers.annotation import Annotation
from ingest.readers.captions import caption_owners
from ingest.readers.kinds import Kind, classify

# Folders that say what a file is or where it was put, and not what it shows.
PLAIN_FOLDER = re.compile(
    r"(my )?(videos?|clips?|movies|films?|media|recordings|footage|takes|raw|features?|captions?|subtitles?|subs|"
    r"transcripts?|documents?|docs?|manual|guide|pages?|recipe|.*(recipes|manuals|guides)|markdown|html|pdfs?|"
    r"wikihow|tutorials|how-?tos?|labels?|annotations?|raw[ _-]?(videos?|footage)|"
    r"\d{3}[a-z_][a-z\d_]{4}|private|avchd|bdmv|stream|m4root|"  # A camera's card, as in DCIM/100GOPRO.
    r"data(set)?|downloads?|desktop|dcim|camera( roll)?|te?mp|files|uploads?|inbox|examples?|samples?|new folder|"
    r"train(ing)?|val(idation)?|test(ing)?|(day|take|session)?[\d\W_]*)"
)


@dataclass
class VideoSource:
    """The files that tell of one video. `media` is its video or features file, where there is one."""

    name: str
    folder: Path
    folder_task: str | None = None
    media: Path | None = None
    captions: Path | None = None
    info: Path | None = None
    annotation: Annotation | None = None
    annotation_file: Path | None = None
    # The other tasks under which the annotation's file names a video of this name.
    claimed: frozenset[str] = frozenset()
    # Another video of this name and task in the annotation's file: only their paths tell the two apart.
    twin: str | None = None


@dataclass
class Sources:
    videos: list[VideoSource] = field(default_factory=list)
    annotations: list[Path] = field(default_factory=list)
    documents: list[Path] = field(default_factory=list)
    folder_tasks: dict[Path, str | None] = field(default_factory=dict)
    skipped: list[Outcome] = field(default_factory=list)

    def retask_folder(self, annotations: Path, tasks: set[str]) -> None:
        """The tasks that a folder's own annotations name tell more of its other files than its name does."""
        named, keys = self.folder_tasks[annotations], set(map(name_key, tasks))
        if named and keys and name_key(named) not in keys:
            task = min(tasks) if len(keys) == 1 else None
            for path, own in self.folder_tasks.items():
                if own == named and path.is_relative_to(annotations.parent):
                    self.folder_tasks[path] = task
            for video in self.videos:
                if video.folder_task == named and video.folder.is_relative_to(annotations.parent):
                    video.folder_task = task


def shown(path: Path) -> str:
    """The path as text that JSON can carry, whatever bytes its name has."""
    return os.fsencode(path).decode(errors="replace")


def find_sources(paths: Sequence[Path], features: bool, is_task: Callable[[str], bool]) -> Sources:
    """With `features`, a features file outranks the video file of the same name; otherwise the reverse.

    A file that is named by itself takes its folder's name as its task only if that `is_task` already.
    """
    sources = Sources()
    tasks = sources.folder_tasks
    for path in paths:
        if not path.exists():
            raise NotFoundError(f"There is no file or folder {shown(path)}.")
        if path.is_dir():
            tasks |= _folder_tasks(path, sources, is_task)
        else:
            folder = shown(Path(path.parent.name))
            tasks |= dict.fromkeys([path, *_sidecars(path)], folder if is_task(folder) else None)
    kinds = classify(list(tasks))
    by_kind: dict[Kind, list[Path]] = defaultdict(list)
    for path, kind in kinds.items():
        by_kind[kind].append(path)
    preferred = {path.with_suffix("") for path in by_kind["features" if features else "video"]}
    media = by_kind["features" if features else "video"]
    media += [
        path for path in by_kind["video" if features else "features"] if path.with_suffix("") not in preferred
    ]
    sources.videos = [
        VideoSource(_name(path), path.parent, tasks[path], media=path) for path in sorted(media)
    ]
    _attach_sidecars(sorted(by_kind["captions"], key=_caption_rank) + by_kind["info"], kinds, sources)
    sources.annotations = by_kind["annotations"]
    sources.documents = by_kind["document"]
    for path in by_kind["other"]:
        status = "failed" if path in paths else "skipped"
        cause = "Not a video, captions, annotations or a document."
        if not path.suffix:
            cause = "Its name has no extension, such as .mp4, to tell what it is."
        sources.skipped.append(Outcome(file=shown(path), status=status, message=cause))
    return sources


def _name(path: Path) -> str:
    return video_name(shown(Path(path.name)))


def _folder_tasks(root: Path, sources: Sources, is_task: Callable[[str], bool]) -> dict[Path, str | None]:
    """Each file's task: its nearest folder with a telling name.

    The root counts as one unless it looks like a collection, of task folders or of documents.
    """
    files = list(_walk(root, sources))
    tasks = {path: _nearest_task(path.parent.relative_to(root).parts) for path in files}
    if any(tasks.values()) or root == Path.home() or not (task := _nearest_task([root.name])):
        return tasks
    kinds = Counter(classify(files).values())
    is_collection = kinds["document"] > max(1, kinds["video"] + kinds["features"] + kinds["captions"])
    return tasks if is_collection and not is_task(task) else dict.fromkeys(files, task)


def _nearest_task(folders: Sequence[str]) -> str | None:
    return next(
        (shown(Path(name)) for name in reversed(folders) if not PLAIN_FOLDER.fullmatch(name_key(name))), None
    )


def _walk(root: Path, sources: Sources) -> Iterator[Path]:
    def unreadable(error: OSError) -> None:
        sources.skipped.append(
            Outcome(file=shown(Path(error.filename)), status="failed", message=error.strerror)
        )

    seen = set()
    for name, folders, files in os.walk(root, onerror=unreadable, followlinks=True):
        folder = Path(name)
        if folder.resolve() in seen or ("library.json" in files and "jobs" in folders):
            folders.clear()
            continue
        seen.add(folder.resolve())
        folders[:] = sorted(child for child in folders if not child.startswith((".", "__MACOSX", "@eaDir")))
        yield from (folder / file for file in sorted(files) if not file.startswith("."))


def _sidecars(path: Path) -> list[Path]:
    """The captions and yt-dlp info beside a video that was named by itself."""
    if video_name(path.name) == path.name:
        return []
    name = _name(path)
    near = [
        other
        for other in sorted(path.parent.iterdir())
        if name_key(other.name).startswith(name_key(name) + ".")
    ]
    return [
        other
        for other, kind in classify(near).items()
        if kind in ("captions", "info") and name_key(name) in map(name_key, caption_owners(other))
    ]


def _caption_rank(path: Path) -> tuple[bool, bool, Path]:
    """Of several captions for one video: those with no language in their name, then English."""
    return len(caption_owners(path)) > 1, not re.search(r"\.en[-.g]", path.name.lower()), path


def _attach_sidecars(paths: list[Path], kinds: dict[Path, Kind], sources: Sources) -> None:
    tasks = sources.folder_tasks
    named = defaultdict(list)
    for source in sources.videos:
        named[name_key(source.name)].append(source)
    for path in paths:
        names = [shown(Path(name)) for name in caption_owners(path)]
        namesakes = [source for name in names for source in named[name_key(name)]]
        beside = [source for source in namesakes if source.folder == path.parent]
        elsewhere = [
            source for source in namesakes if source.media and tasks[path] in (None, source.folder_task)
        ]
        owners = [s for s in beside if s.name == beside[0].name] or (elsewhere if len(elsewhere) == 1 else [])
        if not owners:
            owners = [VideoSource(names[-1], path.parent, tasks[path])]
            sources.videos += owners
            named[name_key(names[-1])] += owners
        for owner in owners:
            if kinds[path] == "info":
                owner.info = path
            elif owner.captions is None:
                owner.captions = path
            else:
                cause = f"{shown(Path(owner.captions.name))} is used for this video instead."
                sources.skipped.append(Outcome(file=shown(path), status="skipped", message=cause))
