"""Trains a library's summariser on the videos whose steps people marked."""

import random
from collections.abc import Callable

from core.cuts import Cut
from core.errors import ConflictError
from core.records import Document, Inference, Record, Video
from core.task import best_segments
from model.materials import Materials
from model.models import Models
from model.summarizer.reading import video_moments
from model.summarizer.saved import FEWEST_VIDEOS, Header, SavedSummarizer, Verdict
from store.files import replacing
from store.stores import Stores

# More would cost memory and teach this small model little.
MOST_VIDEOS = 1000
READING_SHARE = 0.2


class Training(Record):
    videos: int
    verdicts: tuple[Verdict, ...]


def annotated_videos(stores: Stores) -> list[tuple[Video, list[Cut], list[Document]]]:
    """Each video that can teach, with its steps and its task's documents.

    Chapters don't count: they divide a whole video, and don't say what matters in it.
    """
    found = []
    for task in stores.graph.tasks():
        records = stores.task_records(task.id)
        for video in records.videos:
            segments = best_segments(video, records.corrections, Inference(task_id=task.id))
            steps = [Cut(s.start_seconds, s.end_seconds) for s in segments if s.source != "chapter"]
            if steps and video.duration_seconds and (video.speech or stores.library.has_frames(video.id)):
                found.append((video, steps, records.documents))
    if len(found) < FEWEST_VIDEOS:
        raise ConflictError(
            f"Training needs at least {FEWEST_VIDEOS} videos that have both frames or speech and steps marked by "
            f"a person, and the library has {len(found)}. Mark steps in a steps.csv and ingest it. Summaries "
            "work without training."
        )
    return random.Random(0).sample(found, min(len(found), MOST_VIDEOS))


def train_library_summarizer(
    stores: Stores, models: Models, report: Callable[[float, str], None]
) -> Training:
    """Replaces the library's summariser, once the new one is whole."""
    from model.summarizer.training import Example, judge, train_summarizer

    materials, videos, examples = Materials(stores, models), annotated_videos(stores), []
    for done, (video, steps, documents) in enumerate(videos):
        report(READING_SHARE * done / len(videos), f"Reading {video.name}")
        examples.append(Example(video_moments(materials, video, documents), steps))
    summarizer, held_out = train_summarizer(
        examples,
        on_progress=lambda share: report(
            READING_SHARE + (1 - READING_SHARE) * share, "Training the summariser"
        ),
    )
    header = Header(design=summarizer.design, verdicts=judge(examples, held_out))
    with replacing(stores.library.summarizer) as file:
        file.write(SavedSummarizer(header, summarizer.weights()).to_bytes())
    return Training(videos=len(examples), verdicts=header.verdicts)
