"""The train commands."""

import typer

from services.cli.client import connect
from services.cli.ingest import require_done, watch_job
from services.cli.options import JsonOption, LibraryOption
from services.cli.output import print_json, print_table, say

commands = typer.Typer(
    name="train", help="Train a model on the library's annotated videos.", no_args_is_help=True
)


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
