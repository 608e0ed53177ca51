"""What goes into the vector store for each record."""

from itertools import pairwise

import numpy as np

from core.records import Document, Frames, Vectors, Video
from core.task import Task
from model.materials import Materials
from model.models import Models
from model.rivals import CAPTIONS, rival_cosines
from model.sentences import unit_rows
from store.stores import Stores
from store.vectors.store import Point

MOMENT_SECONDS = 5.0
# A frame less like its moment's first than this begins a new moment.
SAME_SCENE_COSINE = 0.88


def frame_points(stores: Stores, models: Models, video: Video) -> list[Point]:
    frames = stores.library.frames(video.id)
    if stores.frame_encoder is None or frames is None:
        return []
    return moment_points(video, frames, Materials(stores, models).pictures("library")(CAPTIONS))


def moment_points(video: Video, frames: Frames, captions: Vectors) -> list[Point]:
    """One point for the whole video, and one for each moment. `captions` are the vectors of CAPTIONS."""
    cuts = list(pairwise(_moment_cuts(frames)))
    means = [frames.vectors.mean(axis=0), *(frames.vectors[first:last].mean(axis=0) for first, last in cuts)]
    vectors = unit_rows(np.stack(means))
    rivals = rival_cosines(vectors, captions).tolist()
    times = [*frames.times.tolist(), max(video.duration_seconds, float(frames.times[-1]))]
    return [
        Point(
            video.id,
            "moment" if position else "video",
            position,
            video.task_id,
            vectors[position],
            {"start": times[first], "end": times[last], "rival": rivals[position]},
        )
        for position, (first, last) in enumerate([(0, -1), *cuts])
    ]


def speech_points(stores: Stores, models: Models, video: Video) -> list[Point]:
    """One point for each utterance, one for the whole transcript, and one for the video's title."""
    texts = [utterance.text for utterance in video.speech]
    vectors = sentence_vectors(stores, models, video.id, "speech", texts)
    points = [
        Point(
            video.id,
            "speech",
            position,
            video.task_id,
            vector,
            {"start": utterance.start_seconds, "end": utterance.end_seconds, "text": utterance.text},
            words=utterance.text,
        )
        for position, (utterance, vector) in enumerate(zip(video.speech, vectors, strict=True))
    ]
    if texts:
        whole = unit_rows(vectors.mean(axis=0))
        points.append(Point(video.id, "transcript", 0, video.task_id, whole, {}, words=" ".join(texts)))
    # A video known only from annotations is named by a data set's id, which says nothing.
    if video.title or video.speech or video.content == "pixels":
        title = video.title or video.name.replace("_", " ")
        [vector] = sentence_vectors(stores, models, video.id, "title", [title])
        points.append(Point(video.id, "video_title", 0, video.task_id, vector, {"text": title}, words=title))
    return points


def task_points(stores: Stores, models: Models, task: Task) -> list[Point]:
    """The task's name, and each step's."""
    entries = [("task", task.id, task.name), *(("step", step, name) for step, name in task.steps.items())]
    vectors = sentence_vectors(stores, models, task.id, "names", [name for _, _, name in entries])
    return [
        Point(task.id, kind, position, task.id, vectors[position], {"id": node, "text": name}, words=name)
        for position, (kind, node, name) in enumerate(entries)
    ]


def document_points(stores: Stores, models: Models, document: Document) -> list[Point]:
    """Its title, and each instruction, ingredient and tool. `position` counts within a kind."""
    parts = {
        "title": [document.title],
        "instruction": [instruction.text for instruction in document.instructions],
        "ingredient": document.ingredients,
        "tool": document.tools,
    }
    entries = [(kind, position, text) for kind, texts in parts.items() for position, text in enumerate(texts)]
    vectors = sentence_vectors(stores, models, document.id, "texts", [text for _, _, text in entries])
    return [
        Point(document.id, kind, position, document.task_id, vector, {"text": text}, words=text)
        for (kind, position, text), vector in zip(entries, vectors, strict=True)
    ]


def sentence_vectors(stores: Stores, models: Models, owner: str, kind: str, texts: list[str]) -> Vectors:
    if not texts:
        return np.zeros((0, 0), np.float32)
    return stores.library.text_vectors(
        owner, kind, texts, lambda batch: models.sentence_encoder(stores.sentence_encoder).encode(batch)
    )


def _moment_cuts(frames: Frames) -> list[int]:
    cuts = [0]
    for index in range(1, len(frames.times)):
        full = frames.times[index] - frames.times[cuts[-1]] >= MOMENT_SECONDS
        if full or frames.vectors[index] @ frames.vectors[cuts[-1]] < SAME_SCENE_COSINE:
            cuts.append(index)
    return [*cuts, len(frames.times)]
