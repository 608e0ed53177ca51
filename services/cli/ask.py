"""The ask command."""

import json
from enum import StrEnum
from typing import Annotated, Any

import typer

from core.clock import clock
from core.errors import StepsightError
from services.cli.client import connect
from services.cli.options import EngineOption, JsonOption, LibraryOption, TaskOption
from services.cli.output import print_json, say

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
    with connect(library) as client:
        if as_json:
            print_json(client.post("/v1/ask", **asking))
            return
        with client.stream("POST", "/v1/ask", json=asking | {"stream": True}) as response:
            for event in (json.loads(line[5:]) for line in response.iter_lines() if line.startswith("data:")):
                if "detail" in event:
                    raise StepsightError(event["detail"])
                say(event.get("text", "\n"), newline=False)
                for number, citation in enumerate(event.get("citations", ()), 1):
                    say(f"  [{number}] {_place(citation)}")


def _place(citation: Any) -> str:
    if citation["video"] is not None:
        step = f": {citation['step']}" if citation["step"] else ""
        return f"{citation['video']} {clock(citation['start'])}-{clock(citation['end'])}{step}"
    part = (
        f"instruction {citation['instruction'] + 1}"
        if citation["kind"] == "instruction"
        else f"{citation['kind']}s"
    )
    return f"{citation['document']}, {part}" + (f", page {citation['page']}" if citation["page"] else "")
