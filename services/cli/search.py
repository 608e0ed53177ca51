"""The search command."""

from typing import Annotated

import typer

from core.clock import clock
from services.cli.client import connect
from services.cli.options import JsonOption, LibraryOption, TaskOption
from services.cli.output import print_json, print_table, say

commands = typer.Typer()


@commands.command()
def search(
    text: Annotated[list[str], typer.Argument(help="What to find, in words.")],
    limit: Annotated[int, typer.Option(min=1, help="The most videos to list.")] = 10,
    task: TaskOption = None,
    library: LibraryOption = None,
    as_json: JsonOption = False,
) -> None:
    """Find videos, and the moments inside them."""
    with connect(library) as client:
        found = client.get("/v1/search", q=" ".join(text), limit=limit, task=task)
    if as_json:
        print_json(found)
        return
    if found["results"]:
        rows = (
            [
                f"{r['score']:.2f}",
                r["video"],
                r["task"],
                ", ".join(f"{clock(m['start'])}-{clock(m['end'])}" for m in r["moments"]),
            ]
            for r in found["results"]
        )
        print_table(["score", "video", "task", "moments"], rows)
    if found["steps"]:
        say()
        print_table(
            ["score", "step", "task", "then"],
            (
                [f"{s['score']:.2f}", s["step"], s["task"], s["next"][0]["step"] if s["next"] else None]
                for s in found["steps"]
            ),
        )
    if found["documents"]:
        say()
        print_table(
            ["score", "document", "text"],
            ([f"{d['score']:.2f}", d["document"], d["text"]] for d in found["documents"]),
        )
    if not (found["results"] or found["documents"]):
        say("Nothing found. Add videos with `stepsight ingest FOLDER`.")
