"""Libraries of other versions."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.paintshop import answers, api_of, problems

# Written by version 0.1.0 with the colour encoder. It stands for users' libraries: never edit it or make it again.
FORMAT_1 = Path(__file__).with_name("format-1")
SHELVES = ("videos", "documents", "corrections", "inferences", "reports", "jobs", "queue")


@pytest.fixture
def first(open_app, tmp_path):
    return open_app(library=shutil.copytree(FORMAT_1, tmp_path / "first"))


def holds(record, stored):
    """A later version may add fields."""
    if isinstance(stored, dict):
        return all(key in record and holds(record[key], value) for key, value in stored.items())
    if isinstance(stored, list):
        return len(record) == len(stored) and all(map(holds, record, stored, strict=True))
    return record == stored


def test_every_record_of_a_format_1_library_is_read_whole(first):
    for name in SHELVES:
        shelf, paths = getattr(first.stores.library, name), sorted((FORMAT_1 / name).iterdir())
        assert shelf.ids() == [path.stem for path in paths] != []
        for path in paths:
            assert holds(shelf.get(path.stem).model_dump(mode="json"), json.loads(path.read_text())), path


def test_a_format_1_library_answers_keeps_its_corrections_and_finishes_its_job(first):
    api = api_of(first)
    videos, found, graph = answers(api)
    assert (videos, found[0] in [("wall", 2), ("gate", 4)]) == (["door", "fence", "gate", "wall"], True)
    assert {step["name"] for step in graph["steps"]} == {"prime red", "coat blue", "wash the brush"}
    assert ("wash the brush", "coat blue") in [(rule["step"], rule["needs"]) for rule in graph["requires"]]
    clips = first.stores.graph.clips_of_videos(first.stores.library.videos.ids())
    sources = {"door": "correction", "fence": "annotation", "gate": "aligner", "wall": "annotation"}
    assert {clip.video: clip.source for clip in clips} == sources
    assert api.get("/v1/videos/gate/frame").status_code == 200
    assert [run["frames"] for run in api.get("/v1/runs").json()["runs"]] == [8]
    assert first.models.encoder.images_encoded == 0

    [job] = first.jobs.open()
    first.jobs.resume()
    assert [(o.file, o.status) for o in first.jobs.get(job.id, 120).files] == [("shed.mp4", "added")]
    # The one file that the library only referred to is not kept with it.
    assert ["wall.mp4, is missing" in problem for problem in problems(first, deep=True)] == [True]


@pytest.mark.parametrize("command", [["tasks"], ["serve", "--port", "0"], ["doctor"]], ids=lambda c: c[0])
def test_a_newer_format_is_refused_and_not_a_byte_is_written(tmp_path, command):
    (tmp_path / "library.json").write_text(
        '{"format": 2, "id": "a1", "sentence_encoder": "new", "more": true}'
    )
    before = tmp_path.stat().st_mtime_ns, (tmp_path / "library.json").stat().st_mtime_ns
    main = [sys.executable, "-c", "from services.cli.main import main; main()"]
    done = subprocess.run(
        [*main, *command, "--library", tmp_path], capture_output=True, text=True, timeout=120
    )
    assert (done.returncode, "has format 2" in done.stdout + done.stderr) == (1, True)
    assert [path.name for path in tmp_path.iterdir()] == ["library.json"]
    assert (tmp_path.stat().st_mtime_ns, (tmp_path / "library.json").stat().st_mtime_ns) == before
