"""The serve-model command."""

from pathlib import Path
from typing import Annotated

import typer

from services.cli.client import library_folder, load_settings
from services.cli.options import LibraryOption

commands = typer.Typer()


@commands.command()
def serve_model(
    checkpoint: Annotated[
        Path | None, typer.Argument(help="A file of `stepsight train mllm`. By default, the library's.")
    ] = None,
    host: Annotated[
        str, typer.Option(help="Any address but loopback needs STEPSIGHT_MLLM_KEY.")
    ] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535)] = 8001,
    library: LibraryOption = None,
    as_json: Annotated[bool, typer.Option("--json", hidden=True)] = False,
) -> None:
    """Serve the trained model and the pretrained one over OpenAI's chat completions protocol."""
    from services.model_server.hosting import serve_models

    serve_models(load_settings(library_folder(library)), checkpoint, host, port)
