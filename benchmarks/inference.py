"""The steps that Stepsight works out when labels are withheld, against those labels."""

import argparse
import csv
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from itertools import combinations, pairwise
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from scipy.optimize import linear_sum_assignment

from benchmarks.libraries import ingest
from benchmarks.moments import ingest_speech
from benchmarks.sequences import load_recipes
from benchmarks.youcook2 import load_videos
from core.records import Segment, Video
from core.settings import Settings
from ingest.inference import infer_steps
from model.document_match import match_documents
from model.materials import Materials
from model.rewording import Wording, same_steps
from services.application import Application
from store.stores import TaskRecords

EXAMPLES = Path(__file__).parent.parent / "examples"
Pairs = Sequence[tuple[Video, Sequence[Segment]]]


@contextmanager
def ingested(library: Path, folder: Path, encoder: str | None = None) -> Iterator[Application]:
    with closing(Application(Settings(library=library, encoder=encoder))) as app:
        ingest(app, folder)
        yield app


def timeline(video: Video, segments: Sequence[Segment]) -> np.ndarray:
    times = np.arange(0.25, video.duration_seconds, 0.5)
    labels = np.full(len(times), "", object)
    for segment in segments:
        labels[(times >= segment.start_seconds) & (times < segment.end_seconds)] = segment.step
    return labels


def compare(pairs: Pairs, by_name: bool) -> tuple[float, float, float]:
    """The share of labelled time that is right, and the precision and recall of the graph's edges.

    Steps with names of their own are first paired one to one with the true steps, for the most overlap.
    """
    truth = np.concatenate([timeline(video, video.segments) for video, _ in pairs])
    found = np.concatenate([timeline(video, segments) for video, segments in pairs])
    true_steps, found_steps = sorted(set(truth) - {""}), sorted(set(found) - {""})
    overlaps = np.array([[np.sum((truth == a) & (found == b)) for b in found_steps] for a in true_steps])
    paired = {found_steps[b]: true_steps[a] for a, b in zip(*linear_sum_assignment(-overlaps), strict=True)}
    names = {step: step for step in found_steps} if by_name else paired
    right = np.mean([names.get(b) == a for a, b in zip(truth, found, strict=True) if a])

    def edges(segments: Sequence[Segment]) -> Iterator[tuple[str, str]]:
        return pairwise(segment.step for segment in sorted(segments, key=lambda s: s.start_seconds))

    true_edges = {edge for video, _ in pairs for edge in edges(video.segments)}
    found_edges = {(names.get(a, a), names.get(b, b)) for _, segments in pairs for a, b in edges(segments)}
    shared = len(true_edges & found_edges)
    return float(right), shared / max(len(found_edges), 1), shared / len(true_edges)


def equal_shares(video: Video, steps: Sequence[str]) -> list[Segment]:
    borders = pairwise(np.linspace(0, video.duration_seconds, len(steps) + 1).tolist())
    return [Segment(step=s, start_seconds=a, end_seconds=b) for s, (a, b) in zip(steps, borders, strict=True)]


def measure(
    app: Application, name: str, documents: bool = False, speech: bool = True, labelled: int = 0
) -> None:
    """Infers each task's steps with the labels of all but its first `labelled` videos withheld."""
    scores, baselines, counts, seconds = [], [], [], 0.0
    for task in app.stores.graph.tasks():
        records = app.stores.task_records(task.id)
        videos = sorted(records.videos, key=lambda video: video.name)
        withheld: dict[str, object] = {"segments": ()} if speech else {"segments": (), "speech": ()}
        given = [*videos[:labelled], *(video.model_copy(update=withheld) for video in videos[labelled:])]
        started = time.process_time()
        inference = infer_steps(
            app.stores, app.models, TaskRecords(given, records.documents * documents, records.corrections)
        )
        seconds += time.process_time() - started
        pairs = [(video, inference.segments.get(video.id, ())) for video in videos[labelled:]]
        scores.append(compare(pairs, by_name=labelled > 0))
        steps = sorted({segment.step for video in videos for segment in video.segments})
        baselines.append(compare([(video, equal_shares(video, steps)) for video, _ in pairs], False)[0])
        counts.append(f"{len({segment.step for _, found in pairs for segment in found})}/{len(steps)}")
    right, precision, recall = 100 * np.mean(scores, axis=0)
    print(
        f"{name:<42}{right:6.1f}{100 * np.mean(baselines):7.1f}{precision:8.0f} /{recall:4.0f}{seconds:7.1f}  "
        + " ".join(counts)
    )


def captaincook_folder(data: Path, folder: Path) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "steps.csv").open("w", newline="", encoding="utf-8") as file:
        table = csv.writer(file)
        table.writerow(["video", "task", "step", "start", "end"])
        for recipe in load_recipes(data):
            for video in (recording.video for recording in recipe.recordings):
                features = data / "captaincook4d" / "features" / f"{video.video_id}.npz"
                if features.exists():
                    (folder / features.name).write_bytes(features.read_bytes())
                    table.writerows(
                        [
                            video.video_id,
                            recipe.task.name,
                            recipe.task.steps[s.step],
                            s.start_seconds,
                            s.end_seconds,
                        ]
                        for s in video.spans
                    )
    return folder


def measure_false_merges(app: Application, data: Path) -> None:
    """A recipe's steps are different by its authors' word. Each pair is offered as if from two documents."""
    encode, merged = app.models.sentence_encoder(app.stores.sentence_encoder).encode, []
    for recipe in load_recipes(data):
        longest = max(recipe.recordings, key=lambda recording: len(recording.video.spans))
        steps = list(dict.fromkeys(longest.video.steps))
        labels = [recipe.task.steps[step] for step in steps]
        wordings = [
            Wording(label, vector[None], frozenset([label]), (position + 0.5) / len(steps))
            for position, (label, vector) in enumerate(zip(labels, encode(labels), strict=True))
        ]
        merged += [bool(same_steps(pair)) for pair in combinations(wordings, 2)]
    print(f"Different steps of a CaptainCook4D recipe taken for one: {sum(merged)} of {len(merged)} pairs")


def measure_matching(data: Path, folder: Path) -> None:
    """YouCook2's validation transcripts, with no task, beside one recipe for every second dish."""
    videos = {video.name: video for video in load_videos(data) if not video.training}
    recipes = {video.dish: video.recipes[0] for video in videos.values() if video.recipes}
    dishes = sorted(recipes)[::2]
    for dish in dishes:
        (folder / "files" / dish).mkdir(parents=True)
        steps = "".join(f"{n}. {step.text}\n" for n, step in enumerate(recipes[dish].instructions, 1))
        (folder / "files" / dish / "recipe.md").write_text(
            f"# {recipes[dish].title}\n\n{steps}", encoding="utf-8"
        )
    with closing(Application(Settings(library=folder / "library"))) as app:
        ingest_speech(app, list(videos.values()), folder)
        started = time.process_time()
        ingest(app, folder / "files")
        seconds = time.process_time() - started
        materials, documents = Materials(app.stores, app.models), list(app.stores.library.documents)
        counts: Counter[str] = Counter()
        for video in app.stores.library.videos:
            dish = videos[video.name].dish
            verdict = (
                "no task" if video.task is None else "its task" if video.task == dish else "a wrong task"
            )
            counts[f"recipe {'there' if dish in dishes else 'missing'}: {verdict}"] += 1
            if dish in dishes:
                best = match_documents(materials, documents, video, materials.footage(video))[0].document
                counts[
                    f"recipe there: {'chosen' if best.task == dish else 'not chosen'} as its document"
                ] += 1
    print(f"{len(videos)} loose YouCook2 videos and {len(dishes)} recipes, {seconds:.0f} s of CPU")
    for name, count in sorted(counts.items()):
        print(f"  {name:<44}{count:3}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--library", type=Path, help="a folder to keep the encoded videos in between runs")
    arguments = parser.parse_args()
    print(f"{'':<42}{'right':>6}{'equal':>7}{'edges P / R':>14}{'CPU s':>7}  steps found/true")
    with TemporaryDirectory() as scratch:
        folder = arguments.library or Path(scratch)
        with ingested(folder / "examples", EXAMPLES) as app:
            measure(app, "examples, with documents", documents=True)
            measure(app, "examples, with documents, silent", documents=True, speech=False)
            measure(app, "examples, nothing written")
            measure(app, "examples, nothing written, silent", speech=False)
            measure(app, "examples, one video labelled", labelled=1)
        with ingested(folder / "handwash", arguments.data / "handwash") as app:
            measure(app, "handwash, nothing written")
            measure(app, "handwash, three videos labelled", labelled=3)
        features = captaincook_folder(arguments.data, folder / "features")
        with ingested(folder / "captaincook", features, "precomputed") as app:
            measure(app, "CaptainCook4D, nothing written")
            measure(app, "CaptainCook4D, three videos labelled", labelled=3)
            measure_false_merges(app, arguments.data)
        measure_matching(arguments.data, Path(scratch) / "youcook2")


if __name__ == "__main__":
    main()
