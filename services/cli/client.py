"""Reaches a library through the server that holds it or, with none running, through one of its own."""

import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from core.errors import BadInputError, UnavailableError
from services.cli.calls import Client as Client
from services.cli.calls import given

if TYPE_CHECKING:
    from filelock import FileLock

    from core.settings import Settings

START_SECONDS = 60


@contextmanager
def connect(library: Path | None) -> Iterator[Client]:
    from services.holding import as_guest, read_address

    folder = library_folder(library)
    deadline = time.monotonic() + START_SECONDS
    with ExitStack() as stack:
        while (lock := take(folder)) is None:
            with ExitStack() as visit:
                visit.enter_context(as_guest(folder))
                if address := read_address(folder):
                    stack.push(visit.pop_all())
                    break
            if time.monotonic() > deadline:
                raise UnavailableError(f"Another process holds {folder} and does not answer.")
            time.sleep(0.05)
        else:
            from services.hosting import hosted

            stack.callback(lock.release)
            address = stack.enter_context(hosted(load_settings(folder)))
        yield Client(address.url, address.token)


def library_folder(library: Path | None) -> Path:
    if library is None:
        from core.places import default_library

        library = default_library()
    return library.expanduser().absolute()


def take(folder: Path) -> FileLock | None:
    from services.holding import ADDRESS, take_library

    # The check is slow to import, and a server that holds the library has made it.
    if not (folder / ADDRESS).exists():
        from store.library import check_folder

        check_folder(folder)
    return take_library(folder)


def load_settings(folder: Path, **options: Any) -> Settings:
    """Options that were given outrank the environment."""
    from pydantic import ValidationError

    from core.settings import Settings

    try:
        return Settings(library=folder, **given(options))
    except ValidationError as error:
        fault = error.errors()[0]
        name, cause = str(fault["loc"][0]).upper(), fault["msg"].removeprefix("Value error, ")
        raise BadInputError(f"STEPSIGHT_{name}: {cause}.") from error
