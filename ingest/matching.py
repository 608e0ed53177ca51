"""Finds the video that an annotation, or captions that came alone, speak of."""

import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from core.errors import ConflictError
from core.media import video_name
from core.names import name_key

YOUTUBE_ID_LENGTH = 11


@dataclass(frozen=True)
class Candidate:
    """A video that may be meant. One that is `free` may be given another task than the one it has."""

    name: str
    task: str | None
    path: Path | None
    free: bool


def bare_name(reference: str) -> str:
    return video_name(reference.rpartition("/")[2])


def folders_of(reference: str) -> tuple[str, ...]:
    return tuple(part for part in PurePosixPath(name_key(reference)).parent.parts if part not in ("/", ".."))


def same_name(a: str, b: str) -> bool:
    """Monday and MONDAY are monday, but ids such as aBcD and AbcD are told apart by their case."""
    return name_key(a) == name_key(b) and (a == b or not all(map(_is_code, (a, b))))


def is_youtube_id(name: str) -> bool:
    """What data sets name their videos by. Unlike `monday`, it means one video wherever it is met."""
    return len(name) == YOUTUBE_ID_LENGTH and _is_code(name)


def _is_code(name: str) -> bool:
    plain = (name.lower(), name.upper(), name.title(), name.capitalize())
    return name not in plain and re.fullmatch(r"[A-Za-z0-9_-]+", name) is not None


def choose_video(
    reference: str,
    task: str | None,
    folder: Path,
    candidates: Sequence[Candidate],
    claimed: Collection[str] = (),
    twin: str | None = None,
) -> int | None:
    """The index of the candidate meant by a file in `folder`, or None when the video is not among them.

    `claimed` holds the other tasks under which the same file names this video; a video of one of those is theirs.
    `twin` is another video of the same name and task; a file must then have what sets `reference` apart from it.
    """
    name, written = bare_name(reference), PurePosixPath(name_key(reference))
    task_key, wanted = name_key(task or ""), folders_of(reference)

    def same_task(candidate: Candidate) -> bool:
        return name_key(candidate.task or "") == task_key

    def same_folders(candidate: Candidate) -> bool:
        found = tuple(map(name_key, candidate.path.parent.parts)) if candidate.path else ()
        return bool(wanted) and found[-len(wanted) :] == wanted

    def same_file_name(candidate: Candidate) -> bool:
        return candidate.path is not None and name_key(candidate.path.name) == written.name

    def is_beside(candidate: Candidate) -> bool:
        return candidate.path is not None and candidate.path.parent == folder

    def is_eligible(candidate: Candidate) -> bool:
        if not same_name(candidate.name, name):
            return False
        if twin is not None:
            if PurePosixPath(name_key(twin)).parent == written.parent:
                return same_file_name(candidate)
            return same_folders(candidate) if written.parent.parts else is_beside(candidate)
        unclaimed = name_key(candidate.task or "") not in claimed
        return (
            task is None
            or same_task(candidate)
            or (unclaimed and (candidate.free or same_folders(candidate)))
        )

    preferences: list[Callable[[Candidate], bool]] = [
        same_folders,
        lambda c: task is not None and same_task(c),
        same_file_name,
        lambda c: c.name == name,
        is_beside,
        lambda c: c.path is not None and c.path.is_relative_to(folder),
    ]
    found = [index for index, candidate in enumerate(candidates) if is_eligible(candidate)]
    for preference in preferences:
        found = [index for index in found if preference(candidates[index])] or found
    if len(found) > 1:
        listed = "; ".join(
            str(candidates[i].path or f"{candidates[i].task}/{candidates[i].name}") for i in found[:10]
        )
        raise ConflictError(f"{reference!r} could be any of: {listed}. Give its folder or its task.")
    return found[0] if found else None
