"""Places a task's steps in the videos that have none: a document's steps, or those that other videos show.

A video's result is kept beside its frames with a hash of all it rests on, so it is worked out once.
"""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from statistics import median

import numpy as np

from core.mining import usual_order
from core.names import short_hash
from core.records import Document, Record, Segment, Video
from core.task import Demonstration, Span, Task
from model.aligner import Alignment, Precedent, align
from model.document_match import SHORTLIST, match_documents
from model.hindsight import review
from model.likeness import Likeness, Stretch, Traits, read_traits, stretches_of
from model.materials import Materials, wording
from model.recogniser import learn_recogniser
from model.repertoire import Repertoire
from model.step_texts import StepTexts
from store.library import Library

# Raise this when the models change: each task's steps are then placed anew at its next change.
VERSION = "1"
# What steps look and sound like is learned from at most this many videos, so a large task costs no more.
EXAMPLES = 12
# The share of the labelled videos that must show a step for it to be looked for in others.
USUAL = 0.3


class Placing(Record):
    """With a `document`, the steps are its instructions at `positions`."""

    basis: str = ""
    segments: tuple[Segment, ...] = ()
    document: str | None = None
    positions: tuple[int, ...] = ()


def fingerprint(video: Video) -> str:
    return short_hash(VERSION, video.model_dump_json(include={"id", "duration_seconds", "content", "speech"}))


def segments_of(stretches: Sequence[Stretch], labels: Sequence[str]) -> tuple[Segment, ...]:
    return tuple(
        Segment(
            step=labels[step], start_seconds=start, end_seconds=end, source="aligner", confidence=confidence
        )
        for step, start, end, confidence in stretches
    )


class Examples:
    """Videos whose steps are known. Nothing is loaded or learned until another video is compared with them."""

    def __init__(self, materials: Materials, task: Task, videos: Mapping[str, Video]) -> None:
        self._materials, self._videos = materials, videos
        usable = [
            d
            for d in task.demonstrations
            if d.spans and (videos[d.video_id].content or videos[d.video_id].speech)
        ]
        usable.sort(key=lambda demonstration: demonstration.spans[0].source == "aligner")
        self._shown = {demonstration.video_id: demonstration for demonstration in usable[:EXAMPLES]}
        steps = sorted({step for demonstration in self._shown.values() for step in demonstration.steps})
        self._numbers = {step: number for number, step in enumerate(steps)}
        self._task = Task(task.id, task.name, {s: task.steps[s] for s in steps}, tuple(self._shown.values()))
        self.basis = short_hash(*(fingerprint(videos[video]) + repr(d) for video, d in self._shown.items()))

    def precedent(self, video_id: str, traits: Traits, steps: Sequence[str]) -> Precedent | None:
        """What the examples, other than this video, say about these steps in it."""
        if not self._numbers.keys() & set(steps):
            return None
        number = list(self._shown).index(video_id) if video_id in self._shown else None
        if (found := self._likeness.precedent(traits, number)) is None:
            return None
        # The added last row is for the steps that no example shows.
        rows = [self._numbers.get(step, -1) for step in steps]
        match, shares = np.pad(found.match, ((0, 1), (0, 0))), np.append(found.shares, found.shares.mean())
        return Precedent(match[rows], shares[rows], found.filled)

    def watch(self, video: Video) -> tuple[Span, ...] | None:
        """The tracker's reading of the video's frames, in which steps may repeat. None without example frames."""
        if not any(self._videos[example].content for example in self._shown):
            return None
        frames = self._materials.frames(video.id)
        if frames is None or self._task.id not in self._repertoire.members:
            return None
        return review(self._repertoire, frames, self._task.id).spans

    @cached_property
    def _likeness(self) -> Likeness:
        traits = [read_traits(self._materials.footage(self._videos[video])) for video in self._shown]
        stretches = [
            [Stretch(self._numbers[span.step], span.start_seconds, span.end_seconds) for span in shown.spans]
            for shown in self._shown.values()
        ]
        return Likeness(traits, stretches, len(self._numbers))

    @cached_property
    def _repertoire(self) -> Repertoire:
        materials, tasks = self._materials, [self._task]
        recogniser = learn_recogniser(tasks, materials.frames, materials.sentences(None), None)
        return Repertoire(tasks, recogniser)


class Placer:
    def __init__(self, library: Library, materials: Materials) -> None:
        self._library, self._materials = library, materials

    def by_text(self, video: Video, documents: Sequence[Document]) -> Placing:
        """With the document and method that fit best, by the video alone."""

        def work() -> Placing:
            match = match_documents(self._materials, documents, video, self._materials.footage(video))[0]
            labels = [match.document.instructions[position].label for position in match.positions]
            segments = segments_of(stretches_of(match.alignment), labels)
            return Placing(segments=segments, document=match.document.id, positions=tuple(match.positions))

        contents = (
            document.model_dump_json(include={"id", "title", "instructions"}) for document in documents
        )
        return self._once(video, "first", [video.title or video.name, *contents], work)

    def refined(
        self, video: Video, first: Placing, document: Document, steps: Sequence[str], examples: Examples
    ) -> Placing:
        """`first` again, with what the task's other videos show. `steps` has each instruction's step id."""
        ids = [steps[position] for position in first.positions]

        def work() -> Placing:
            footage = self._materials.footage(video)
            if (precedent := examples.precedent(video.id, read_traits(footage), ids)) is None:
                return first
            instructions = [document.instructions[position] for position in first.positions]
            texts = self._materials.steps(list(map(wording, instructions)), document.id, video)
            stretches = stretches_of(align(footage, texts, precedent))
            return Placing(
                segments=segments_of(stretches, [instruction.label for instruction in instructions])
            )

        return self._once(video, "last", [first.basis, examples.basis, *ids], work)

    def by_example(
        self,
        video: Video,
        task_id: str,
        plans: Sequence[Sequence[str]],
        labels: Mapping[str, str],
        examples: Examples,
    ) -> Placing:
        """`plans` are orders of step ids, and `labels` has a label for each."""

        def work() -> Placing:
            if not video.speech and (spans := examples.watch(video)) is not None:
                stretches = [
                    Stretch(n, s.start_seconds, s.end_seconds, s.confidence) for n, s in enumerate(spans)
                ]
                return Placing(segments=segments_of(stretches, [labels[span.step] for span in spans]))
            traits = read_traits(self._materials.footage(video))
            found: list[tuple[Alignment, StepTexts]] = []
            for plan in plans:
                texts = self._materials.steps([labels[step] for step in plan], task_id, video)
                found.append(
                    (align(traits.footage, texts, examples.precedent(video.id, traits, plan)), texts)
                )
            alignment, texts = max(found, key=lambda pair: pair[0].fit)
            return Placing(segments=segments_of(stretches_of(alignment), texts.texts))

        return self._once(
            video, "last", [examples.basis, *(labels[step] for plan in plans for step in plan)], work
        )

    def _once(self, video: Video, name: str, inputs: Sequence[str], work: Callable[[], Placing]) -> Placing:
        shelf, basis = self._library.worked_out(video.id, Placing), short_hash(fingerprint(video), *inputs)
        placing = shelf.get(name)
        if placing is None or placing.basis != basis:
            placing = work().model_copy(update={"basis": basis})
            shelf.put(name, placing)
        return placing


def plans_of(demonstrations: Sequence[Demonstration]) -> list[list[str]]:
    """The steps that these videos usually show, in order; where they share few, some videos' own."""
    orders = [
        list(dict.fromkeys(demonstration.steps)) for demonstration in demonstrations if demonstration.spans
    ]
    showings = Counter(step for order in orders for step in order)
    usual = [step for step in usual_order(orders) if showings[step] >= USUAL * len(orders)]
    if not orders or 0.5 <= len(usual) / median(map(len, orders)) <= 2:
        return [usual] if usual else []
    return orders[:SHORTLIST]
