"""The `paper` preset at full size on a GPU, with random weights: it trains on handwash, is reloaded, and follows."""

import gc
import time
from collections.abc import Iterator
from functools import partial
from itertools import batched, cycle, islice, pairwise
from pathlib import Path
from statistics import median

import numpy as np
import open_clip
import torch
from PIL.Image import Image

from benchmarks.speed.footage import frames_of
from benchmarks.speed.row import Bench, Comparison
from benchmarks.speed.untrained import write_encoder, write_mistral
from core.engines import Engine
from core.records import Frames, Video
from core.routine import Routine
from core.task import Task, gather_task
from ingest.lessons import BATCH_FRAMES, SHORT_SIDE
from ingest.readers.steps_table import read_steps_table
from model.install.checkpoint import checkpoint_bytes, load_checkpoint
from model.install.config import PRESETS, Config
from model.install.dialogs import make_dialogs
from model.install.encoder import GridEncoder, load_encoder
from model.install.following import Follower
from model.install.fusion import WEIGHTS
from model.install.paths import Paths
from model.install.prompts import OPENING
from model.install.training import Lessons, Trainer, launch
from model.sentences import unit_rows

DEVICE, PRESET = "cuda", PRESETS["paper"]
TRAINING_TAKES, STEPS, RUN_SECONDS = 4, 4, 600


def measure(bench: Bench) -> Iterator[Comparison]:
    device, folder = torch.device(DEVICE), bench.data / "handwash"
    architecture = open_clip.get_model_config(str(PRESET.config.encoder).partition(":")[0])
    name = write_encoder(bench.scratch / "encoder", architecture, DEVICE)
    encoder = load_encoder(name, device)
    task, lessons = handwash_lessons(folder, encoder)
    turns = [turn for d in make_dialogs(lessons.paths, lessons.filmed, True, "") for turn in d.turns]
    texts = [OPENING, *(turn.context + turn.question + turn.answer for turn in turns)]
    mistral = write_mistral(bench.scratch / "mistral", texts, DEVICE)
    config = PRESET.config.model_copy(update={"language_model": mistral, "encoder": name})
    yield from training(config, lessons, bench.scratch / "model")
    images = frames_of(folder / "take010.mp4", 1, SHORT_SIDE)
    yield from following(bench.scratch / "model", encoder, task, images)


def handwash_lessons(folder: Path, encoder: GridEncoder) -> tuple[Task, Lessons]:
    """The tracker, whose paths go into the prompts, learns from the class tokens."""
    videos, grids, frames = [], {}, {}
    for take in read_steps_table(folder / "steps.csv")[:TRAINING_TAKES]:
        name, images = take.video, frames_of(folder / take.video, 1, SHORT_SIDE)
        batches = batched(images, BATCH_FRAMES, strict=False)
        grids[name] = torch.cat([encoder.encode(batch) for batch in batches]).half().numpy()
        frames[name] = Frames(np.arange(len(images), dtype=float), unit_rows(grids[name][:, 0].astype(float)))
        videos.append(
            Video(id=name, name=name, task=take.task, duration_seconds=len(images), segments=take.segments)
        )
    task = gather_task(videos)
    paths = Paths([task], frames.get, lambda names: np.eye(len(names), dtype=np.float32))
    return task, Lessons(paths, grids.get, grids.__contains__)


def training(config: Config, lessons: Lessons, checkpoint: Path) -> Iterator[Comparison]:
    """The first step, which also saves the progress, is not timed."""
    forget_memory()
    progress = checkpoint.with_suffix(".progress")
    trainer = Trainer(launch(torch.device(DEVICE)), config, PRESET.schedule, lessons, progress)
    steps = [(time.perf_counter(), report) for report in islice(trainer.train(lambda _: None), STEPS)]
    (began, first), (ended, last) = steps[0], steps[-1]
    tokens = last.position.tokens - first.position.tokens
    yield Comparison(f"A training step of {PRESET.schedule.batch} turns", (ended - began) / (STEPS - 1), "s")
    yield Comparison("Training", tokens / (ended - began), "tokens/s")
    yield Comparison(f"The loss at step {STEPS}", last.loss, "", "at step 1", first.loss)
    yield Comparison("Training's peak GPU memory", torch.cuda.max_memory_allocated() / 1e9, "GB")
    checkpoint.write_bytes(checkpoint_bytes(trainer.network))


def following(
    checkpoint: Path, encoder: GridEncoder, task: Task, images: list[Image]
) -> Iterator[Comparison]:
    """Each frame is encoded, read, and asked for its step. The plan is asked whenever the path moves on."""
    forget_memory()
    network = load_checkpoint(checkpoint, torch.device(DEVICE))
    follower = Follower(network, {task.id: Routine(task)}, None, WEIGHTS[Engine.MODEL])
    forget_memory()
    times = [time.perf_counter()]
    for second, image in enumerate(islice(cycle(images), RUN_SECONDS)):
        follower.predict(follower.update(second, np.zeros(0, np.float32), partial(encoder.encode, [image])))
        times.append(time.perf_counter())
    last_minute = median(1000 * (after - before) for before, after in pairwise(times[-61:]))
    yield Comparison(f"Following {RUN_SECONDS} frames", RUN_SECONDS / (times[-1] - times[0]), "frames/s")
    yield Comparison(f"A frame and its turn, after {len(follower.stream.sight):,} tokens", last_minute, "ms")
    yield Comparison("Following's peak GPU memory", torch.cuda.max_memory_allocated() / 1e9, "GB")


def forget_memory() -> None:
    gc.collect()
    torch.cuda.reset_peak_memory_stats()
