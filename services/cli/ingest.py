"""The commands that start a server or a job."""

import os
from collections import Counter
from pathlib import Path
from typing import Annotated, Any

import typer

from core.clock import clock
from core.errors import BadInputError, ConflictError, NotFoundError, StepsightError
from services.cli.client import Client, connect, library_folder, load_settings, take
from services.cli.options import JsonOption, LibraryOption
from services.cli.output import plain, print_json, say

commands = typer.Typer()
NAMED_SKIPS = 5


@commands.command()
def serve(
    paths: Annotated[list[Path] | None, typer.Argument(help="Files and folders to ingest meanwhile.")] = None,
    host: Annotated[
        str, typer.Option(help="Any address but loopback needs STEPSIGHT_API_KEY.")
    ] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535)] = 8000,
    tls_cert: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A certificate in PEM form: serve HTTPS.")
    ] = None,
    tls_key: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Its private key, unless that is in the same file.")
    ] = None,
    replica: Annotated[
        bool,
        typer.Option("--replica", help="Serve a library that another `serve` holds; see docs/cluster.md."),
    ] = False,
    library: LibraryOption = None,
    as_json: Annotated[bool, typer.Option("--json", hidden=True)] = False,
) -> None:
    """Serve the web app and the REST API, with its reference at /docs."""
    folder, sources = library_folder(library), _existing(paths or [])
    settings = load_settings(folder, tls_cert=tls_cert, tls_key=tls_key)
    if replica:
        from services.replicas.serving import serve_replica

        if sources:
            raise BadInputError("A replica ingests nothing. Give the paths to `stepsight ingest`.")
        serve_replica(settings, host, port)
        return
    from services import hosting

    lock = take(folder)
    if lock is None:
        raise ConflictError(f"Another stepsight process holds {folder}. Stop it, or give another --library.")
    try:
        hosting.serve(settings, sources, host, port)
    finally:
        lock.release()


@commands.command()
def ingest(
    paths: Annotated[
        list[Path], typer.Argument(help="Videos, captions, annotations, documents, or folders.")
    ],
    task: Annotated[
        str | None, typer.Option(help="The task they are of. By default their folder names it.")
    ] = None,
    encoder: Annotated[
        str | None,
        typer.Option(
            envvar="STEPSIGHT_ENCODER",
            help="For a new library: siglip-b16, siglip2-b16, clip-b16, clip-l14, clip-h14, precomputed, "
            "or any open_clip model.",
        ),
    ] = None,
    approved: Annotated[
        bool, typer.Option("--approved", help="The documents are the approved procedure.")
    ] = False,
    ray: Annotated[
        str | None,
        typer.Option(
            metavar="ADDRESS", help="Spread decoding, transcription and embedding over this Ray cluster."
        ),
    ] = None,
    library: LibraryOption = None,
    as_json: JsonOption = False,
) -> None:
    """Add files to the library. Exits with 1 if any of them failed."""
    sources = [str(path) for path in _existing(paths)]
    if encoder and Path(encoder).is_dir():
        encoder = str(Path(encoder).resolve())
    with connect(library) as client:
        job = client.post(
            "/local/ingest", paths=sources, task=task, encoder=encoder, approved=approved, ray=ray
        )
        job = watch_job(client, job)
    counts = Counter(outcome["status"] for outcome in job["files"])
    if as_json:
        print_json(job)
    else:
        _say_outcomes(job["files"])
        if counts:
            say("Files: " + ", ".join(f"{count} {status}" for status, count in sorted(counts.items())) + ".")
    require_done(job)
    if counts["failed"]:
        raise typer.Exit(1)


@commands.command()
def reindex(library: LibraryOption = None, as_json: JsonOption = False) -> None:
    """Rebuild the graph and vector stores from the library, without encoding any video again."""
    with connect(library) as client:
        job = watch_job(client, client.post("/v1/reindex"))
    if as_json:
        print_json(job)
    require_done(job)
    if not as_json:
        say(
            "Indexed {videos} videos, {documents} documents and {tasks} tasks in {graph} and {vectors}.".format(
                **job["result"]
            )
        )


def watch_job(client: Client, job: Any) -> Any:
    """Shows the job's progress until it ends, and returns it. Ctrl-C cancels it."""
    from rich.console import Console
    from rich.progress import BarColumn, Progress, SpinnerColumn, TaskProgressColumn, TextColumn

    path, console = f"/v1/jobs/{job['id']}", Console(stderr=True)
    columns = (
        SpinnerColumn(),
        BarColumn(),
        TaskProgressColumn(),
        TextColumn("{task.description}", markup=False),
    )
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as progress:
        bar, told = progress.add_task("", total=1), None
        while job["state"] in ("queued", "running"):
            try:
                job = client.get(path, wait=0.5)
            except KeyboardInterrupt:
                job = client.call("DELETE", path)
            left = "" if job["seconds_left"] is None else f"{clock(job['seconds_left'])} left  "
            activity = "Waiting for an earlier job" if job["state"] == "queued" else job["activity"]
            if not console.is_terminal and (activity or "").startswith("Waiting:") and activity != told:
                say(told := activity, error=True)
            progress.update(bar, completed=job["progress"], description=left + plain(activity))
    return job


def require_done(job: Any) -> None:
    if job["state"] != "done":
        raise StepsightError(job["error"] or "Cancelled. What was finished is kept.")


def _say_outcomes(outcomes: list[Any]) -> None:
    """A folder of photos takes a few lines, so that it does not push the failures off the screen."""
    skipped: Counter[str] = Counter()
    for outcome in outcomes:
        status, message = outcome["status"], outcome["message"]
        if status == "skipped":
            skipped[message] += 1
        if message and (status != "skipped" or skipped[message] <= NAMED_SKIPS):
            say(f"{status}: {outcome['file']}: {message}", status == "failed")
    for message, count in skipped.items():
        if count > NAMED_SKIPS:
            say(f"skipped: {count - NAMED_SKIPS:,} more, which --json lists: {message}")


def _existing(paths: list[Path]) -> list[Path]:
    for path in paths:
        if not path.exists():
            raise NotFoundError(f"There is no file or folder {path}.")
    # Not resolved: a link's own name and folder are the ones that the user chose.
    return [Path(os.path.normpath(path.absolute())) for path in paths]
