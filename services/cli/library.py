"""The commands that list and remove what the library holds."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from core.clock import clock
from core.errors import BadInputError, StepsightError
from services.cli.client import Client, connect
from services.cli.options import JsonOption, LibraryOption, TaskOption
from services.cli.output import print_json, print_table, say

commands = typer.Typer()
PAGE = 1000
NameArgument = Annotated[
    str | None, typer.Argument(help="Only those with each of these words within the name or title.")
]


@commands.command()
def videos(
    name: NameArgument = None,
    task: TaskOption = None,
    library: LibraryOption = None,
    as_json: JsonOption = False,
) -> None:
    """List the videos."""
    headers = ["id", "video", "task", "length"]
    _list(
        library,
        as_json,
        "videos",
        {"name": name, "task": task},
        headers,
        lambda v: [v["id"], v["name"], v["task"], clock(v["duration"])],
    )


@commands.command()
def documents(
    name: NameArgument = None,
    task: TaskOption = None,
    library: LibraryOption = None,
    as_json: JsonOption = False,
) -> None:
    """List the documents."""
    headers = ["id", "document", "task", "steps"]
    _list(
        library,
        as_json,
        "documents",
        {"name": name, "task": task},
        headers,
        lambda d: [d["id"], d["name"], d["task"], len(d["steps"])],
    )


@commands.command()
def tasks(library: LibraryOption = None, as_json: JsonOption = False) -> None:
    """List the tasks."""
    _list(library, as_json, "tasks", {}, ["id", "task"], lambda task: [task["id"], task["name"]])


@commands.command()
def graph(
    task: Annotated[str, typer.Argument(help="A task's name or id.")],
    form: Annotated[
        Literal["mermaid", "graphml"] | None,
        typer.Option("--format", case_sensitive=False, help="Print it for another tool."),
    ] = None,
    library: LibraryOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show a task's steps, what follows each, and what must come first."""
    if form and as_json:
        raise BadInputError("Give either --format or --json.")
    with connect(library) as client:
        path = f"/v1/tasks/{client.id_of('task', task)}/graph"
        if form:
            # As bytes: the file is UTF-8 whatever the terminal's encoding.
            with client.stream("GET", f"{path}/{form}") as reply:
                return typer.echo(reply.read(), nl=False)
        found = client.get(path)
    if as_json:
        return print_json(found)
    say(f"{found['task']}: {len(found['steps'])} steps, from {found['videos']} videos")
    following, needs = defaultdict(list), defaultdict(list)
    for edge in found["next"]:
        seen = f"{edge['count']}x, {edge['probability']:.0%}" if edge["count"] else "in a document"
        following[edge["from_id"]].append(f"{edge['to']} ({seen})")
    for edge in found["requires"]:
        needs[edge["step_id"]].append(edge["needs"])
    for number, step in enumerate(found["steps"], 1):
        say(f"{number:>3}. {step['name']}{' (optional)' if step['optional'] else ''}")
        for label, edges in (("needs", needs), ("next", following)):
            if edges[step["id"]]:
                say(f"       {label}: {'; '.join(edges[step['id']])}")
    return None


@commands.command()
def remove(
    name: Annotated[str, typer.Argument(help="A video's or a document's name or id.")],
    library: LibraryOption = None,
    as_json: JsonOption = False,
) -> None:
    """Remove a video or a document from the library. Your own file stays where it is."""
    with connect(library) as client:
        found = {kind: found_id for kind in ("video", "document") if (found_id := _find(client, kind, name))}
        if not found:
            raise StepsightError(f"There is no video or document {name!r}.")
        if len(found) > 1:
            listed = "; ".join(f"{found_id} (the {kind})" for kind, found_id in found.items())
            raise StepsightError(f"A video and a document are called {name!r}. Give one's id: {listed}.")
        kind, found_id = found.popitem()
        removed = client.call("DELETE", f"/v1/{kind}s/{found_id}")
    if as_json:
        print_json(removed)
    else:
        say(f"Removed the {kind} {removed['name']}.")


def _find(client: Client, kind: str, name: str) -> str | None:
    return client.id_of(kind, name) if client.has(f"/v1/ids/{kind}", name=name) else None


def _list(
    library: Path | None,
    as_json: bool,
    kind: str,
    filters: Mapping[str, str | None],
    headers: Sequence[str],
    row: Callable[[Any], Sequence[object]],
) -> None:
    with connect(library) as client:
        listing = client.get(f"/v1/{kind}", limit=PAGE, **filters)
        for offset in range(PAGE, listing["total"], PAGE):
            listing[kind] += client.get(f"/v1/{kind}", limit=PAGE, offset=offset, **filters)[kind]
    if as_json:
        print_json(listing)
    elif listing[kind]:
        print_table(headers, map(row, listing[kind]))
    elif any(filters.values()):
        say(f"No {kind} match.")
    else:
        say(f"No {kind} yet. Add some with `stepsight ingest FOLDER`.")
