"""Files examined videos and documents in the library: new, changed, moved, or a copy of one it has."""

import re
from collections import defaultdict
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from core.errors import ConflictError
from core.jobs import Status
from core.names import name_key
from core.records import Document, Segment, StoredFile, Video
from ingest.carrying import carry_corrections, carry_step_corrections
from ingest.indexer import Indexer
from ingest.matching import Candidate, choose_video, is_youtube_id, same_name
from ingest.merging import merge_video
from ingest.sources import VideoSource
from ingest.task_holdings import Holdings
from store.changes import Change
from store.stores import Stores


class Filing:
    """One batch, gathered in memory and then written as one change. Use it inside `Indexer.writing`."""

    def __init__(self, stores: Stores, found: Collection[Video | Document], paths: Collection[Path]) -> None:
        """`found` are the batch's videos and documents, and `paths` all the files of the ingest."""
        self._stores, self._paths = stores, paths
        self._library = stores.library
        self._named: dict[str, dict[str, Video]] = defaultdict(dict)
        for video in stores.videos_named([video.name for video in found if isinstance(video, Video)]):
            self._named[name_key(video.name)][video.id] = video
        self._found_at = {record.file.path: record.id for record in found if record.file}
        self._found = set(self._found_at.values())
        self._videos: dict[str, Video | None] = {}
        self._documents: dict[str, Document | None] = {}
        self._successions: list[tuple[Video, Video]] = []
        self._holdings = Holdings(stores, found)

    def file_video(self, source: VideoSource, found: Video) -> tuple[Status, Video, str | None]:
        """What happened, the record as it now stands, and a note for the user."""
        note = pixelless = None
        replaced: list[Video] = []
        if found.file:
            known = self._videos.get(found.id) or self._library.videos.get(found.id)
            video, note = self._with_file(known, found, found.file, replaced)
            with suppress(ConflictError):
                if pixelless := self._namesake(source, video, pixelless_only=True):
                    video = merge_video(pixelless, video)
        else:
            known = self._namesake(source, found)
            if known is None and source.twin and source.annotation:
                raise ConflictError(
                    f"{source.annotation.video!r} is absent, and without its file it can't be told from "
                    f"{source.twin!r} of the same task. Add the file, or give it another name."
                )
            known = known or self._library.videos.get(found.id)
            if known is None and (renamed := self._holdings.renamed(found)):
                known = self._videos.get(renamed, self._library.videos.get(renamed))
                if known:
                    note = f"{found.name!r} is taken for {known.name!r}, as its file was renamed."
            video = merge_video(known, found) if known else found
        # Chapters make a video a task of its own. Others are matched once all is filed: see task_inference.py.
        if video.task is None and video != known and video.segments and (task := video.title or video.name):
            video = merge_video(video, Video(**dict(video) | {"task": task, "task_source": "inferred"}))
        # Nothing has been changed up to here, so a refusal leaves the batch as it was.
        self._holdings.admit(video, known or pixelless or next(iter(replaced), None))
        for other in replaced:
            self._retire(other, None)
        if pixelless:
            self._retire(pixelless, video)
        if video == known:
            return "unchanged", video, note
        if known:
            self._retire(known, video)
        else:
            note = note or self._unjoined_note(source, video)
        self._videos[video.id] = self._named[name_key(video.name)][video.id] = video
        return "updated" if known else "added", video, note

    def file_document(
        self, found: Document, task_is_given: bool, task_is_title: bool
    ) -> tuple[Status, str | None]:
        known = self._documents.get(found.id) or self._library.documents.get(found.id)
        namesakes = map(self._library.documents.get, self._stores.graph.ids_named("Document", [found.name]))
        earlier = next(
            (d for d in namesakes if d and d.id not in self._found and d.file.path == found.file.path), None
        )
        document, note = found, None
        is_copy = known is not None and self._is_copy(known.id, known.file, found.file)
        if known and is_copy:
            document, note = (
                found.model_copy(update={"name": known.name, "file": known.file}),
                _copy_note(known),
            )
        if before := known or earlier:
            stays = not task_is_given and (task_is_title or is_copy or before.file.path == found.file.path)
            kept = {
                "task": before.task if stays else found.task,
                "approved": found.approved or before.approved,
            }
            document = document.model_copy(update=kept)
        self._holdings.admit(document, before)
        if earlier:
            self._documents[earlier.id], note = None, "Replaces the earlier version of this file."
        if document == known:
            return "unchanged", note
        self._documents[document.id] = document
        return "updated" if before else "added", note

    def write(self, indexer: Indexer) -> None:
        if not (self._videos or self._documents):
            return
        change = Change(videos=self._videos, documents=self._documents)
        for old_task, new_task in {(old.task_id, new.task_id) for old, new in self._successions}:
            carry_step_corrections(self._stores, change, old_task, new_task)
        for old, successor in self._successions:
            carry_corrections(self._stores, change, old, successor)
        indexer.commit(change)

    def _with_file(
        self, known: Video | None, found: Video, file: StoredFile, replaced: list[Video]
    ) -> tuple[Video, str | None]:
        """Adds to `replaced` the videos that this one takes the place of."""
        note = None
        for other in list(self._named[name_key(found.name)].values()):
            if other.id not in self._found and other.file and other.file.path == file.path:
                if self._would_lose_labels(other, found):
                    note = f"Another video had this path. It has steps, so it stays: `stepsight remove {other.id}`."
                    continue
                replaced.append(other)
                note = "Replaces the earlier version of this file."
                if known is None and other.task_source == "given" and found.task_source != "given":
                    found = found.model_copy(update={"task": other.task, "task_source": "given"})
        if known is None or known.file is None:
            return found, note
        if not self._is_copy(known.id, known.file, file):
            return merge_video(known, found), note
        copy = found.model_copy(update={"name": known.name, "file": known.file})
        if copy.task_source == "folder" and known.task_source == "folder":
            copy = copy.model_copy(update={"task": known.task})
        return merge_video(known, copy, self._library.path_of(known.file) not in self._paths), _copy_note(
            known
        )

    def _would_lose_labels(self, earlier: Video, found: Video) -> bool:
        """A file that gave way to another may only have moved, as when a camera reuses its names."""
        corrections = self._library.corrections.get(earlier.task_id or "")
        unlabelled = bool(_annotated(earlier)) and not _annotated(found)
        return unlabelled or (corrections is not None and earlier.id in corrections.segments)

    def _is_copy(self, content_id: str, known: StoredFile, found: StoredFile) -> bool:
        """An upload takes the place of a file on disk, which its owner may delete."""
        first_upload = Path(known.path).is_absolute() and not Path(found.path).is_absolute()
        still_there = self._found_at.get(known.path, content_id) == content_id and self._library.is_present(
            known
        )
        return known.path != found.path and still_there and not first_upload

    def _namesake(self, source: VideoSource, video: Video, pixelless_only: bool = False) -> Video | None:
        others = [v for v in self._named[name_key(video.name)].values() if not (pixelless_only and v.file)]
        candidates = []
        for other in others:
            path = self._library.path_of(other.file) if other.file else None
            nearby = path is not None and path.is_relative_to(source.folder) and other.task_source != "given"
            free = nearby or other.task_source in (None, "inferred") or _is_same_despite_task(other, video)
            candidates.append(Candidate(other.name, other.task, path, free))
        reference = source.annotation.video if source.annotation and not video.file else video.name
        task = None if video.task_source == "inferred" else video.task
        twin = None if video.file else source.twin
        index = choose_video(reference, task, source.folder, candidates, source.claimed, twin)
        return None if index is None else others[index]

    def _unjoined_note(self, source: VideoSource, video: Video) -> str | None:
        """A file and an absent video of one name, in two tasks, may be one video or two."""
        for other in self._named[name_key(video.name)].values():
            file, absent = (video, other) if video.file else (other, video)
            if (
                file.file
                and not (absent.file or _annotated(file))
                and same_name(file.name, absent.name)
                and absent.task
                and name_key(other.task or "") not in source.claimed
            ):
                return (
                    f"{absent.name!r} of {absent.task!r} has no file, and there is a {file.name!r} in "
                    f"{file.task!r}. If they are one video, ingest its file with --task {absent.task!r}."
                )
        return None

    def _retire(self, old: Video, successor: Video | None) -> None:
        self._videos[old.id] = None
        self._named[name_key(old.name)].pop(old.id, None)
        if successor:
            self._successions.append((old, successor))


def _annotated(video: Video) -> list[Segment]:
    return [segment for segment in video.segments if segment.source == "annotation"]


def _is_same_despite_task(a: Video, b: Video) -> bool:
    """For two videos of one name: they have the same rows, or one's folder need not be taken for its task."""
    if _annotated(a) and _annotated(a) == _annotated(b):
        return True
    letters = {re.sub(r"[\W_]", "", name_key(video.task or "")) for video in (a, b)}
    return "folder" in (a.task_source, b.task_source) and (is_youtube_id(a.name) or len(letters) == 1)


def _copy_note(known: Video | Document) -> str:
    return f"The same content as {known.name!r}, which the library has."
