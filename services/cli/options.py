"""The options that commands share."""

from pathlib import Path
from typing import Annotated

import typer

from core.engines import ENGINE_HELP, Engine

LibraryOption = Annotated[
    Path | None,
    typer.Option(
        "--library",
        envvar="STEPSIGHT_LIBRARY",
        metavar="DIR",
        help="The library folder. By default, one in your user data folder.",
    ),
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print what the REST call returns.")]
TaskOption = Annotated[str | None, typer.Option("--task", help="A task's name or id.")]
EngineOption = Annotated[Engine | None, typer.Option("--engine", help=ENGINE_HELP)]
