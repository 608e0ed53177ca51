"""`stepsight serve` as a process of its own, with the colour encoder."""

import os
import subprocess
import sys
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from services.holding import read_address
from tests.paintshop import eventually

MAIN = "from services.cli.start import start; start()"
COLOURED = f"import services.application as a, tests.footage as f; a.Models = f.ColourModels; {MAIN}"


@dataclass
class Served:
    url: str
    process: subprocess.Popen
    log: Path


@contextmanager
def served(library, *arguments, **settings):
    environment = os.environ | {f"STEPSIGHT_{name.upper()}": str(value) for name, value in settings.items()}
    command = [sys.executable, "-c", COLOURED, "serve", "--port", "0", "--library", library, *arguments]
    log, root = library.with_suffix(".log"), Path(__file__).parents[1]
    with (
        log.open("w") as output,
        subprocess.Popen(command, env=environment, stderr=output, cwd=root) as process,
    ):
        try:
            eventually(lambda: read_address(library) or process.poll() is not None)
            assert process.poll() is None, log.read_text()
            yield Served(read_address(library).url, process, log)
        finally:
            process.terminate()
            try:
                process.wait(60)
            finally:
                process.kill()
