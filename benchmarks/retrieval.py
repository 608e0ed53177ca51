"""Text-to-video retrieval from pixels alone, for each encoder (InsTALL, Table 5)."""

import argparse
import json
import shutil
import tempfile
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

import av
import numpy as np
from PIL import Image

from benchmarks.libraries import ingest
from core.settings import Settings
from model.models import Models
from model.sentences import unit_rows
from retrieval.search import search
from services.application import Application

ENCODERS = ["siglip-b16", "siglip2-b16", "clip-b16", "clip-l14"]
# InsTALL builds its graph from the five best videos.
TOP = 5


@dataclass(frozen=True)
class Item:
    """Its name is a number, and the library is told neither its task nor its step."""

    name: str
    task: str
    step: str


def copy_clips(data: Path, folder: Path) -> list[Item]:
    items = []
    for number, clip in enumerate(json.loads((data / "clips.labels.json").read_bytes())):
        shutil.copyfile(data / "clips" / clip["file"], folder / f"{number}.mp4")
        items.append(Item(str(number), clip["task"], clip["step"]))
    return items


def film_guides(data: Path, folder: Path) -> list[Item]:
    """Each photo becomes a video of one frame. Its guide is the task, and its section's title the step."""
    items: list[Item] = []
    for captions in sorted((data / "guides").glob("*/captions.json")):
        for photo in json.loads(captions.read_bytes()):
            image = Image.open(captions.with_name(photo["file"])).convert("RGB")
            with av.open(str(folder / f"{len(items)}.mkv"), "w") as container:
                container.metadata["comment"] = str(len(items))  # Two guides may share a photo.
                stream = container.add_stream("ffv1", rate=1)
                stream.cctx.width, stream.cctx.height, stream.cctx.pix_fmt = image.width, image.height, "bgr0"
                container.mux([*stream.encode(av.VideoFrame.from_image(image)), *stream.encode()])
            items.append(Item(str(len(items)), captions.parent.name.replace("_", " "), photo["section"]))
    return items


def plain_rankings(app: Application, queries: Sequence[str]) -> list[list[str]]:
    """The baseline: the cosine of the query with the mean of each video's frames."""
    videos = app.stores.graph.videos()
    frames = [app.stores.library.frames(video.id) for video in videos]
    means = unit_rows(np.stack([own.vectors.mean(axis=0) for own in frames if own]))
    cosines = app.models.frame_encoder(app.stores.frame_encoder or "").encode_texts(queries) @ means.T
    return [[videos[index].name for index in np.argsort(-row)] for row in cosines]


def quality(
    rankings: Sequence[Sequence[str]], relevant: Sequence[set[str]]
) -> tuple[float, float, float, int]:
    """Mean precision and recall of the top five, their F1, and the queries whose first result is right."""
    pairs = list(zip(rankings, relevant, strict=True))
    precision = fmean(len(right.intersection(ranking[:TOP])) / TOP for ranking, right in pairs)
    recall = fmean(len(right.intersection(ranking[:TOP])) / len(right) for ranking, right in pairs)
    f1 = 2 * precision * recall / (precision + recall or 1)
    return 100 * precision, 100 * recall, 100 * f1, sum(ranking[0] in right for ranking, right in pairs)


def report(app: Application, label: str, items: Sequence[Item]) -> None:
    for field, kind in (("task", "task names"), ("step", "step texts")):
        queries = sorted({getattr(item, field) for item in items})
        relevant = [{item.name for item in items if getattr(item, field) == query} for query in queries]
        found = [[r.video for r in search(app.stores, app.models, query, TOP).results] for query in queries]
        precision, recall, f1, firsts = quality(found, relevant)
        *_, plain_f1, plain_firsts = quality(plain_rankings(app, queries), relevant)
        print(
            f"| {label} | {kind} | {precision:.1f} | {recall:.1f} | {f1:.1f} | {firsts} of {len(queries)} "
            f"| {plain_f1:.1f}; {plain_firsts} |",
            flush=True,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--encoders", nargs="+", default=ENCODERS)
    arguments = parser.parse_args()
    print("| Encoder | Set | Queries | Precision | Recall | F1 | First is right | Plain script: F1; first |")
    print("|---" * 8 + "|")
    with tempfile.TemporaryDirectory() as scratch:
        sets = {}
        for name, make in (("clips", copy_clips), ("guides", film_guides)):
            (folder := Path(scratch, name, "videos")).mkdir(parents=True)
            sets[name] = folder, make(arguments.data, folder)
        for encoder in arguments.encoders:
            models = Models(Settings(transcriber="off"))
            for name, (folder, items) in sets.items():
                settings = Settings(library=Path(tempfile.mkdtemp(dir=scratch)), encoder=encoder)
                with closing(Application(settings, models=models)) as app:
                    ingest(app, folder)
                    report(app, f"{encoder} | {name}", items)


if __name__ == "__main__":
    main()
