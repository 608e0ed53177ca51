"""Finds the video that an annotation, or captions that came alone, speak of."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from core.errors import ConflictError
from core.media import video_name
from core.names import name_key


@dataclass(frozen=True)
class Candidate:
    """A video that may be meant. One that is `free` may be given another task than the one it has."""

    name: str
    task: str | None
    path: Path | None
    free: bool


def bare_name(reference: str) -> str:
    return video_name(reference.rpartition("/")[2])


def choose_video(
    reference: str,
    task: str | None,
    folder: Path,
    candidates: Sequence[Candidate],
    claimed: Collection[str] = (),
) -> int | None:
    """The index of the candidate meant by a file in `folder`, or None when the video is not among them.

    `claimed` holds the other tasks under which the same file names this video; a video of one of those is theirs.
    """
    name, written = bare_name(reference), PurePosixPath(name_key(reference))
    task_key = name_key(task or "")

    def same_task(candidate: Candidate) -> bool:
        return name_key(candidate.task or "") == task_key

    def same_folders(candidate: Candidate) -> bool:
        wanted = tuple(part for part in written.parent.parts if part not in ("/", ".."))
        found = tuple(map(name_key, candidate.path.parent.parts)) if candidate.path else ()
        return bool(wanted) and found[-len(wanted) :] == wanted

    def is_eligible(candidate: Candidate) -> bool:
        # Without a file to go by, letter case is all that tells two YouTube ids apart.
        named = name_key(candidate.name) == name_key(name) if candidate.path else candidate.name == name
        available = candidate.free and name_key(candidate.task or "") not in claimed
        return named and (task is None or same_task(candidate) or available)

    preferences: list[Callable[[Candidate], bool]] = [
        same_folders,
        lambda c: task is not None and same_task(c),
        lambda c: c.path is not None and name_key(c.path.name) == written.name,
        lambda c: c.name == name,
        lambda c: c.path is not None and c.path.parent == folder,
        lambda c: c.path is not None and c.path.is_relative_to(folder),
    ]
    found = [index for index, candidate in enumerate(candidates) if is_eligible(candidate)]
    for preference in preferences:
        found = [index for index in found if preference(candidates[index])] or found
    if len(found) > 1:
        listed = "; ".join(
            str(candidates[i].path or f"{candidates[i].task}/{candidates[i].name}") for i in found
        )
        raise ConflictError(f"{reference!r} could be any of: {listed}. Give its folder or its task.")
    return found[0] if found else None
