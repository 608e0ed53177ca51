"""Trains a library's summariser on the videos whose steps people marked."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace

from core.cuts import Cut, without_overlap
from core.errors import ConflictError
from core.records import Corrections, Inference, Record, Video
from core.task import best_segments
from ingest.inference import infer_steps
from model.materials import Materials
from model.models import Models
from model.summarizer.reading import video_moments
from model.summarizer.saved import FEWEST_VIDEOS, Header, SavedSummarizer, Verdict
from store.files import replacing
from store.stores import Stores, TaskRecords

# More would cost memory and teach this small model little.
MOST_VIDEOS = 1000
FOLDS = 5
READING_SHARE = 0.4


class Training(Record):
    videos: int
    verdicts: tuple[Verdict, ...]


def annotated_tasks(stores: Stores) -> list[TaskRecords]:
    """Each task's records, with only the videos that can teach."""
    tasks = []
    for task in stores.graph.tasks():
        records = stores.task_records(task.id)
        readable = (
            v for v in records.videos if v.duration_seconds and (v.speech or stores.library.has_frames(v.id))
        )
        if videos := [video for video in readable if _marked_steps(video, records.corrections)]:
            tasks.append(replace(records, videos=videos))
    if (count := sum(len(records.videos) for records in tasks)) < FEWEST_VIDEOS:
        raise ConflictError(
            f"Training needs at least {FEWEST_VIDEOS} videos that have both frames or speech and steps marked by "
            f"a person, and the library has {count}. Mark steps in a steps.csv and ingest it. Summaries "
            "work without training."
        )
    # Ids are hashes, so the first videos of a task are a random sample of it.
    share = MOST_VIDEOS / count
    return [replace(r, videos=r.videos[: math.ceil(share * len(r.videos))]) for r in tasks]


def train_library_summarizer(
    stores: Stores, models: Models, report: Callable[[float, str], None]
) -> Training:
    """Replaces the library's summariser, once the new one is whole."""
    from model.summarizer.training import Example, judge, train_summarizer

    materials, tasks = Materials(stores, models), annotated_tasks(stores)
    total = sum(len(records.videos) for records in tasks)
    examples: list[Example] = []
    for records in tasks:
        for video, inferred in _as_if_unmarked(stores, models, records):
            report(READING_SHARE * len(examples) / total, f"Reading {video.name}")
            moments = video_moments(materials, video, records.documents)
            examples.append(Example(moments, _marked_steps(video, records.corrections), inferred))

    def on_progress(share: float) -> None:
        report(READING_SHARE + (1 - READING_SHARE) * share, "Training the summariser")

    summarizer, held_out = train_summarizer(examples, on_progress=on_progress)
    header = Header(design=summarizer.design, verdicts=judge(examples, held_out))
    with replacing(stores.library.summarizer) as file:
        file.write(SavedSummarizer(header, summarizer.weights()).to_bytes())
    return Training(videos=len(examples), verdicts=header.verdicts)


def _marked_steps(video: Video, corrections: Corrections) -> list[Cut]:
    """Chapters don't count: they divide a whole video, and don't say what matters in it."""
    segments = best_segments(video, corrections, Inference(task_id=corrections.task_id))
    return [Cut(s.start_seconds, s.end_seconds) for s in segments if s.source != "chapter"]


def _as_if_unmarked(
    stores: Stores, models: Models, records: TaskRecords
) -> Iterator[tuple[Video, list[Cut]]]:
    """Each video with the steps that ingesting would infer for it: the model has to beat a summary by those."""
    for fold in range(min(FOLDS, len(records.videos))):
        hidden = {video.id: video for video in records.videos[fold::FOLDS]}
        videos = [v.model_copy(update={"segments": ()}) if v.id in hidden else v for v in records.videos]
        retimed = {key: found for key, found in records.corrections.segments.items() if key not in hidden}
        corrections = records.corrections.model_copy(update={"segments": retimed})
        inference = infer_steps(stores, models, replace(records, videos=videos, corrections=corrections))
        for video in hidden.values():
            steps = [
                Cut(s.start_seconds, s.end_seconds, s.step) for s in inference.segments.get(video.id, ())
            ]
            yield video, without_overlap(steps, video.duration_seconds)
