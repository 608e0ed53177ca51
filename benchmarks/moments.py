"""Moment search over the 318 YouCook2 transcripts, with each annotated step's sentence as the query.

The library gets the speech alone: no annotation, dish or recipe. A query is found when the middle of one of
its top five moments, over all videos, lies in the step's true segment.
"""

import argparse
import json
import tempfile
import time
from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path

import numpy as np

from benchmarks.libraries import ingest
from benchmarks.youcook2 import CookingVideo, load_videos
from core.settings import Settings
from retrieval.search import search
from services.application import Application

TOP = 5

Found = tuple[str, float, float]
Finder = Callable[[str], list[Found]]


def ingest_transcripts(app: Application, videos: Sequence[CookingVideo], folder: Path) -> None:
    for video in videos:
        segments = [{"start": u.start_seconds, "end": u.end_seconds, "text": u.text} for u in video.speech]
        (folder / f"{video.name}.json").write_text(json.dumps({"segments": segments}))
    ingest(app, *sorted(folder.glob("*.json")))


def ingest_speech(app: Application, videos: Sequence[CookingVideo], folder: Path) -> None:
    ingest_transcripts(app, videos, folder)
    if (app.stores.graph.count("Video"), app.stores.graph.count("Task")) != (len(videos), 0):
        raise SystemExit(f"The library must hold these {len(videos)} videos and no task.")


def sentence_baseline(app: Application) -> Finder:
    """The sentences nearest to the query."""
    names = {video.id: video.name for video in app.stores.graph.videos()}
    encoder = app.models.sentence_encoder(app.stores.sentence_encoder)

    def find(query: str) -> list[Found]:
        hits = app.stores.vectors.search("texts", encoder.encode([query])[0], TOP, {"kind": ["speech"]})
        return [(names[hit.payload["owner"]], hit.payload["start"], hit.payload["end"]) for hit in hits]

    return find


def product_search(app: Application) -> Finder:
    def find(query: str) -> list[Found]:
        results = search(app.stores, app.models, query).results
        moments = [(result.video, moment) for result in results for moment in result.moments]
        moments.sort(key=lambda found: -found[1].score)
        return [(video, moment.start, moment.end) for video, moment in moments[:TOP]]

    return find


def measure(name: str, find: Finder, videos: Sequence[CookingVideo]) -> None:
    ranks, lengths, seconds = [], [], []
    for video in videos:
        for step in video.segments:
            began = time.perf_counter()
            moments = find(step.step)
            seconds.append(time.perf_counter() - began)
            right = [
                found == video.name and step.start_seconds <= (start + end) / 2 <= step.end_seconds
                for found, start, end in moments
            ]
            ranks.append(right.index(True) if any(right) else TOP)
            lengths += [end - start for _, start, end in moments]
    top, first = 100 * np.mean(np.array(ranks) < TOP), 100 * np.mean(np.array(ranks) == 0)
    print(
        f"{name:<22}top {TOP}: {top:4.1f}  first: {first:4.1f}  of {len(ranks)} queries; moments: median "
        f"{np.median(lengths):.0f} s, longest {max(lengths):.0f} s; {1000 * np.median(seconds):.0f} ms a query"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--training", action="store_true", help="Ask the training videos' steps, to tune on.")
    parser.add_argument("--library", type=Path, help="Keep the library here, for the next run.")
    arguments = parser.parse_args()
    videos = load_videos(arguments.data)
    asked = [video for video in videos if video.training == arguments.training]
    with tempfile.TemporaryDirectory() as scratch:
        settings = Settings(library=arguments.library or Path(scratch) / "library")
        with closing(Application(settings)) as app:
            ingest_speech(app, videos, Path(scratch))
            measure("MiniLM per sentence", sentence_baseline(app), asked)
            measure("Stepsight", product_search(app), asked)


if __name__ == "__main__":
    main()
