"""Reaches a library through the server that holds it or, with none running, through one of its own."""

import json
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from core.errors import BadInputError, StepsightError, UnavailableError
from core.places import default_library

if TYPE_CHECKING:
    import httpx2
    from filelock import FileLock

    from core.settings import Settings
    from services.holding import Address

START_SECONDS = 60


class Client:
    """A problem document becomes a StepsightError. Parameters and fields that are None are left out."""

    def __init__(self, address: "Address") -> None:
        import httpx2

        self.url = address.url
        self.headers = {"Authorization": f"Bearer {address.token}"}
        # Plain HTTP on this machine: no proxy, and no certificates to load.
        self.http = httpx2.Client(
            base_url=self.url, headers=self.headers, timeout=None, trust_env=False, verify=False
        )

    def get(self, path: str, **parameters: Any) -> Any:
        return self.call("GET", path, params=_given(parameters))

    def post(self, path: str, **fields: Any) -> Any:
        # Escaped to ASCII, which also carries a file name that is not UTF-8.
        body = json.dumps(_given(fields))
        return self.call("POST", path, content=body, headers={"Content-Type": "application/json"})

    def call(self, method: str, path: str, **options: Any) -> Any:
        with self.stream(method, path, **options) as response:
            response.read()
            return response.json()

    def has(self, path: str, **parameters: Any) -> bool:
        return self.http.get(path, params=parameters).status_code != 404

    def id_of(self, kind: str, name: str) -> str:
        """The id of a video, document or task, to put in a path."""
        return str(self.get(f"/v1/ids/{kind}", name=name)["id"])

    @contextmanager
    def stream(self, method: str, path: str, **options: Any) -> Iterator["httpx2.Response"]:
        import httpx2

        try:
            with self.http.stream(method, path, **options) as response:
                if response.is_error:
                    response.read()
                    raise StepsightError(response.json()["detail"])
                yield response
        except httpx2.TransportError as error:
            raise UnavailableError(
                f"The server that holds the library, at {self.url}, does not answer."
            ) from error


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
        client = Client(address)
        stack.callback(client.http.close)
        yield client


def library_folder(library: Path | None) -> Path:
    return (library or default_library()).expanduser().absolute()


def take(folder: Path) -> "FileLock | None":
    from services.holding import take_library

    if not (folder / "library.json").exists():
        from store.library import check_folder

        check_folder(folder)
    return take_library(folder)


def load_settings(folder: Path, **options: Any) -> "Settings":
    """Options that were given outrank the environment."""
    from pydantic import ValidationError

    from core.settings import Settings

    try:
        return Settings(library=folder, **_given(options))
    except ValidationError as error:
        fault = error.errors()[0]
        name, cause = str(fault["loc"][0]).upper(), fault["msg"].removeprefix("Value error, ")
        raise BadInputError(f"STEPSIGHT_{name}: {cause}.") from error


def _given(values: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}
