"""Step accuracy from raw pixels, and the tracker's cost beside the encoder's."""

import time
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from statistics import median

import numpy as np
from PIL import Image

from benchmarks.figures import Figure
from benchmarks.libraries import ingest
from benchmarks.splits import NO_STEP, labels
from benchmarks.tally import Tally, calibration_error
from benchmarks.tracking_accuracy import said
from benchmarks.tracking_baselines import Baselines
from core.records import Frames
from core.routine import Routine
from core.settings import Settings
from core.task import Demonstration, Span, Task
from model.hindsight import review, track
from model.models import Models
from model.prototypes import Embed
from model.recogniser import learn_recogniser
from model.repertoire import Repertoire
from model.sentences import unit_rows
from model.tracker import Tracker
from model.watch import Watch
from services.application import Application

TEST_TAKES = ("take009", "take010")
# 200 tasks of 6 to 14 steps, 2,000 in all.
STEPS = (10, 6, 14, 8, 12) * 40
STEP_SECONDS, DIMENSIONS = 6, 768
ROUNDS = 60


def handwash(data: Path, library: Path, models: Models, embed: Embed) -> Iterator[Figure]:
    """Takes 001-008, which look alike, teach. `library` keeps their frames."""
    with closing(Application(Settings(library=library), models=models)) as app:
        ingest(app, data / "handwash")
        whole = app.stores.routine(app.stores.find_task("wash hands").id).task
        tested = {app.stores.find_video(name).id for name in TEST_TAKES}
        frames = {v.video_id: f for v in whole.demonstrations if (f := app.stores.library.frames(v.video_id))}
    task = replace(whole, demonstrations=tuple(v for v in whole.demonstrations if v.video_id not in tested))
    repertoire = Repertoire([task], learn_recogniser([task], frames.get, embed, None))
    baselines, tally = Baselines([task], frames), Tally()
    for video in (video for video in whole.demonstrations if video.video_id in tested):
        seen = frames[video.video_id]
        truth = labels(video.spans, seen)
        estimates = list(track(repertoire, seen))
        guesses = baselines.guesses(seen, None) | {
            "free": said(estimates),
            "given": said(list(track(repertoire, seen, task.id))),
            "offline": labels(review(repertoire, seen, task.id).spans, seen),
            "clock alone": _by_the_clock(task, frames, seen),
        }
        for name, guess in guesses.items():
            tally.add(name, (guess == truth)[truth != NO_STEP])
        tally.add("confidence", np.array([estimate.confidence for estimate in estimates])[truth != NO_STEP])
    others = {name: tally[name] for name in ("linear per frame", "smoothed", "graph HMM", "clock alone")}
    yield Figure("Handwash 009-010 step, task not given", tally["free"], others)
    yield Figure("Handwash 009-010 step, task given", tally["given"])
    yield Figure("Handwash 009-010 step with look-ahead", tally["offline"])
    error = calibration_error(tally.values["confidence"], tally.values["free"])
    yield Figure("Handwash 009-010 calibration error in points", error)


def _by_the_clock(task: Task, frames: dict[str, Frames], seen: Frames) -> np.ndarray:
    """The takes all keep one order, so the commonest step at each second is a baseline that sees nothing."""
    takes = [labels(video.spans, frames[video.video_id]) for video in task.demonstrations]
    at = [[str(take[min(second, len(take) - 1)]) for take in takes] for second in range(len(seen.times))]
    return np.array([max(steps, key=steps.count) for steps in at])


def speed(models: Models) -> Iterator[Figure]:
    """On made-up features: the cost depends on the sizes alone. Times are this thread's, whatever else runs."""
    random = np.random.default_rng(0)
    looks = unit_rows(random.standard_normal((len(STEPS), max(STEPS), DIMENSIONS)))

    def film(task: int, seconds: int) -> Frames:
        steps = np.arange(seconds) // STEP_SECONDS % STEPS[task]
        noise = unit_rows(random.standard_normal((seconds, DIMENSIONS)))
        return Frames(np.arange(seconds, dtype=np.float64), unit_rows(looks[task, steps] + 1.5 * noise))

    tasks = [_made_up(number) for number in range(len(STEPS))]
    frames = {
        v.video_id: film(n, STEPS[n] * STEP_SECONDS)
        for n, task in enumerate(tasks)
        for v in task.demonstrations
    }
    began = time.thread_time()
    recogniser = learn_recogniser(
        tasks, frames.get, lambda names: unit_rows(random.normal(size=(len(names), 384))), None
    )
    repertoire = Repertoire(tasks, recogniser)
    yield Figure(
        f"Learning {len(STEPS)} tasks, {sum(STEPS):,} steps, {len(frames)} videos, s",
        time.thread_time() - began,
    )

    stream, routines = film(0, 3600 + ROUNDS), {task.id: Routine(task) for task in tasks}
    runs = {age: (Tracker(repertoire), Watch(routines)) for age in (60, 3600)}

    def update(age: int, second: int) -> None:
        tracker, watch = runs[age]
        watch.advise(tracker.update(float(second), stream.vectors[second]))

    for age in runs:
        for second in range(age):
            update(age, second)
    encoder = models.frame_encoder(models.default_encoder())
    image = Image.fromarray(
        random.integers(256, size=(encoder.image_size, encoder.image_size, 3), dtype=np.uint8)
    )
    costs: dict[int | None, list[float]] = {60: [], 3600: [], None: []}
    for extra in range(ROUNDS):
        for age in runs:
            began = time.thread_time()
            encoder.encode_images([image])
            encoded = time.thread_time()
            update(age, age + extra)
            costs[age].append(1000 * (time.thread_time() - encoded))
            costs[None].append(1000 * (encoded - began))
    minute, hour, encoding = map(median, costs.values())
    yield Figure("Tracker update after a minute, ms", minute, {"encoding a frame": encoding})
    yield Figure("Tracker update after an hour, ms", hour, target="no slower")
    yield Figure("Tracker update, % of encoding the frame", 100 * max(minute, hour) / encoding, target="< 5")


def _made_up(number: int) -> Task:
    steps = {f"{number}.{step}": f"step {number}.{step}" for step in range(STEPS[number])}
    spans = tuple(Span(step, at * STEP_SECONDS, (at + 1) * STEP_SECONDS) for at, step in enumerate(steps))
    videos = tuple(Demonstration(f"{number}-{take}", len(steps) * STEP_SECONDS, spans) for take in range(3))
    return Task(str(number), f"task {number}", steps, videos)
