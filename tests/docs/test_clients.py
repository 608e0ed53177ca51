"""Runs the examples of docs/clients.md against a real server, and expects the output that the page shows.

The task is the one in examples/, with a plain colour for each step in place of its footage.
"""

import csv
import os
import shutil
import subprocess
from itertools import groupby, pairwise
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from tests.footage import write_video
from tests.paintshop import eventually
from tests.served import served

ROOT = Path(__file__).parents[2]
TASK, KEY, READ_KEY = "back up a project", "the-key-that-writes", "the-key-that-reads"
BLOCKS = [
    (token.info, token.content)
    for token in MarkdownIt().parse((ROOT / "docs" / "clients.md").read_text(encoding="utf-8"))
    if token.type == "fence"
]
EXAMPLES = [(kind, code, shown) for (kind, code), (after, shown) in pairwise(BLOCKS) if after == "text"]
PREAMBLE = next(code for kind, code in BLOCKS if kind == "python")


def write_stand_ins(folder):
    shutil.copytree(ROOT / "examples" / TASK, folder / TASK, ignore=shutil.ignore_patterns("*.mp4"))
    header, *lines = (ROOT / "examples" / "steps.csv").read_text(encoding="utf-8").splitlines()
    lines = [header, *(line for line in lines if f",{TASK}," in line)]
    (folder / "steps.csv").write_text("\n".join(lines))
    rows = list(csv.DictReader(lines))
    steps = dict.fromkeys(row["step"] for row in rows)
    colours = dict(zip(steps, ["black", "red", "green", "blue", "yellow", "white"], strict=True))
    for video, own in groupby(rows, key=lambda row: row["video"]):
        spans = [(colours[row["step"]], float(row["end"])) for row in own]
        scenes = [(colour, end - start) for (_, start), (colour, end) in pairwise([(None, 0), *spans])]
        write_video(folder / TASK / f"{video}.mp4", scenes)


@pytest.fixture(scope="module")
def place(tmp_path_factory):
    """The folder to run in, and the server's URL."""
    folder = tmp_path_factory.mktemp("clients")
    write_stand_ins(folder / "examples")
    with served(folder / "library", folder / "examples", api_key=KEY, read_key=READ_KEY) as server:
        eventually(lambda: "Ingest done" in server.log.read_text())
        yield folder, server.url


def test_every_block_but_the_two_that_prepare_is_run():
    assert len(BLOCKS) == 2 + 2 * len(EXAMPLES)


@pytest.mark.parametrize(("kind", "code", "shown"), EXAMPLES, ids=range(len(EXAMPLES)))
def test_an_example_prints_what_the_page_shows(place, kind, code, shown, monkeypatch, capfd):
    monkeypatch.chdir(place[0])
    monkeypatch.setenv("STEPSIGHT", place[1])
    monkeypatch.setenv("KEY", KEY if " -F " in code else READ_KEY)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    if kind == "python":
        exec(PREAMBLE + code, {"__name__": __name__})
    elif shutil.which("curl") and shutil.which("jq"):
        subprocess.run(["bash", "-euo", "pipefail", "-c", code], check=True)
    else:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("curl or jq is not on the path")
    assert capfd.readouterr().out == shown
