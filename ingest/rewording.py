"""Joins the steps that a task's documents, chapters and annotations word differently."""

from collections import defaultdict
from collections.abc import Iterator
from statistics import fmean
from typing import NamedTuple

import numpy as np

from core.records import Inference, Vectors
from core.task import StepBook, best_segments
from model.materials import Materials, wording
from model.rewording import Wording, same_steps
from store.stores import TaskRecords

# All annotations and corrections are one source: what people call by two names stays two steps.
PEOPLE = "people"
# A joined step takes its id and name from the first of these that has it.
BY_PEOPLE, APPROVED, WRITTEN, CHAPTER = range(4)


class _Listing(NamedTuple):
    """The steps of the video or document `owner`, in order. A document also has their fuller `texts`."""

    owner: str
    source: str
    rank: int
    labels: list[str]
    texts: list[str]


class _Use(NamedTuple):
    rank: int
    label: str
    source: str
    position: float


def infer_merges(materials: Materials, records: TaskRecords) -> dict[str, str]:
    """Maps the id of each step that rewords another to that other's."""
    corrections = records.corrections
    listings = sorted(_listings(records))
    if len({listing.source for listing in listings}) < 2:
        return {}
    # Without people's merges: those come on top of these, and must not undo them.
    book = StepBook(corrections.model_copy(update={"merges": {}}), Inference(task_id=corrections.task_id))
    uses: dict[str, list[_Use]] = defaultdict(list)
    vectors: dict[str, Vectors] = {}
    for owner, source, rank, labels, texts in listings:
        steps = [book.enter(label) for label in labels]
        if not all(step in vectors for step in steps):
            embedded = materials.sentences(owner)([*labels, *texts])
            for position, step in enumerate(steps):
                vectors.setdefault(step, np.asarray(embedded[position :: len(labels)]))
        for position, (step, label) in enumerate(zip(steps, labels, strict=True)):
            uses[step].append(_Use(rank, label, source, (position + 0.5) / len(labels)))
    settled = {*corrections.names, *corrections.merges, *corrections.merges.values()}

    def precedence(step: str) -> tuple[bool, int, int, int, str]:
        best = min(uses[step])
        return step not in settled, best.rank, -len(uses[step]), len(best.label), step

    ranked = sorted(uses, key=precedence)
    wordings = [
        Wording(
            min(uses[step]).label,
            vectors[step],
            frozenset(use.source for use in uses[step]),
            fmean(use.position for use in uses[step]),
        )
        for step in ranked
    ]
    return {ranked[index]: ranked[first] for first, *others in same_steps(wordings) for index in others}


def _listings(records: TaskRecords) -> Iterator[_Listing]:
    nothing = Inference(task_id=records.corrections.task_id)
    for video in records.videos:
        if segments := best_segments(video, records.corrections, nothing):
            source, rank = (video.id, CHAPTER) if segments[0].source == "chapter" else (PEOPLE, BY_PEOPLE)
            yield _Listing(video.id, source, rank, [segment.step for segment in segments], [])
    for document in records.documents:
        labels, texts = [i.label for i in document.instructions], list(map(wording, document.instructions))
        yield _Listing(document.id, document.id, APPROVED if document.approved else WRITTEN, labels, texts)
