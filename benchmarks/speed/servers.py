"""A real `stepsight serve`, and the libraries that it is timed on."""

import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import httpx2

from benchmarks.speed.row import Bench
from core.settings import Settings
from services.application import Application
from services.holding import read_address

STEPSIGHT = [sys.executable, "-c", "from services.cli.start import start; start()"]
WAIT_SECONDS = 900


def library_copy(bench: Bench, name: str, fill: Callable[[Application], object]) -> Path:
    """A copy to use up of the library that `fill` makes once."""

    def make(folder: Path) -> None:
        with closing(Application(Settings(library=folder))) as app:
            fill(app)
            app.stores.vectors.settle()

    return Path(shutil.copytree(bench.cached(name, make), bench.scratch / name))


@contextmanager
def serving(library: Path) -> Iterator[httpx2.Client]:
    """A client of the server, once that is ready."""
    log = library.with_suffix(".log")
    command = [*STEPSIGHT, "serve", "--port", "0", "--library", str(library)]
    with log.open("w") as output, subprocess.Popen(command, stdout=output, stderr=output) as server:
        try:
            while not (address := read_address(library)):
                if server.poll() is not None:
                    raise SystemExit(log.read_text())
                time.sleep(0.02)
            hooks = {"response": [_check]}
            with httpx2.Client(base_url=address.url, timeout=WAIT_SECONDS, event_hooks=hooks) as client:
                _wait_until_ready(client)
                yield client
        finally:
            server.terminate()


def _wait_until_ready(client: httpx2.Client) -> None:
    deadline = time.monotonic() + WAIT_SECONDS
    while time.monotonic() < deadline:
        with suppress(httpx2.TransportError, RuntimeError):
            client.get("/readyz")
            return
        time.sleep(0.05)
    client.get("/readyz")


def _check(response: httpx2.Response) -> None:
    """An error is never timed as if it were an answer."""
    if response.is_error:
        raise RuntimeError(f"{response.request.url.path}: {response.read().decode()}")
