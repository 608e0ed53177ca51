"""How well written steps are placed in a video, from speech alone (YouCook2) and pixels alone (guides)."""

import argparse
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import groupby
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from benchmarks.youcook2 import load_videos
from core.records import Frames, Utterance, Vectors
from core.settings import Settings
from ingest.readers.text import read_json
from model.aligner import Footage, align
from model.models import Models
from model.placing import Placement
from model.sentences import unit_rows
from model.step_texts import Encode, embed_steps


@dataclass(frozen=True)
class Case:
    """A video of `topic`, its steps in order, and each step's true (start, end)."""

    topic: str
    footage: Footage
    texts: list[str]
    truth: list[tuple[float, float]]


Place = Callable[[Case, Sequence[str]], Sequence[Placement | None]]


def remembering(encode: Encode) -> Encode:
    one = cache(lambda text: encode([text])[0])
    return lambda texts: np.stack([one(text) for text in texts])


def show(name: str, outcomes: Sequence[float]) -> None:
    print(f"  {name:<68}{100 * np.mean(outcomes):5.1f}  of {len(outcomes)}")


def inside(seconds: float, truth: tuple[float, float]) -> bool:
    return truth[0] <= seconds <= truth[1]


def hits(placement: Placement | None, truth: tuple[float, float]) -> bool:
    return placement is not None and inside(placement.peak_seconds, truth)


def overlap(placement: Placement | None, truth: tuple[float, float]) -> float:
    if placement is None:
        return 0.0
    starts, ends = (placement.start_seconds, truth[0]), (placement.end_seconds, truth[1])
    return max(0.0, min(ends) - max(starts)) / (max(ends) - min(starts))


def kept_in_order(similarity: Vectors) -> NDArray[np.intp]:
    """For each row a column, never one before the last row's, with the greatest sum."""
    best = similarity.copy()
    for row in range(1, len(best)):
        best[row] += np.maximum.accumulate(best[row - 1])
    columns = [best.shape[1] - 1]
    for scores in best[::-1]:
        columns.append(int(scores[: columns[-1] + 1].argmax()))
    return np.array(columns[:0:-1])


def in_every_section(similarity: Vectors) -> NDArray[np.intp]:
    """Like `kept_in_order`, but no column is passed over."""
    best = np.full((len(similarity) + 1, similarity.shape[1] + 1), -np.inf)
    best[0, 0] = 0
    for row, scores in enumerate(similarity):
        best[row + 1, 1:] = scores + np.maximum(best[row, 1:], best[row, :-1])
    columns = [similarity.shape[1]]
    for scores in best[-2:0:-1]:
        columns.append(columns[-1] - int(scores[columns[-1] - 1] > scores[columns[-1]]))
    return np.array([column - 1 for column in reversed(columns)])


def measure_speech(data: Path, encode: Encode, *, training: bool) -> None:
    cases = [
        Case(
            video.dish,
            Footage(video.duration_seconds, None, video.speech, encode([said.text for said in video.speech])),
            [segment.step for segment in video.segments],
            [(segment.start_seconds, segment.end_seconds) for segment in video.segments],
        )
        for video in load_videos(data)
        if video.training == training
    ]
    print(f"Speech alone, {len(cases)} YouCook2 videos: steps whose peak is in the true segment (%)")
    baselines: dict[str, list[bool]] = {
        "evenly spaced": [],
        "best match": [],
        "best match, kept in order": [],
    }
    for case in cases:
        assert case.footage.speech_vectors is not None
        similarity = encode(case.texts) @ case.footage.speech_vectors.T
        middles = np.array([(said.start_seconds + said.end_seconds) / 2 for said in case.footage.speech])
        even = (np.arange(len(case.texts)) + 0.5) / len(case.texts) * case.footage.duration_seconds
        guesses = even, middles[similarity.argmax(axis=1)], middles[kept_in_order(similarity)]
        for outcomes, peaks in zip(baselines.values(), guesses, strict=True):
            outcomes += map(inside, peaks, case.truth, strict=True)
    for name, outcomes in baselines.items():
        show(name, outcomes)
    measure_changes(cases, lambda case, texts: align(case.footage, embed_steps(texts, encode)).placements, 1)


def measure_pixels(data: Path, encode_images: Callable[[list[Image.Image]], Vectors], encode: Encode) -> None:
    cases = []
    for captions in sorted((data / "guides").glob("*/captions.json")):
        photos = read_json(captions)
        vectors = encode_images(
            [Image.open(captions.parent / photo["file"]).convert("RGB") for photo in photos]
        )
        sections = [(title, list(group)) for title, group in groupby(photos, lambda photo: photo["section"])]
        ends = np.cumsum([len(group) for _, group in sections]).tolist()
        cases.append(
            Case(
                captions.parent.name,
                Footage(len(photos), Frames(np.arange(len(photos), dtype=np.float64), vectors)),
                [f"{title}. {' '.join(photo['caption'] for photo in group)}" for title, group in sections],
                list(zip([0, *ends[:-1]], ends, strict=True)),
            )
        )

    def place(case: Case, texts: Sequence[str]) -> Sequence[Placement | None]:
        return align(case.footage, embed_steps(texts, None, encode)).placements

    print(f"Pixels alone, {len(cases)} guides at a photo a second: photos put in the right section (%)")
    names = [
        "equal shares",
        "shares by length of text",
        "best match",
        "best match, kept in order",
        "Stepsight",
    ]
    right: dict[str, list[bool]] = {name: [] for name in names}
    for case in cases:
        assert case.footage.frames is not None
        middles = case.footage.frames.times + 0.5
        similarity = case.footage.frames.vectors @ encode(case.texts).T
        lengths = np.cumsum([len(text) for text in case.texts])
        placed = np.full(len(middles), -1)
        for step, placement in enumerate(place(case, case.texts)):
            if placement:
                placed[(placement.start_seconds <= middles) & (middles < placement.end_seconds)] = step
        guesses = (
            np.arange(len(middles)) * len(case.texts) // len(middles),
            np.searchsorted(lengths / lengths[-1], middles / len(middles)),
            similarity.argmax(axis=1),
            in_every_section(similarity),
            placed,
        )
        for outcomes, guess in zip(right.values(), guesses, strict=True):
            outcomes += (guess == np.searchsorted([end for _, end in case.truth], middles)).tolist()
    for name, outcomes in right.items():
        show(name, outcomes)
    print("The same guides: sections whose peak is in the true section (%)")
    measure_changes(cases, place, 5)


def measure_changes(cases: Sequence[Case], place: Place, draws: int) -> None:
    """The steps as given; then with one moved, with all shuffled, and with one added from another topic."""
    plain = [pair for case in cases for pair in zip(place(case, case.texts), case.truth, strict=True)]
    show("Stepsight", [hits(*pair) for pair in plain])
    show("  mean overlap with the true segment (IoU)", [overlap(*pair) for pair in plain])
    show("  wrongly reported as not shown", [placement is None for placement, _ in plain])
    show(
        "  right, of those with a confidence of 0.8 or more",
        [hits(p, t) for p, t in plain if p and p.confidence >= 0.8],
    )
    random = np.random.default_rng(0)
    moved, absent = [], []
    shuffled: list[bool] = []
    for case in [*cases] * draws:
        count = len(case.texts)
        source, target = random.choice(count, 2, replace=False).tolist()
        texts = list(case.texts)
        texts.insert(target, texts.pop(source))
        moved.append(hits(place(case, texts)[target], case.truth[source]))
        order = random.permutation(count)
        shuffled += map(
            hits, place(case, [case.texts[i] for i in order]), [case.truth[i] for i in order], strict=True
        )
        foreign = [text for other in cases if other.topic != case.topic for text in other.texts]
        texts = [*case.texts[:target], foreign[random.integers(len(foreign))], *case.texts[target:]]
        absent.append(place(case, texts)[target] is None)
    show("  a step written in the wrong place is found", moved)
    show("  all steps written in a random order", shuffled)
    show("  a step of another dish or guide is reported as not shown", absent)


def measure_speed() -> None:
    """Random vectors and words fit no order, which is the most work for the search over orders."""
    random = np.random.default_rng(0)

    def vectors(texts: Sequence[object]) -> Vectors:
        return unit_rows(random.normal(size=(len(texts), 768)))

    def sentence() -> str:
        return " ".join("".join(random.choice(list("abcdefghik"), 3)) for _ in range(10)) + "."

    for seconds, count in [(300, 10), (3600, 100)]:
        speech = [
            Utterance(start_seconds=at, end_seconds=at + 4, text=sentence()) for at in range(0, seconds, 4)
        ]
        frames = Frames(np.arange(seconds, dtype=np.float64), vectors(range(seconds)))
        steps = embed_steps([f"{sentence()} {sentence()}" for _ in range(count)], vectors, vectors)
        started = time.process_time()
        align(Footage(seconds, frames, speech, vectors(speech)), steps)
        print(f"{seconds // 60} minutes and {count} steps: {time.process_time() - started:.2f} s of CPU")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--training", action="store_true", help="YouCook2's training videos, for tuning")
    arguments = parser.parse_args()
    settings = Settings()
    models = Models(settings)
    sentences = models.sentence_encoder(settings.sentence_encoder)
    measure_speech(arguments.data, remembering(sentences.encode), training=arguments.training)
    if not arguments.training:
        frames = models.frame_encoder(settings.encoder or models.default_encoder())
        measure_pixels(arguments.data, frames.encode_images, remembering(frames.encode_texts))
    measure_speed()


if __name__ == "__main__":
    main()
