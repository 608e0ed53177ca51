"""Gives a video that came without a task the one that it clearly matches, if there is one."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property

from core.jobs import Outcome
from core.names import short_hash
from core.records import Record, Video
from ingest.discovering import LEAST_SECONDS
from ingest.indexer import Indexer
from ingest.merging import merge_video
from model.aligner import Footage, align
from model.document_match import SHORTLIST, own_name, speech_match
from model.evidence import stems
from model.examples import Examples, fingerprint, plans_of
from model.likeness import read_traits
from model.materials import Materials
from model.models import Models
from model.sentences import unit_rows
from model.step_texts import StepTexts, embed_steps
from store.changes import Change
from store.graph.store import TaskEntry
from store.stores import Stores

# What makes a match clear, by any one of: the name's cosine; `speech_match`; nats of fit between speech and
# text; and nats for each step between frames and text, frames and other videos, speech and other videos.
NAME, SPOKEN, SPOKEN_FIT, PICTURED, LOOKS, SOUNDS = 0.6, 1.25, 15.0, 5.5, 2.5, 5.0
LEAD = 1.1
CANDIDATES, HITS = 3, 30
# Precomputed features are in no index, so they are compared with every task of a library up to this size.
UNINDEXED_TASKS = 24


class Unmatched(Record):
    """The video matched none of the tasks that `basis` stands for."""

    basis: str


class _Candidate:
    def __init__(self, stores: Stores, materials: Materials, task_id: str) -> None:
        self._materials, self._records = materials, stores.task_records(task_id)
        self.task = stores.routine(task_id).task
        self._plans = plans_of(self.task.demonstrations)
        self._examples = Examples(materials, self.task, {video.id: video for video in self._records.videos})

    @cached_property
    def basis(self) -> str:
        return short_hash(self._examples.basis, repr(self._plans), *(d.id for d in self._records.documents))

    def clearness(self, video: Video, footage: Footage) -> Iterator[float]:
        """Each kind of evidence, as a multiple of what is clear."""
        for title, steps in self._texts(video):
            if footage.speech_vectors is not None:
                fit = align(replace(footage, frames=None), steps).fit
                topic = float(
                    (footage.speech_vectors @ self._materials.sentences(self.task.id)([title]).T).max()
                )
                yield max((topic + speech_match(steps, footage, fit)) / SPOKEN, fit / SPOKEN_FIT)
            if steps.pictured is not None:
                yield align(replace(footage, speech=()), steps).fit / max(len(steps.texts), 3) / PICTURED
        traits = read_traits(footage)
        for plan in self._plans:
            if precedent := self._examples.precedent(video.id, traits, plan):
                fit = align(footage, embed_steps([""] * len(plan), None), precedent).fit
                yield fit / max(len(plan), 3) / (SOUNDS if footage.speech else LOOKS)

    def _texts(self, video: Video) -> Iterator[tuple[str, StepTexts]]:
        if not self._materials.can_read(video):
            return
        for document in self._records.documents[:SHORTLIST]:
            yield from ((document.title, steps) for _, steps in self._materials.methods(document, video))
        if not self._records.documents:
            for plan in self._plans:
                texts = [self.task.steps[step] for step in plan]
                yield self.task.name, self._materials.steps(texts, self.task.id, video)


def adopt_videos(stores: Stores, models: Models, indexer: Indexer, outcomes: list[Outcome]) -> None:
    """Run after an ingest has filed everything. Its `outcomes` are told of the tasks that were inferred."""
    with indexer.writing():
        loose = stores.graph.ids("Video", task_id="")
        if not (loose and (tasks := stores.graph.tasks())):
            return
        matcher = _Matcher(stores, models, tasks)
        adopted = {}
        for video in filter(None, map(stores.library.videos.get, loose)):
            if video.task is None and (task := matcher.task_of(video)):
                new = merge_video(video, video.model_copy(update={"task": task, "task_source": "inferred"}))
                # Without a file, a video's id follows from its name and task, and may be another's.
                if new.id == video.id or stores.library.videos.get(new.id) is None:
                    adopted[video.id] = new
        if not adopted:
            return
        indexer.commit(Change(videos=dict.fromkeys(adopted) | {v.id: v for v in adopted.values()}))
    for position, outcome in enumerate(outcomes):
        if found := adopted.get(outcome.id or ""):
            note = f"{outcome.message or ''} It matches the task {found.task!r}.".strip()
            outcomes[position] = outcome.model_copy(update={"id": found.id, "message": note})


class _Matcher:
    def __init__(self, stores: Stores, models: Models, tasks: Sequence[TaskEntry]) -> None:
        self._stores, self._materials = stores, Materials(stores, models)
        self._names = {task.id: task.name for task in tasks}
        self._words = {task.id: {stem for stem in stems(task.name) if len(stem) > 1} for task in tasks}
        self._candidates: dict[str, _Candidate] = {}

    def task_of(self, video: Video) -> str | None:
        if len(named := self._named_in(video)) == 1:
            return named[0]
        if video.duration_seconds < LEAST_SECONDS or not (video.content or video.speech):
            return None
        footage = self._materials.footage(video)
        candidates = [self._candidate(task) for task in sorted(self._shortlist(video, footage))]
        shelf = self._stores.library.worked_out(video.id, Unmatched)
        unmatched = Unmatched(basis=short_hash(fingerprint(video), *(c.basis for c in candidates)))
        if not candidates or shelf.get("unmatched") == unmatched:
            return None
        ranked = sorted((max(c.clearness(video, footage), default=0.0), c.task.name) for c in candidates)
        if ranked[-1][0] >= max([1.0, *(LEAD * clearness for clearness, _ in ranked[:-1])]):
            return ranked[-1][1]
        shelf.put("unmatched", unmatched)
        return None

    def _named_in(self, video: Video) -> list[str]:
        """The tasks all of whose words are in the video's title or name, and that it is mainly about."""
        words = set(stems((video.title or video.name).replace("_", " ")))
        named = [task for task, wanted in self._words.items() if wanted and wanted <= words]
        return [
            self._names[task]
            for task in named
            if own_name(self._materials, video)[0] @ self._materials.sentences(task)([self._names[task]])[0]
            >= NAME
        ]

    def _shortlist(self, video: Video, footage: Footage) -> set[str]:
        if len(self._names) <= (UNINDEXED_TASKS if video.content == "features" else CANDIDATES):
            return set(self._names)
        search, any_task, found = self._stores.search, {"task": list(self._names)}, []
        if (said := footage.speech_vectors) is not None:
            # People say what they are making in their first few sentences.
            found.append(search("texts", unit_rows(said[:5].mean(axis=0)), HITS, {"kind": ["task", "title"]}))
            found.append(search("texts", unit_rows(said.mean(axis=0)), HITS, any_task))
        if footage.frames and self._materials.sees(video):
            look = unit_rows(footage.frames.vectors.mean(axis=0))
            found.append(search("frames", look, HITS, {"kind": ["video"]} | any_task))
        nearest = (list(dict.fromkeys(hit.payload["task"] for hit in hits))[:CANDIDATES] for hits in found)
        return {task for tasks in nearest for task in tasks}

    def _candidate(self, task_id: str) -> _Candidate:
        if task_id not in self._candidates:
            self._candidates[task_id] = _Candidate(self._stores, self._materials, task_id)
        return self._candidates[task_id]
