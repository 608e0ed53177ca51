"""Installs Stepsight in a fresh environment and runs the main job there: ingest, search, ask.

python .ci/check_install.py dist/stepsight-0.1.0-py3-none-any.whl
python .ci/check_install.py "git+file://$PWD"
"""

import csv
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

EXAMPLES = Path(__file__).parents[1] / "examples"
TASK, VIDEO = "claim a travel expense", "expense-london"
STEP = "Convert the amount to euros"


def copy_one_video(folder: Path) -> tuple[float, float]:
    """Returns when the video shows STEP."""
    (folder / TASK).mkdir(parents=True)
    for path in (EXAMPLES / TASK).iterdir():
        if path.name.startswith(VIDEO) or path.suffix == ".html":
            shutil.copy(path, folder / TASK)
    header, *rows = (EXAMPLES / "steps.csv").read_text().splitlines()
    table = [header, *(row for row in rows if row.startswith(VIDEO))]
    (folder / "steps.csv").write_text("\n".join(table))
    row = next(row for row in csv.DictReader(table) if row["step"] == STEP)
    return float(row["start"]), float(row["end"])


def check(source: str, folder: Path) -> None:
    venv = folder / "venv"
    subprocess.run(["uv", "venv", "--quiet", "--python", sys.executable, venv], check=True)
    subprocess.run(["uv", "pip", "install", "--quiet", "--python", venv, source], check=True)
    inherited = {k: v for k, v in os.environ.items() if not k.startswith(("STEPSIGHT_", "PYTHONPATH"))}

    def stepsight(*arguments: str) -> Any:
        print("stepsight", *arguments, flush=True)
        command = [str(venv / "bin/stepsight"), *arguments, "--library", "library", "--json"]
        return json.loads(subprocess.check_output(command, cwd=folder, env=inherited))

    start, end = copy_one_video(folder / "videos")

    def shows_step(stretch: dict[str, Any]) -> bool:
        return bool(start <= (stretch["start"] + stretch["end"]) / 2 <= end)

    job = stepsight("ingest", "videos")
    assert job["state"] == "done", job
    assert "failed" not in {file["status"] for file in job["files"]}, job

    best = stepsight("search", "a calculator")["results"][0]
    assert best["video"] == VIDEO, best
    assert shows_step(best["moments"][0]), best

    answer = stepsight("ask", "What comes after looking up the exchange rate?")
    assert STEP.casefold() in answer["answer"].casefold(), answer
    assert any(cited.get("video") == VIDEO and shows_step(cited) for cited in answer["citations"]), answer
    print(answer["answer"])


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        check(sys.argv[1], Path(scratch))
