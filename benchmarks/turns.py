"""The trained model's time for a turn ten minutes into a run, against prompting it again with the same context.

python -m benchmarks.turns --data DIR --checkpoint FILE
"""

import argparse
import time
from collections.abc import Iterator
from itertools import cycle, islice
from pathlib import Path
from statistics import fmean, median

import torch

from benchmarks.figures import Figure, print_figures
from benchmarks.tracking_pixels import TEST_TAKES
from core.routine import Routine
from core.settings import Settings
from core.task import Task
from ingest.readers.features import read_features
from model.install.answers import which_step
from model.install.checkpoint import load_checkpoint
from model.install.encoder import load_encoder
from model.install.fusion import likeliest
from model.install.network import Network
from model.install.prompts import history_hint
from model.install.stream import Stream, sight_of
from model.models import Models
from model.sentences import unit_rows
from retrieval.runs.engines import FRAME_SIDE
from store.media import FrameSampler, open_media

SECONDS = 600
TURNS = 20
# A test person's recording of more than ten minutes.
RECORDING, RECIPE = "13_14", "Butter Corn Cup"


def ten_minutes(data: Path, network: Network) -> tuple[Task, torch.Tensor]:
    """Encoded frames. The handwash test takes last five minutes, and so are shown twice."""
    config = network.config
    count = round(SECONDS / config.frame_seconds)
    if config.encoder is None:
        frames, _ = read_features(data / "captaincook4d" / "features" / f"{RECORDING}.npz")
        task = next(task for task in network.tasks.values() if task.name == RECIPE)
        return task, torch.tensor(unit_rows(frames.vectors[:count]))
    encoder, grids = load_encoder(config.encoder, network.names.device), []
    for take in TEST_TAKES:
        with open_media(data / "handwash" / f"{take}.mp4") as container:
            sampled = FrameSampler(container, 1 / config.frame_seconds, FRAME_SIDE)
            grids += [encoder.encode([image])[0] for _, image in sampled]
    return next(iter(network.tasks.values())), torch.stack([*islice(cycle(grids), count)])


def measure(network: Network, task: Task, frames: torch.Tensor) -> Iterator[Figure]:
    """The last turns before the ten minutes are up. A turn takes one encoded frame and asks for the step.

    Times are this thread's, whatever else runs.
    """
    routine = Routine(task)
    hint = history_hint(routine, [step.id for step in routine.graph.steps][: len(task.steps) // 2])
    stream, first = Stream(network), len(frames) - TURNS
    for frame in frames[:first]:
        stream.add(frame)
    which_step(stream.sight, hint, task)
    cached, fresh, same, gaps = [], [], [], []
    for frame in frames[first:]:
        began = time.thread_time()
        stream.add(frame)
        kept = which_step(stream.sight, hint, task)
        between = time.thread_time()
        again = which_step(sight_of(network, torch.stack(stream.frames)), hint, task)
        fresh.append(1000 * (time.thread_time() - between))
        cached.append(1000 * (between - began))
        same.append(likeliest(kept) == likeliest(again))
        gaps.append(max(abs(kept[step] - again[step]) for step in kept))
    context = f"{len(stream.sight)} tokens of frames"
    yield Figure(f"A turn after {context}, ms", median(cached), {"prompting again": median(fresh)})
    yield Figure("Times faster", median(fresh) / median(cached), target="≥ 5")
    yield Figure(f"The same answer, % of {TURNS} turns", 100 * fmean(same), target="100")
    yield Figure("The largest difference in a step's chance, points", 100 * max(gaps))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="holds captaincook4d/ or handwash/")
    parser.add_argument("--checkpoint", type=Path, required=True, help="trained on one of those")
    given = parser.parse_args()
    network = load_checkpoint(given.checkpoint, Models(Settings()).device())
    print_figures(measure(network, *ten_minutes(given.data, network)))


if __name__ == "__main__":
    main()
