"""The model from raw pixels, with each aggregator: trained on handwash takes 001-008, it follows 009-010."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import get_args

import torch

from benchmarks.figures import Figure
from benchmarks.libraries import ingest
from benchmarks.mllm_training import trained
from benchmarks.tally import Tally
from benchmarks.tracking_pixels import TEST_TAKES
from core.engines import Engine
from core.routine import Routine
from core.settings import Settings
from ingest.lessons import EncodedFrames, open_library, taught_tasks
from model.hindsight import track
from model.install.config import PRESETS, Aggregator
from model.install.dialogs import step_at
from model.install.encoder import load_encoder
from model.install.following import Follower
from model.install.fusion import WEIGHTS
from model.models import Models
from model.recogniser import learn_recogniser
from model.repertoire import Repertoire
from model.tracker import Tracker
from services.application import Application

EPOCHS = 6


def measure(data: Path, work: Path) -> Iterator[Figure]:
    settings = Settings(library=work / "handwash" / "library")
    models, preset = Models(settings), PRESETS["small"]
    if not settings.library.exists():
        with closing(Application(settings, models=models)) as app:
            ingest(app, data / "handwash")
    library = open_library(settings)
    (whole,), tested = (
        taught_tasks(library),
        [video.id for video in library.videos if video.name in TEST_TAKES],
    )
    task = replace(whole, demonstrations=tuple(v for v in whole.demonstrations if v.video_id not in tested))
    grids = EncodedFrames(library, preset.config)
    for video in grids.missing(tested):
        grids.encode(video, load_encoder(str(preset.config.encoder), models.device()), lambda _: None)
    embed = models.sentence_encoder(settings.sentence_encoder).encode
    repertoire = Repertoire([task], learn_recogniser([task], library.frames, embed, None))
    schedule, routines = (
        preset.schedule.model_copy(update={"epochs": EPOCHS, "least_steps": 0}),
        {task.id: Routine(task)},
    )
    for form in get_args(Aggregator):
        config, tally = preset.config.model_copy(update={"aggregator": form}), Tally()
        network = trained(
            library, models, [task], config, schedule, work / "handwash" / f"{form}.safetensors"
        )
        for take in (video for video in whole.demonstrations if video.video_id in tested):
            frames, encoded = library.frames(take.video_id), torch.tensor(grids.read(take.video_id))
            assert frames is not None
            followers = {
                "together": Follower(network, routines, Tracker(repertoire), WEIGHTS[Engine.BOTH]),
                "VQG on the tracker's path": Follower(
                    network, routines, Tracker(repertoire), WEIGHTS[Engine.MODEL]
                ),
                "VQG on its own path": Follower(network, routines, None, WEIGHTS[Engine.MODEL]),
            }
            for tracked, vector in zip(track(repertoire, frames), frames.vectors, strict=True):
                grid = partial(encoded.narrow, 0, int(tracked.time / config.frame_seconds), 1)
                estimates = {name: one.update(tracked.time, vector, grid) for name, one in followers.items()}
                if step := step_at(take.spans, tracked.time):
                    for name, estimate in (estimates | {"tracker": tracked}).items():
                        tally.add(name, estimate.step == step)
        yield Figure(
            f"Handwash 009-010 step, {form}, n = {len(tally.values['together'])}: together",
            tally["together"],
            {name: tally[name] for name in tally.values if name != "together"},
        )
