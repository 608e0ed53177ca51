"""The YouCook2 videos that have a transcript, with their true steps and their dishes' recipes."""

from dataclasses import dataclass
from pathlib import Path

from core.records import DocumentContent, Instruction, Segment, Utterance
from ingest.readers.annotations import read_annotations
from ingest.readers.text import read_json

ANNOTATIONS = "youcookii_annotations_trainval.json"


@dataclass(frozen=True)
class CookingVideo:
    """`segments` are the truth, in time order. The `recipes` were written apart from the video."""

    name: str
    dish: str
    duration_seconds: float
    training: bool
    speech: tuple[Utterance, ...]
    segments: tuple[Segment, ...]
    recipes: tuple[DocumentContent, ...]


def load_videos(data: Path) -> list[CookingVideo]:
    """The 318 transcribed videos, by name: 238 for training and 80 for validation."""
    folder = data / "youcook2"
    transcripts = read_json(folder / "transcripts.json")
    entries = read_json(folder / ANNOTATIONS)["database"]
    recipes = load_recipes(data)
    videos = []
    for annotation in sorted(read_annotations(folder / ANNOTATIONS), key=lambda a: a.video):
        if sentences := transcripts.get(annotation.video):
            entry, dish = entries[annotation.video], annotation.task or ""
            # The transcripts give start times only: a sentence lasts until the next one.
            ends = [sentence["start"] for sentence in sentences[1:]] + [entry["duration"]]
            speech = tuple(
                Utterance(start_seconds=sentence["start"], end_seconds=end, text=sentence["text"])
                for sentence, end in zip(sentences, ends, strict=True)
            )
            videos.append(
                CookingVideo(
                    name=annotation.video,
                    dish=dish,
                    duration_seconds=entry["duration"],
                    training=entry["subset"] == "training",
                    speech=speech,
                    segments=tuple(sorted(annotation.segments, key=lambda s: s.start_seconds)),
                    recipes=recipes[dish],
                )
            )
    return videos


def load_recipes(data: Path) -> dict[str, tuple[DocumentContent, ...]]:
    """Up to five recipes for each dish; two dishes have none."""
    return {
        entry["dish"].strip(): tuple(
            DocumentContent(
                title=recipe["title"],
                instructions=tuple(Instruction(text=step) for step in recipe["steps"] if step.strip()),
                ingredients=tuple(item for item in recipe["ingredients"] if item.strip()),
            )
            for recipe in entry["recipes"]
        )
        for entry in read_json(data / "youcook2" / "recipes.json").values()
    }
