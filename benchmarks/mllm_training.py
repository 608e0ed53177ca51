"""Trains a benchmark's model as `stepsight train mllm` does."""

import sys
import time
from pathlib import Path

from core.task import Task
from ingest.mllm_training import train_mllm
from model.install.checkpoint import load_checkpoint
from model.install.config import Config, Schedule
from model.install.network import Network
from model.models import Models
from services.cli.stages import showing_stages
from store.library import Library


def trained(
    library: Library, models: Models, tasks: list[Task], config: Config, schedule: Schedule, path: Path
) -> Network:
    """Loaded from `path`, which is trained first unless it is there."""
    if not path.exists():
        began = time.process_time()
        with showing_stages() as show:
            result = train_mllm(library, models, tasks, config, schedule, path, show)
        print(f"{result}, {time.process_time() - began:.0f} s of CPU", file=sys.stderr)
    return load_checkpoint(path, models.device())
