"""The align command."""

from os.path import isfile
from pathlib import Path
from typing import Annotated, Any

import typer

from core.clock import clock
from core.errors import BadInputError
from services.cli.client import Client, connect
from services.cli.options import JsonOption, LibraryOption
from services.cli.output import print_json, print_table, say

commands = typer.Typer()


@commands.command()
def align(
    video: Annotated[str, typer.Argument(help="A video in the library: its name, id or file.")],
    document: Annotated[
        str | None,
        typer.Argument(
            help="A document's name or id, or any document file. By default, the best fitting one."
        ),
    ] = None,
    library: LibraryOption = None,
    as_json: JsonOption = False,
) -> None:
    """Find when a video shows each step of a document."""
    with connect(library) as client:
        fields: dict[str, Any] = {"video": _ingested(client, "videos", video) or video, "document": document}
        if document and isfile(document):  # noqa: PTH113 - Path.is_file raises on a name too long for a file
            known = _ingested(client, "documents", document)
            fields |= (
                {"document": known} if known else {"document": None, "steps": _read_steps(Path(document))}
            )
        found = client.post("/v1/align", **fields)
    if as_json:
        print_json(found)
        return
    say(f"{found['video']} and {found['document'] or document}")
    rows = (
        [number, "not shown", None, None, step["text"]]
        if step["peak"] is None
        else [
            number,
            f"{clock(step['start'])}-{clock(step['end'])}",
            clock(step["peak"]),
            f"{step['confidence']:.2f}",
            step["text"],
        ]
        for number, step in enumerate(found["steps"], 1)
    )
    print_table(["", "when", "peak", "confidence", "step"], rows)


def _ingested(client: Client, kind: str, reference: str) -> str | None:
    """The id of the file at `reference`, if there is one and the library has it."""
    if not isfile(reference):  # noqa: PTH113
        return None
    from store.files import content_id

    found = content_id(Path(reference))
    return found if client.has(f"/v1/{kind}/{found}") else None


def _read_steps(path: Path) -> list[str]:
    from ingest.readers.documents import read_document
    from model.materials import wording

    try:
        return [wording(instruction) for instruction in read_document(path).instructions]
    except BadInputError as error:
        raise BadInputError(f"{path.name}: {error}") from error
