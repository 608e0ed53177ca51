"""The train commands, and the dialogs that the MLLM trains on."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from services.cli.client import connect, library_folder, load_settings
from services.cli.ingest import require_done, watch_job
from services.cli.options import JsonOption, LibraryOption, TaskOption
from services.cli.output import print_json, print_table, say
from services.cli.stages import showing_stages

commands = typer.Typer(
    name="train", description="Train a model on the library's annotated videos.", no_args_is_help=True
)
dialog_commands = typer.Typer()


class Preset(StrEnum):
    SMALL = "small"
    PAPER = "paper"


class Aggregator(StrEnum):
    POOLING = "pooling"
    AVERAGE = "average"
    FLATTEN = "flatten"


GraphOption = Annotated[
    bool, typer.Option(help="Put the graph in the prompts (the paper's VQG, or else VQ).")
]
SeedOption = Annotated[int, typer.Option(min=0, max=2**32 - 1, help="Another seed draws other dialogs.")]


@commands.command()
def summarizer(library: LibraryOption = None, as_json: JsonOption = False) -> None:
    """Train the summariser. It is used only where it beats the untrained default on held-out videos."""
    with connect(library) as client:
        job = watch_job(client, client.post("/v1/train/summarizer"))
    if as_json:
        print_json(job)
    require_done(job)
    if not as_json:
        say(f"Trained on {job['result']['videos']} videos. F1 on held-out videos:")
        print_table(
            ["videos with", "count", "trained", "untrained", "now used"],
            (
                [
                    verdict["kind"],
                    verdict["videos"],
                    f"{100 * verdict['trained_f1']:.1f}",
                    f"{100 * verdict['untrained_f1']:.1f}",
                    "trained" if verdict["used"] else "untrained (no clear gain)",
                ]
                for verdict in job["result"]["verdicts"]
            ),
        )


@commands.command()
def mllm(
    preset: Annotated[
        Preset, typer.Option(help="`small` trains on a CPU; `paper` needs a GPU.")
    ] = Preset.SMALL,
    epochs: Annotated[int | None, typer.Option(min=1, help="In place of the preset's.")] = None,
    aggregator: Annotated[Aggregator | None, typer.Option(help="In place of the preset's.")] = None,
    language_model: Annotated[str | None, typer.Option(help="A Hugging Face name or a folder.")] = None,
    encoder: Annotated[str | None, typer.Option(help="The image encoder, named as for `ingest`.")] = None,
    graph: GraphOption = True,
    seed: SeedOption = 0,
    output: Annotated[
        Path | None, typer.Option(help="The file to write. By default, the library's model.")
    ] = None,
    library: LibraryOption = None,
    as_json: JsonOption = False,
) -> None:
    """Train the InsTALL model. Run it again to resume; `torchrun --no-python` spreads it over GPUs."""
    from core.encoders import canonical_encoder
    from ingest.lessons import has_pixels, open_library, taught_tasks
    from model.install.checkpoint import checkpoint_in
    from model.install.config import PRESETS, for_features
    from model.models import Models

    settings = load_settings(library_folder(library))
    opened = open_library(settings)
    tasks, chosen = taught_tasks(opened), PRESETS[preset]
    config = chosen.config.model_copy(update=_given(encoder=encoder and canonical_encoder(_kept(encoder))))
    if not has_pixels(opened):
        config = for_features(config, opened.manifest.dimensions or 1)
    changes = _given(
        aggregator=aggregator and aggregator.value, language_model=language_model and _kept(language_model)
    )
    config = config.model_copy(update=changes | {"graph": graph})
    schedule = chosen.schedule.model_copy(update=_given(epochs=epochs, least_steps=epochs and 0, seed=seed))
    path = output.expanduser().absolute() if output else checkpoint_in(opened.folder)

    from ingest.mllm_training import train_mllm

    with showing_stages() as show:
        trained = train_mllm(opened, Models(settings), tasks, config, schedule, path, show)
    if trained and as_json:
        print_json(trained.model_dump())
    elif trained:
        resumed = f" ({trained.resumed_steps:,} of them before this run)" if trained.resumed_steps else ""
        say(
            f"Trained on {trained.videos:,} videos, {trained.videos_with_frames:,} with frames: ",
            newline=False,
        )
        say(f"{trained.steps:,} steps{resumed}, {trained.tokens:,} tokens. Saved {trained.checkpoint}")


@dialog_commands.command()
def dialogs(
    task: TaskOption = None,
    graph: GraphOption = True,
    seed: SeedOption = 0,
    library: LibraryOption = None,
    as_json: Annotated[
        bool, typer.Option("--json", help="Changes nothing: the lines are JSON anyway.")
    ] = False,
) -> None:
    """Print the dialogs that `train mllm` learns from, a JSON line each."""
    from dataclasses import asdict
    from functools import cache

    from core.errors import NotFoundError
    from core.names import task_id
    from ingest.lessons import library_paths, open_library, taught_tasks
    from model.install.dialogs import make_dialogs
    from model.models import Models

    settings = load_settings(library_folder(library))
    opened = open_library(settings)
    paths = library_paths(opened, Models(settings), taught_tasks(opened))
    wanted = [own for own in paths.tasks.values() if task is None or own.id in (task, task_id(task))]
    if not wanted:
        raise NotFoundError(f"No task {task!r} has a video with steps. `stepsight tasks` lists the tasks.")
    record = cache(opened.videos.get)
    for dialog in make_dialogs(paths, opened.has_frames, graph, f"{seed} 0", wanted):
        if video := record(dialog.video_id):
            print_json({"kind": dialog.kind, "task": dialog.task, "video": video.name} | asdict(dialog))


def _given(**options: Any) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


def _kept(model: str) -> str:
    """A folder's path must still find it when the checkpoint is loaded from elsewhere."""
    return str(Path(model).resolve()) if Path(model).is_dir() else model
