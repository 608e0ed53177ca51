"""The commands that look after a library."""

from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

import typer

from core.errors import StepsightError, UnavailableError
from services.cli.client import connect, library_folder, load_settings
from services.cli.options import JsonOption, LibraryOption
from services.cli.output import print_json, say

commands = typer.Typer()


@commands.command()
def doctor(
    deep: Annotated[
        bool, typer.Option("--deep", help="Also read every video file, to see that it is unchanged.")
    ] = False,
    library: LibraryOption = None,
    as_json: JsonOption = False,
) -> None:
    """Check the library, its indexes, the models and the disk. Exits with 1 if there is a fault."""
    try:
        with connect(library) as client:
            found = client.call("POST", "/v1/doctor", params={"deep": deep})
    except StepsightError as error:
        found = _from_outside(library_folder(library), error)
    except OSError as error:
        cause = f"{error.filename}: {error.strerror}. Check its owner, its permissions and the disk."
        found = _from_outside(library_folder(library), UnavailableError(cause))
    if as_json:
        print_json(found)
    else:
        _show(found)
    raise typer.Exit(0 if found["healthy"] else 1)


@commands.command()
def drop_index(
    index: Annotated[str, typer.Argument(help="Its id, as `stepsight doctor` gives it.")],
    library: LibraryOption = None,
    as_json: JsonOption = False,
) -> None:
    """Delete an index that a copy of the library, or a restore, left on Neo4j or Qdrant."""
    with connect(library) as client:
        dropped = client.call("DELETE", f"/v1/indexes/{index}")
    if as_json:
        print_json(dropped)
    else:
        say(f"Dropped the index {dropped['id']}.")


def _from_outside(folder: Path, cause: StepsightError) -> Any:
    from services.doctor.diagnosing import diagnose_unopened

    settings = None
    with suppress(StepsightError):
        settings = load_settings(folder)
    return diagnose_unopened(folder, settings, cause).model_dump(mode="json")


def _show(found: Any) -> None:
    for check in found["checks"]:
        say(f"{check['state']:<8} {check['part']}: {check['summary']}")
        for finding in check["findings"]:
            say(f"{'':<8} - {finding['problem']}\n{'':<8}   {finding['remedy']}")
        if check["more_findings"]:
            say(f"{'':<8} - and {check['more_findings']:,} more")
    say("No faults found." if found["healthy"] else "Mend the faults, then run `stepsight doctor` again.")
