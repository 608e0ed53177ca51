"""Keeps the recogniser equal to the library. It lives in memory alone, so what is removed leaves no trace."""

import threading
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from core.encoders import PRECOMPUTED, canonical_encoder
from core.errors import ConflictError, NotFoundError
from core.records import Vectors
from core.routine import Routine
from core.settings import Settings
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
        self._routines: dict[str, Routine] = {}
        self._filmed: frozenset[str] = frozenset()
        self._written: frozenset[str] = frozenset()
        self._learned: dict[frozenset[str], Knowledge] = {}
        self._embedded: dict[tuple[str, str], Vectors] = {}

    def current(self, task_id: str | None) -> Knowledge:
        """What it takes to follow this task, or with None any. It is learned again once the library changes."""
        with self._lock:
            if (generation := self._stores.generation) != self._generation:
                self._read_library()
                self._generation = generation
            # Other tasks help a given one only through their frames; embedding all their texts would be waste.
            tasks = self._filmed | {task_id} if task_id else self._filmed | self._written
            knowledge = self._learned.pop(tasks, None) or self._learn(tasks)
            self._learned = dict([*self._learned.items(), (tasks, knowledge)][-KEPT:])
        knowledge.require(task_id)
        return knowledge

    def _read_library(self) -> None:
        stores, routines = self._stores, {}
        for entry in stores.graph.tasks():
            with suppress(NotFoundError):
                routines[entry.id] = stores.routine(entry.id)
        self._routines, self._learned = routines, {}
        self._filmed = frozenset(
            task
            for task, routine in routines.items()
            if any(
                video.spans and stores.library.has_frames(video.video_id)
                for video in routine.task.demonstrations
            )
        )
        self._written = frozenset(
            task for task, r in routines.items() if len(r.task.steps) <= MOST_TEXT_STEPS
        )
        names = {name for routine in routines.values() for name in routine.task.steps.values()}
        self._embedded = {key: vector for key, vector in self._embedded.items() if key[1] in names}

    def _learn(self, task_ids: frozenset[str]) -> Knowledge:
        stores, models = self._stores, self._models
        routines = {task: routine for task, routine in self._routines.items() if task in task_ids}
        tasks = [routine.task for routine in routines.values()]
        encoder, sentences = self._encoder(), stores.sentence_encoder
        names = self._remembered(sentences, lambda texts: models.sentence_encoder(sentences).encode(texts))
        texts = None
        if encoder:
            texts = self._remembered(encoder, lambda texts: models.frame_encoder(encoder).encode_texts(texts))
        recogniser = learn_recogniser(tasks, stores.library.frames, names, texts)
        return Knowledge(Repertoire(tasks, recogniser), routines, encoder)

    def _encoder(self) -> str | None:
        """A library of documents alone has not settled on an encoder, but can be followed by its steps' text."""
        chosen = self._stores.library.manifest.encoder or self._settings.encoder
        name = canonical_encoder(chosen) if chosen else self._models.default_encoder()
        return None if name == PRECOMPUTED else name

    def _remembered(self, model: str, embed: Embed) -> Embed:
        """`embed`, which passes over the texts that it has had before."""

        def embed_new(texts: Sequence[str]) -> Vectors:
            if new := sorted({text for text in texts if (model, text) not in self._embedded}):
                self._embedded.update(zip(((model, text) for text in new), embed(new), strict=True))
            return np.stack([self._embedded[model, text] for text in texts])

        return embed_new
