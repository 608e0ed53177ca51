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
from model.recogniser import Embed, learn_recogniser
from model.repertoire import Repertoire
from store.stores import Stores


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
        self._learned: tuple[int, Knowledge] | None = None
        self._embedded: dict[str, dict[str, Vectors]] = {}

    def current(self) -> Knowledge:
        """Learns again if the library has changed since it last did."""
        with self._lock:
            generation = self._stores.generation
            if self._learned is None or self._learned[0] != generation:
                self._learned = generation, self._learn()
            return self._learned[1]

    def _learn(self) -> Knowledge:
        stores, models = self._stores, self._models
        routines = {}
        for task in stores.graph.tasks():
            with suppress(NotFoundError):
                routines[task.id] = stores.routine(task.id)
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
        """`embed`, which passes over the texts that it was given last time."""

        def embed_new(texts: Sequence[str]) -> Vectors:
            known = self._embedded.get(model, {})
            if new := sorted(set(texts) - known.keys()):
                known |= zip(new, embed(new), strict=True)
            self._embedded[model] = {text: known[text] for text in texts}
            return np.stack([known[text] for text in texts])

        return embed_new
