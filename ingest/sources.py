"""Turns the paths a user gives into what there is to ingest: which files make one video, and of what task."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from core.errors import NotFoundError
from core.jobs import Outcome
from core.media import video_name
from core.names import name_key
from ingest.folders import is_telling, task_folders
from ingest.readers.annotation import Annotation
from ingest.readers.captions import caption_owners
from ingest.readers.kinds import Kind, classify, why_other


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


def shown(path: Path) -> str:
    """The path as text that JSON can carry, whatever bytes its name has."""
    return os.fsencode(path).decode(errors="replace")


def find_sources(paths: Sequence[Path], features: bool, is_task: Callable[[str], bool]) -> Sources:
    """With `features`, a features file outranks the video file of the same name; otherwise the reverse.

    A file that is named by itself takes its folder's name as its task only if that `is_task` already.
    """
    sources = Sources()
    tasks, given = sources.folder_tasks, set(paths)
    listing, is_task = cache(_by_first_word), cache(is_task)
    for path in paths:
        if not path.exists():
            raise NotFoundError(f"There is no file or folder {shown(path)}.")
        if path.is_dir():
            tasks |= _folder_tasks(path, sources, is_task)
        else:
            folder = shown(Path(path.parent.name))
            tasks |= dict.fromkeys([path, *_sidecars(path, listing)], folder if is_task(folder) else None)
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
        status = "failed" if path in given else "skipped"
        sources.skipped.append(Outcome(file=shown(path), status=status, message=why_other(path)))
    return sources


def _name(path: Path) -> str:
    return video_name(shown(Path(path.name)))


def _folder_tasks(root: Path, sources: Sources, is_task: Callable[[str], bool]) -> dict[Path, str | None]:
    """Each file's task: its nearest folder with a telling name.

    The root counts as one unless it looks like a collection, of task folders or of documents.
    """
    files = list(_walk(root, sources))
    names = task_folders(root, files, lambda name: is_task(shown(Path(name))))
    tasks = {path: name and shown(Path(name)) for path, name in names.items()}
    task = shown(Path(root.name))
    if any(tasks.values()) or root == Path.home() or not is_telling(task, is_task):
        return tasks
    kinds = Counter(classify(files).values())
    is_collection = kinds["document"] > max(1, kinds["video"] + kinds["features"] + kinds["captions"])
    return tasks if is_collection and not is_task(task) else dict.fromkeys(files, task)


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


def _by_first_word(folder: Path) -> dict[str, list[Path]]:
    """The folder's files, by their names up to the first dot."""
    files = defaultdict(list)
    for path in sorted(folder.iterdir()):
        files[name_key(shown(Path(path.name))).partition(".")[0]].append(path)
    return files


def _sidecars(path: Path, listing: Callable[[Path], dict[str, list[Path]]]) -> list[Path]:
    """The captions and yt-dlp info beside a video that was named by itself."""
    if video_name(path.name) == path.name:
        return []
    name = _name(path)
    near = listing(path.parent).get(name_key(name).partition(".")[0], [])
    near = [other for other in near if name_key(other.name).startswith(name_key(name) + ".")]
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
    # By name and folder, by name and task, and by name alone: a thousand folders may each hold a video.mp4.
    named: dict[tuple[str, Path | str | None], list[VideoSource]] = defaultdict(list)
    for source in sources.videos:
        for place in {source.folder, source.folder_task, None}:
            named[name_key(source.name), place].append(source)
    for path in paths:
        names = [shown(Path(name)) for name in caption_owners(path)]
        beside = [source for name in names for source in named[name_key(name), path.parent]]
        elsewhere = [source for name in names for source in named[name_key(name), tasks[path]][:2]]
        owners = [s for s in beside if s.name == beside[0].name] or (elsewhere if len(elsewhere) == 1 else [])
        if not owners:
            owners = [VideoSource(names[-1], path.parent, tasks[path])]
            sources.videos += owners
            named[name_key(names[-1]), path.parent] += owners
        for owner in owners:
            if kinds[path] == "info":
                owner.info = path
            elif owner.captions is None:
                owner.captions = path
            else:
                cause = f"{shown(Path(owner.captions.name))} is used for this video instead."
                sources.skipped.append(Outcome(file=shown(path), status="skipped", message=cause))
