"""Asking with the command while a server runs, against the same call by curl."""

import json
import os
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from benchmarks.libraries import ingest
from benchmarks.speed.row import Bench, Comparison, median_ms
from benchmarks.speed.servers import library_copy, serving

EXAMPLES = Path(__file__).parents[2] / "examples"
QUESTIONS = [
    "What comes after compressing the folder?",
    "What comes before I write the log entry?",
    "What are the steps to make a sales chart?",
]
STEPSIGHT = [sys.executable, "-c", "from services.cli.start import start; start()"]
ROUNDS = 7
MODEL_PACKAGES = {"model", "onnxruntime", "torch", "transformers"}


def measure(bench: Bench) -> Iterator[Comparison]:
    library = library_copy(bench, "example-steps", lambda app: ingest(app, EXAMPLES / "steps.csv"))
    # An installed command has its bytecode.
    environment = os.environ | {
        "PYTHONDONTWRITEBYTECODE": "",
        "PYTHONPYCACHEPREFIX": str(bench.scratch / "pyc"),
    }

    def run(*command: str, **variables: str) -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            command, env=environment | variables, capture_output=True, text=True, check=True
        )

    def by_command(question: str, **variables: str) -> subprocess.CompletedProcess[str]:
        return run(*STEPSIGHT, "ask", question, "--json", "--library", str(library), **variables)

    with serving(library) as client:
        url = str(client.base_url.join("/v1/ask"))

        def by_curl(question: str) -> subprocess.CompletedProcess[str]:
            return run("curl", "-sSf", "--noproxy", "*", "--json", json.dumps({"question": question}), url)

        for question in QUESTIONS:
            if json.loads(by_curl(question).stdout) != json.loads(by_command(question).stdout):
                raise SystemExit(f"The command and curl disagree on {question!r}.")
        command, curl, python = median_ms(
            QUESTIONS * ROUNDS, by_command, by_curl, lambda _: run(sys.executable, "-c", "pass")
        )
        imports = by_command(QUESTIONS[0], PYTHONPROFILEIMPORTTIME="1").stderr.splitlines()
    heavy = MODEL_PACKAGES & {line.rpartition("|")[2].strip() for line in imports}
    yield Comparison("Asking from the CLI while a server runs", command, "ms", "the same call by curl", curl)
    yield Comparison("Of that, starting Python", python, "ms")
    yield Comparison("Model packages that the command imports", len(heavy), "", target="none")
