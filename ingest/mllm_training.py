"""Trains the InsTALL model on a library. Under a launcher every process runs this, and the first one writes."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from functools import cache, partial
from pathlib import Path
from statistics import fmean

from filelock import FileLock, Timeout

from core.errors import BadInputError, ConflictError, UnavailableError
from core.records import Record
from core.task import Task
from ingest.lessons import EncodedFrames, library_paths
from model.install.checkpoint import checkpoint_bytes
from model.install.config import Config, Schedule
from model.install.encoder import load_encoder
from model.install.training import Lessons, Trainer, launch
from model.models import Models
from store.files import replacing
from store.library import Library

# The loss that is shown is the mean of so many steps.
SMOOTHING_STEPS = 10

# Takes the stage, the share of it that is done, and a remark.
Show = Callable[[str, float, str], None]


class Trained(Record):
    """`resumed_steps` of `steps` were done by an earlier run. The losses are None if that left nothing to do."""

    checkpoint: str
    tasks: int
    videos: int
    videos_with_frames: int
    processes: int
    steps: int
    resumed_steps: int
    tokens: int
    first_loss: float | None
    last_loss: float | None


def train_mllm(
    library: Library,
    models: Models,
    tasks: list[Task],
    config: Config,
    schedule: Schedule,
    output: Path,
    show: Show,
) -> Trained | None:
    """Replaces `output` once the new model is whole. Only the first process shows progress and has a result."""
    accelerator = launch(models.device())
    first, progress = accelerator.is_main_process, output.with_name(f"{output.name}.progress")
    show = show if first else lambda *_: None
    with _alone(output) if first else nullcontext():
        paths, frames = library_paths(library, models, tasks), EncodedFrames(library, config)
        videos = frames.missing(list(paths.folds)[accelerator.process_index :: accelerator.num_processes])
        encoder = cache(partial(load_encoder, str(config.encoder), accelerator.device))
        before, total = 0.0, sum(video.duration_seconds for video in videos) or 1.0
        for video in videos:
            frames.encode(video, encoder(), partial(_show_encoding, show, video.name, before, total))
            before += video.duration_seconds
        encoder.cache_clear()
        accelerator.wait_for_everyone()

        show("Preparing", 0.0, "the model and the dialogs")
        filmed = set(filter(frames.has, paths.folds))
        if filmed and (sample := frames.read(min(filmed))) is not None:
            config = config.model_copy(update={"frame_width": sample.shape[-1]})
        trainer = Trainer(
            accelerator, config, schedule, Lessons(paths, frames.read, filmed.__contains__), progress
        )
        resumed, losses = trainer.position.steps, list[float]()
        for report in trainer.train(partial(_write, progress)):
            losses.append(report.loss)
            remark = f"step {report.position.steps}, loss {fmean(losses[-SMOOTHING_STEPS:]):.3f}"
            show("Resuming" if resumed else "Training", report.done, remark)
        if first:
            _write(output, checkpoint_bytes(trainer.network))
            progress.unlink(missing_ok=True)
        accelerator.end_training()
    trained = Trained(
        checkpoint=str(output),
        tasks=len(tasks),
        videos=len(paths.folds),
        videos_with_frames=len(filmed),
        processes=accelerator.num_processes,
        steps=trainer.position.steps,
        resumed_steps=resumed,
        tokens=trainer.position.tokens,
        first_loss=losses[0] if losses else None,
        last_loss=fmean(losses[-SMOOTHING_STEPS:]) if losses else None,
    )
    return trained if first else None


def _show_encoding(show: Show, name: str, before: float, total: float, seconds: float) -> None:
    show("Encoding", (before + seconds) / total, name)


def _write(path: Path, contents: bytes) -> None:
    with replacing(path) as file:
        file.write(contents)


@contextmanager
def _alone(output: Path) -> Iterator[None]:
    """Also finds out, before any work is done, whether `output` can be written."""
    if output.is_dir():
        raise BadInputError(
            f"{output} is a folder. Give a file's name, such as {output / 'mllm.safetensors'}."
        )
    lock = FileLock(output.with_name(f".{output.name}.lock"))
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise ConflictError(f"Another command is training {output}. Wait for it, or stop it.") from None
    except OSError as error:
        raise UnavailableError(f"Can't write {output}: {error.strerror}.") from error
    try:
        yield
    finally:
        lock.release()
