"""The ask command."""

from enum import StrEnum
from typing import Annotated

import typer

from services.cli.asking import print_answer
from services.cli.options import EngineOption, JsonOption, LibraryOption, TaskOption

commands = typer.Typer()


class GraphSource(StrEnum):
    LIBRARY = "library"
    RETRIEVED = "retrieved"


@commands.command()
def ask(
    text: Annotated[list[str], typer.Argument(help="The question.")],
    video: Annotated[str | None, typer.Option(help="Answer from this video.")] = None,
    task: TaskOption = None,
    run: Annotated[str | None, typer.Option(help="Answer from this run, by id.")] = None,
    graph: Annotated[
        GraphSource, typer.Option(help="Mine the graph from all the task's videos, or the five nearest.")
    ] = GraphSource.LIBRARY,
    engine: EngineOption = None,
    library: LibraryOption = None,
    as_json: JsonOption = False,
) -> None:
    """Answer a question, with citations."""
    asking = {
        "question": " ".join(text),
        "video": video,
        "task": task,
        "run": run,
        "graph": graph,
        "engine": engine,
    }
    print_answer(asking, library, as_json)
