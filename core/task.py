"""Everything known about one task, with labels resolved to steps: the input of all mining and learning."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from core import names
from core.records import SOURCES_BY_RANK, Corrections, Document, Inference, Rule, Segment, Source, Video


@dataclass(frozen=True)
class Span:
    """A segment whose label has been resolved to a step id."""

    step: str
    start_seconds: float
    end_seconds: float
    source: Source = "annotation"
    confidence: float = 1.0


@dataclass(frozen=True)
class Demonstration:
    """One video's spans, ordered by start. A video without steps has none."""

    video_id: str
    duration_seconds: float
    spans: tuple[Span, ...]

    @property
    def steps(self) -> tuple[str, ...]:
        return tuple(span.step for span in self.spans)


@dataclass(frozen=True)
class Procedure:
    """One document: the step id of each instruction, and the order of steps in each of its methods."""

    document_id: str
    steps: tuple[str, ...]
    orders: tuple[tuple[str, ...], ...]
    approved: bool = False


@dataclass(frozen=True)
class Task:
    """`steps` maps each step id to its name."""

    id: str
    name: str
    steps: dict[str, str] = field(hash=False)
    demonstrations: tuple[Demonstration, ...] = ()
    procedures: tuple[Procedure, ...] = ()
    rules: tuple[Rule, ...] = ()


class StepBook:
    """Resolves labels to steps, through people's renames and merges and then the models' merges."""

    def __init__(self, corrections: Corrections, inference: Inference) -> None:
        self._task_id = corrections.task_id
        self._renames = corrections.names
        self._renamed = {names.name_key(name): step for step, name in corrections.names.items()}
        settled = {*corrections.names, *corrections.merges, *corrections.merges.values()}
        inferred = {step: into for step, into in inference.merges.items() if step not in settled}
        self._merges = inferred | corrections.merges
        self._own_labels: dict[str, list[str]] = defaultdict(list)
        self._labels: dict[str, list[str]] = defaultdict(list)

    def follow_merges(self, step: str) -> str:
        seen = set()
        while step in self._merges and step not in seen:
            seen.add(step)
            step = self._merges[step]
        return step

    def enter(self, label: str) -> str:
        """The id of the step that `label` names; the label counts towards that step's name."""
        own = self._renamed.get(names.name_key(label)) or names.step_id(self._task_id, label)
        step = self.follow_merges(own)
        self._labels[step].append(label)
        if step == own:
            self._own_labels[step].append(label)
        return step

    def steps(self) -> dict[str, str]:
        return {
            step: self._renames.get(step) or names.usual_spelling(self._own_labels[step] or labels)
            for step, labels in sorted(self._labels.items())
        }


def best_segments(video: Video, corrections: Corrections, inference: Inference) -> list[Segment]:
    """The segments from the video's most trusted source, in time order. People outrank models."""
    if video.id in corrections.segments:
        segments = list(corrections.segments[video.id])
    else:
        known = [*video.segments, *inference.segments.get(video.id, ())]
        best = min((segment.source for segment in known), key=SOURCES_BY_RANK.index, default=None)
        segments = [segment for segment in known if segment.source == best]
    # Stable: steps that start together stay in the order their source gave them.
    return sorted(segments, key=lambda segment: segment.start_seconds)


def gather_task(
    videos: Sequence[Video],
    documents: Sequence[Document] = (),
    corrections: Corrections | None = None,
    inference: Inference | None = None,
) -> Task:
    """Joins the records of one task. The result does not depend on the order they are given in."""
    members: list[Video | Document] = [*videos, *documents]
    name = names.usual_spelling(member.task for member in members if member.task)
    task_id = names.task_id(name)
    corrections = corrections or Corrections(task_id=task_id)
    inference = inference or Inference(task_id=task_id)
    book = StepBook(corrections, inference)
    demonstrations = tuple(
        Demonstration(
            video.id,
            video.duration_seconds,
            tuple(
                Span(book.enter(s.step), s.start_seconds, s.end_seconds, s.source, s.confidence)
                for s in best_segments(video, corrections, inference)
            ),
        )
        for video in sorted(videos, key=lambda video: video.id)
    )
    procedures = tuple(_procedure(document, book) for document in sorted(documents, key=lambda d: d.id))
    steps = book.steps()
    rules = (
        Rule(step=book.follow_merges(rule.step), needs=book.follow_merges(rule.needs), holds=rule.holds)
        for rule in corrections.rules
    )
    standing = tuple(r for r in rules if r.step != r.needs and r.step in steps and r.needs in steps)
    return Task(task_id, name, steps, demonstrations, procedures, standing)


def _procedure(document: Document, book: StepBook) -> Procedure:
    steps = tuple(book.enter(instruction.label) for instruction in document.instructions)
    orders = tuple(tuple(steps[at] for at in way) for way in document.ways)
    return Procedure(document.id, steps, orders, document.approved)
