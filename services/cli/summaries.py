"""The summarize command."""

from contextlib import ExitStack
from pathlib import Path
from typing import Annotated, Any

import typer

from core.clock import clock
from core.errors import BadInputError, ConflictError
from core.summary_formats import SUFFIXES, SummaryFormat
from services.cli.client import Client, connect
from services.cli.options import JsonOption, LibraryOption
from services.cli.output import print_json, print_table, say

commands = typer.Typer()


@commands.command()
def summarize(
    video: Annotated[str | None, typer.Argument(help="A video's name or id.")] = None,
    query: Annotated[str | None, typer.Option(help="Instead of VIDEO: summarise the best match.")] = None,
    budget: Annotated[
        float | None, typer.Option(help="The most it may last, as a share of the video, such as 0.25.")
    ] = None,
    form: Annotated[
        SummaryFormat | None,
        typer.Option(
            "--format",
            case_sensitive=False,
            help="vtt: chapters. markdown: a guide with its pictures inside. zip: the guide with its pictures "
            "beside it. mp4: the cut video. By default, the output's extension tells.",
        ),
    ] = None,
    output: Annotated[Path | None, typer.Option("--output", "-o", help="A new file to write.")] = None,
    library: LibraryOption = None,
    as_json: JsonOption = False,
) -> None:
    """Cut a video down to its steps."""
    if (video is None) == (query is None):
        raise BadInputError("Give either a video or --query.")
    form = _format(form, output, as_json)
    request = {"video": video, "query": query, "budget": budget}
    with connect(library) as client:
        if output:
            _download(client, request | {"format": form}, output)
            say(f"Wrote {output}.", error=True)
            if as_json:
                print_json(client.post("/v1/summaries", **request))
        elif form in ("vtt", "markdown"):
            with client.stream("POST", "/v1/summaries", json=request | {"format": form}) as response:
                say(response.read().decode(), newline=False)
        else:
            (print_json if form else _print_summary)(client.post("/v1/summaries", **request))


def _format(form: SummaryFormat | None, output: Path | None, as_json: bool) -> SummaryFormat | None:
    """None is the table for people."""
    if output is None:
        if form in ("zip", "mp4") or (as_json and form not in (None, "json")):
            raise BadInputError(f"Name the file to write, as in --output summary{SUFFIXES[form or 'json']}.")
        return "json" if as_json else form
    # Whatever is there may be a source video, its captions or a document, of this library or another.
    if output.exists() or output.is_symlink():
        raise ConflictError(f"{output} exists, and is left as it is. Give --output a new name.")
    if not output.parent.is_dir():
        raise BadInputError(f"There is no folder {output.parent}.")
    implied = next((name for name, suffix in SUFFIXES.items() if suffix == output.suffix.lower()), None)
    if form and implied and form != implied:
        raise BadInputError(f"--format {form} makes a {SUFFIXES[form]} file, not {output.name}.")
    if not (form or implied):
        raise BadInputError(f"End {output.name} in one of {', '.join(SUFFIXES.values())}, or give --format.")
    return form or implied


def _download(client: Client, request: dict[str, Any], output: Path) -> None:
    try:
        with client.stream("POST", "/v1/summaries", json=request) as response, ExitStack() as undo:
            with output.open("xb") as file:
                undo.callback(output.unlink)
                file.writelines(response.iter_bytes())
            undo.pop_all()
    except OSError as error:
        raise BadInputError(f"Can't write {output}: {error.strerror}.") from error


def _print_summary(summary: Any) -> None:
    say(f"{summary['video']}: {clock(summary['summary_duration'])} of {clock(summary['duration'])}")
    print_table(
        ["start", "end", "step"],
        ([clock(s["start"]), clock(s["end"]), s["step"]] for s in summary["segments"]),
    )
