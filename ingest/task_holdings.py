"""What a batch's tasks hold already: videos that have been renamed, and how many steps."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from functools import cache

from core.limits import check_task_steps
from core.names import name_key
from core.records import Document, Video
from ingest.matching import same_name
from store.stores import Stores


class Holdings:
    """A task's records are read once, when first needed."""

    def __init__(self, stores: Stores, found: Collection[Video | Document]) -> None:
        self._stores = stores
        self._annotated = {
            (v.task_id, name_key(v.name)) for v in found if isinstance(v, Video) and v.segments
        }
        self._renamed: dict[tuple[str, str], dict[str, Video]] = defaultdict(dict)
        self._labels = cache(self._read)

    def renamed(self, found: Video) -> str | None:
        """The id of the task's video that used to have this name, unless it has rows under its new name too."""
        if found.task_id is None:
            return None
        self._labels(found.task_id)
        videos = [
            video
            for video in self._renamed[found.task_id, name_key(found.name)].values()
            if any(same_name(name, found.name) for name in video.former_names)
            and not (found.segments and (video.task_id, name_key(video.name)) in self._annotated)
        ]
        return videos[0].id if len(videos) == 1 else None

    def admit(self, record: Video | Document, earlier: Video | Document | None) -> None:
        """Refuses a record that would take its task past the limit on steps."""
        if record.task is None or record.task_id is None:
            return
        if isinstance(record, Video) and record.former_names:
            self._labels(record.task_id)
            self._note_names(record)
        own = _labels_of(record)
        old = _labels_of(earlier) if earlier and earlier.task_id == record.task_id else set()
        if own - old:
            uses = self._labels(record.task_id)
            added, freed = sum(not uses[label] for label in own), sum(uses[label] == 1 for label in old - own)
            check_task_steps(record.task, len(uses) + added - freed)
            uses.update(own)
            uses.subtract(old)
            for label in old:
                if uses[label] <= 0:
                    del uses[label]

    def _read(self, task_id: str) -> Counter[str]:
        """How many of the task's records use each label."""
        records = self._stores.task_records(task_id)
        for video in records.videos:
            self._note_names(video)
        members: Iterable[Video | Document] = (*records.videos, *records.documents)
        return Counter(label for member in members for label in _labels_of(member))

    def _note_names(self, video: Video) -> None:
        for name in video.former_names:
            self._renamed[video.task_id or "", name_key(name)][video.id] = video


def _labels_of(record: Video | Document) -> set[str]:
    if isinstance(record, Video):
        return {name_key(segment.step) for segment in record.segments}
    return {name_key(instruction.label) for instruction in record.instructions}
