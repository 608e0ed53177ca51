"""Keeps the recogniser equal to the library. Only its steps' text vectors are stored, with their task."""

import threading
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from core.encoders import PRECOMPUTED, canonical_encoder
from core.errors import ConflictError, NotFoundError
from core.names import short_hash
from core.records import Vectors
from core.routine import Routine
from core.settings import Settings
from core.task import Task
from model.models import Models
from model.prototypes import Embed
from model.recogniser import learn_recogniser
from model.repertoire import Repertoire
from store.stores import Stores

KEPT = 4
# A task known by text alone that has more steps than this is a heap of one-off captions, as YouCook2's dishes
# are. Embedding them all takes minutes, so such a task is followed only when it is given.
MOST_TEXT_STEPS = 50


@dataclass(frozen=True)
class Knowledge:
    """The library as it was at one moment. `encoder` is None when frames come as precomputed features."""

    repertoire: Repertoire
    routines: dict[str, Routine]
    encoder: str | None

    def require(self, task_id: str | None) -> None:
        """Raises unless this task, or with None some task, can be recognised."""
        if task_id in self.repertoire.members or (task_id is None and self.repertoire.members):
            return
        routine = self.routines.get(task_id or "")
        subject = f"{routine.task.name!r} has" if routine else "The library has"
        if self.encoder:
            raise ConflictError(f"{subject} no steps yet. Ingest a document, captions or a steps.csv.")
        raise ConflictError(
            f"{subject} no step with features. Precomputed features can't be compared with text: "
            "ingest .npz files with a steps.csv that names them."
        )


class Learner:
    def __init__(self, stores: Stores, models: Models, settings: Settings) -> None:
        self._stores, self._models, self._settings = stores, models, settings
        self._lock = threading.Lock()
        self._generation = -1
        self._filmed: frozenset[str] = frozenset()
        self._written: frozenset[str] = frozenset()
        self._learned: dict[frozenset[str], Knowledge] = {}

    def current(self, task_id: str | None) -> Knowledge:
        """What it takes to follow this task, or with None any. It is learned again once one of its tasks changes."""
        with self._lock:
            if (generation := self._stores.generation) != self._generation:
                self._read_library()
                self._generation = generation
            # Other tasks help a given one only through their frames; embedding all their texts would be waste.
            tasks = self._filmed | {task_id} if task_id else self._filmed | self._written
            knowledge = self._learned.pop(tasks, None) or self._learn(self._routines(tasks))
            self._learned = dict([*self._learned.items(), (tasks, knowledge)][-KEPT:])
        knowledge.require(task_id)
        return knowledge

    def prepare(self, encoder: str, stopped: Callable[[], bool]) -> None:
        """Embeds the steps of the tasks that are known by text alone, which a first run without a task waits for."""
        graph, embed = self._stores.graph, self._models.frame_encoder(encoder).encode_texts
        for task_id in self._followed_by_text() - graph.tasks_with_frames():
            if stopped():
                return
            if (task := graph.task_graph(task_id)) and task.steps:
                self._stores.library.text_vectors(
                    task_id, _kind(encoder), [s.name for s in task.steps], embed
                )

    def _followed_by_text(self) -> frozenset[str]:
        counts = self._stores.graph.step_counts()
        return frozenset(task for task, steps in counts.items() if steps <= MOST_TEXT_STEPS)

    def _read_library(self) -> None:
        stores = self._stores
        self._filmed = frozenset(
            task
            for task, routine in self._routines(stores.graph.tasks_with_frames()).items()
            if any(
                video.spans and stores.library.has_frames(video.video_id)
                for video in routine.task.demonstrations
            )
        )
        self._written = self._followed_by_text()
        # A task's routine is the same object for as long as the task is unchanged.
        self._learned = {
            tasks: knowledge
            for tasks, knowledge in self._learned.items()
            if (knowledge.routines, knowledge.encoder) == (self._routines(tasks), self._encoder())
        }

    def _routines(self, task_ids: Collection[str]) -> dict[str, Routine]:
        """In the order of their names."""
        routines = []
        for task_id in task_ids:
            with suppress(NotFoundError):
                routines.append(self._stores.routine(task_id))
        return {r.task.id: r for r in sorted(routines, key=lambda r: (r.task.name, r.task.id))}

    def _learn(self, routines: dict[str, Routine]) -> Knowledge:
        models, encoder, sentences = self._models, self._encoder(), self._stores.sentence_encoder
        tasks = [routine.task for routine in routines.values()]
        names = self._kept(tasks, sentences, lambda texts: models.sentence_encoder(sentences).encode(texts))
        texts = None
        if encoder:
            texts = self._kept(
                tasks, encoder, lambda texts: models.frame_encoder(encoder).encode_texts(texts)
            )
        recogniser = learn_recogniser(tasks, self._stores.library.frames, names, texts)
        return Knowledge(Repertoire(tasks, recogniser), routines, encoder)

    def _encoder(self) -> str | None:
        """A library of documents alone has not settled on an encoder, but can be followed by its steps' text."""
        chosen = self._stores.library.manifest.encoder or self._settings.encoder
        name = canonical_encoder(chosen) if chosen else self._models.default_encoder()
        return None if name == PRECOMPUTED else name

    def _kept(self, tasks: Sequence[Task], model: str, embed: Embed) -> Embed:
        """`embed`, with each task's vectors kept in the library: they outlive a restart, and go with the task."""
        library, kind = self._stores.library, _kind(model)

        def embed_new(texts: Sequence[str]) -> Vectors:
            wanted, vectors = set(texts), dict[str, Vectors]()
            for task in tasks:
                if (names := [*task.steps.values()]) and wanted.issuperset(names):
                    vectors.update(zip(names, library.text_vectors(task.id, kind, names, embed), strict=True))
            if others := sorted(wanted - vectors.keys()):
                vectors.update(zip(others, library.text_vectors("library", kind, others, embed), strict=True))
            return np.stack([vectors[text] for text in texts])

        return embed_new


def _kind(model: str) -> str:
    return f"steps-{short_hash(model)}"
