"""The folder that a question set is about, as a user would have it, and the truth about its videos."""

import csv
import shutil
from pathlib import Path

import pysubs2

from benchmarks.questions import Holdings
from benchmarks.youcook2 import load_videos
from core.records import Segment
from ingest.readers.annotation import Annotation
from ingest.readers.annotations import read_annotations

ANNOTATIONS = ("crosstask/tasks_primary.txt", "captaincook4d/annotation_json/complete_step_annotations.json")
VIDEOS_PER_TASK = 30


def annotated_videos(data: Path, holdings: Holdings) -> list[Annotation]:
    every = sorted((a for path in ANNOTATIONS for a in read_annotations(data / path)), key=lambda a: a.video)
    return [a for task in holdings.tasks for a in [a for a in every if a.task == task][:VIDEOS_PER_TASK]]


def true_videos(data: Path, holdings: Holdings) -> dict[str, Annotation]:
    """By name. The transcripts' segments are for grading only: the library never gets them."""
    spoken = (
        Annotation(video=video.name, task=video.dish, segments=video.segments)
        for video in load_videos(data)
        if video.name in holdings.transcripts
    )
    return {annotation.video: annotation for annotation in (*annotated_videos(data, holdings), *spoken)}


def write_folder(data: Path, holdings: Holdings, folder: Path) -> None:
    """Documents and clips lie loose and unlabelled; each transcript lies in a folder named after its dish."""
    clips = [clip for prefix in holdings.clips for clip in (data / "clips").glob(f"{prefix}_*.mp4")]
    for source in (*(data / document for document in holdings.documents), *clips):
        shutil.copyfile(source, folder / source.name)
    for video in load_videos(data):
        if video.name in holdings.transcripts:
            captions = pysubs2.SSAFile()
            captions.events = [
                pysubs2.SSAEvent(round(said.start_seconds * 1000), round(said.end_seconds * 1000), said.text)
                for said in video.speech
            ]
            (folder / video.dish).mkdir(exist_ok=True)
            captions.save(str(folder / video.dish / f"{video.name}.vtt"))
    with (folder / "steps.csv").open("w", newline="", encoding="utf-8") as file:
        table = csv.writer(file)
        table.writerow(["video", "task", "step", "start", "end"])
        for annotation in annotated_videos(data, holdings):
            table.writerows(_row(annotation, segment) for segment in annotation.segments)


def _row(annotation: Annotation, segment: Segment) -> tuple[object, ...]:
    return annotation.video, annotation.task, segment.step, segment.start_seconds, segment.end_seconds
