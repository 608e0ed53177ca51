"""When two names are the same, and the ids that follow from it."""

import hashlib
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable

# Pasted text carries these unseen: a soft hyphen, spaces without width, marks of direction.
_UNSEEN = re.compile("[\xad\u200b\u200e\u200f\u2060\ufeff]")


def name_key(name: str) -> str:
    """A name without its letter case, spacing and Unicode form."""
    return " ".join(unicodedata.normalize("NFKC", _UNSEEN.sub("", name)).casefold().split())


def short_hash(*parts: str) -> str:
    return hashlib.sha256("\0".join(parts).encode()).hexdigest()[:16]


def task_id(task: str) -> str:
    return short_hash("task", name_key(task))


def step_id(task: str, label: str) -> str:
    """The id of the step that was first called `label` in the task with id `task`."""
    return short_hash("step", task, name_key(label))


def pixelless_video_id(task: str | None, name: str) -> str:
    """Letter case counts here: YouTube ids that differ only in case are different videos."""
    return short_hash("video", name_key(task or ""), unicodedata.normalize("NFC", name))


def usual_spelling(spellings: Iterable[str]) -> str:
    """The commonest spelling, whatever order they were met in."""
    counts = Counter(spellings)
    return min(counts, key=lambda spelling: (-counts[spelling], spelling))
