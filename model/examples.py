"""What a task's videos with known steps say about another of its videos."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from statistics import median

import numpy as np

from core.mining import usual_order
from core.names import short_hash
from core.records import Document, Video
from core.task import Demonstration, Span, Task
from model.aligner import Alignment, Precedent, align
from model.document_match import SHORTLIST
from model.hindsight import review
from model.likeness import Likeness, Stretch, Traits, read_traits
from model.materials import Materials, wording
from model.recogniser import learn_recogniser
from model.repertoire import Repertoire

# Raise this when the models change: each task's steps are then placed anew at its next change.
VERSION = "3"
# What steps look and sound like is learned from at most this many videos, so a large task costs no more.
EXAMPLES = 12
# The share of the labelled videos that must show a step for it to be looked for in others.
USUAL = 0.3
# Below this `Precedent.clarity`, other videos mislead more than they help a step's own text.
CLEAR = 2.0


def fingerprint(video: Video) -> str:
    return short_hash(VERSION, video.model_dump_json(include={"id", "duration_seconds", "content", "speech"}))


class Examples:
    """Videos whose steps are known. Nothing is loaded or learned until another video is compared with them."""

    def __init__(self, materials: Materials, task: Task, videos: Mapping[str, Video]) -> None:
        self._materials, self._videos = materials, videos
        self._procedures = {procedure.document_id: procedure.steps for procedure in task.procedures}
        readable = {video.id for video in videos.values() if video.content or video.speech}
        usable = [d for d in task.demonstrations if d.spans and d.video_id in readable]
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
        return replace(found, match=match[rows], shares=shares[rows])

    def align(self, video: Video, document: Document, positions: Sequence[int]) -> Alignment | None:
        """Aligns these instructions of the document. None if the examples have nothing to add."""
        if document.id not in self._procedures:
            return None
        footage, steps = self._materials.footage(video), self.steps_of(document, positions)
        precedent = self.precedent(video.id, read_traits(footage), steps)
        if precedent is None or precedent.clarity < CLEAR:
            return None
        texts = [wording(document.instructions[position]) for position in positions]
        return align(footage, self._materials.steps(texts, document.id, video), precedent)

    def steps_of(self, document: Document, positions: Sequence[int]) -> list[str]:
        return [self._procedures[document.id][position] for position in positions]

    def watch(self, video: Video) -> tuple[Span, ...] | None:
        """The tracker's reading of the frames, in which steps may repeat. None unless people labelled frames."""
        sources = {d.spans[0].source for video, d in self._shown.items() if self._videos[video].content}
        if not sources or "aligner" in sources:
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
