"""The command as users run it, each call a process of its own."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import httpx2
import pytest

from services.cli.start import plain_question

COMMAND = [sys.executable, "-X", "importtime", "-c", "from services.cli.start import start; start()"]
STEPS = "video,task,step,start,end\na,[b]tea/chai,boil,0,2\na,[b]tea/chai,steep,2,5\n"


@pytest.fixture
def environment(tmp_path):
    (tmp_path / "steps.csv").write_text(STEPS)
    return os.environ | {"STEPSIGHT_LIBRARY": str(tmp_path / "library")}


@pytest.fixture
def stepsight(environment):
    def run(*arguments, status=0):
        done = subprocess.run(
            [*COMMAND, *map(str, arguments)], env=environment, capture_output=True, text=True
        )
        assert done.returncode == status, done.stderr[-2000:]
        lines = done.stderr.splitlines()
        done.imported = {line.rpartition("|")[2].strip() for line in lines if line.startswith("import time:")}
        done.stderr = "\n".join(line for line in lines if not line.startswith("import time:"))
        return done

    return run


def test_help_and_graph_commands_import_no_torch(stepsight, tmp_path):
    calls = [["--help"], ["ingest", tmp_path / "steps.csv"], ["tasks"], ["graph", "[B]TEA/chai"]]
    results = [stepsight(*call) for call in calls]
    assert [bool({"torch", "transformers"} & done.imported) for done in results] == [False] * 4
    assert "typer" in results[0].imported
    assert "[b]tea/chai" in results[2].stdout
    assert "next: steep (1x, 100%)" in results[3].stdout


def test_a_bad_file_is_named_and_fails_the_command(stepsight, tmp_path):
    (tmp_path / "empty.mp4").touch()
    done = stepsight("ingest", tmp_path / "empty.mp4", tmp_path / "steps.csv", status=1)
    assert done.stderr == f"failed: {tmp_path}/empty.mp4: The file is empty."
    assert "Files: 1 added, 1 failed." in done.stdout


def test_odd_bytes_in_a_name_and_a_heap_of_photos_do_no_harm(stepsight, tmp_path):
    folder = tmp_path / os.fsdecode(b"th\xe9")
    folder.mkdir()
    (tmp_path / "steps.csv").rename(folder / "steps.csv")
    for number in range(20):
        (folder / f"{number}.jpg").touch()
    lines = stepsight("ingest", folder).stdout.splitlines()
    assert (len(lines), lines[-1]) == (8, "Files: 1 added, 20 skipped.")


@pytest.mark.parametrize(
    ("name", "value", "cause"),
    [
        ("STEPSIGHT_NEO4J_URI", "http://", "must look like bolt://"),
        ("STEPSIGHT_QDRANT_URL", "http://localhost:port", "must look like http://"),
        ("STEPSIGHT_LIBRARY", "{}/steps.csv/library", "Not a directory"),
    ],
)
def test_a_wrong_setting_gets_one_line(stepsight, environment, tmp_path, name, value, cause):
    environment[name] = value.format(tmp_path)
    [line] = stepsight("tasks", status=1).stderr.splitlines()
    assert cause in line


def test_serving_beyond_loopback_needs_a_key(stepsight):
    assert "Set STEPSIGHT_API_KEY" in stepsight("serve", "--host", "0.0.0.0", status=1).stderr


def test_while_a_server_holds_the_library_commands_go_through_it(stepsight, environment, tmp_path):
    command = [sys.executable, *COMMAND[3:], "serve", "--port", "0"]
    with subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, text=True) as server:
        try:
            url = server.stderr.readline().split()[-1]
            ingested = stepsight("ingest", tmp_path / "steps.csv")
            assert not {"fastapi", "ladybug", "numpy"} & ingested.imported
            asked = stepsight("ask", "What comes after boil?")
            assert '"steep"' in asked.stdout
            heavy = {"torch", "onnxruntime", "model", "store", "numpy", "pydantic", "httpx2", "typer"}
            assert heavy & asked.imported == set()
            assert stepsight("ask", "--", "What comes after boil?").stdout == asked.stdout
            assert '["steep"]' in stepsight("graph", "[b]tea/chai", "--format", "Mermaid").stdout
            listed = json.loads(stepsight("videos", "--json").stdout)
            assert listed == httpx2.get(f"{url}/v1/videos", trust_env=False).json()
            assert listed["videos"][0]["name"] == "a"
            assert stepsight("videos", "roof").stdout == "No videos match.\n"
            assert "Another stepsight process" in stepsight("serve", "--port", "0", status=1).stderr
        finally:
            server.send_signal(signal.SIGTERM)
    assert server.returncode == 0
    assert stepsight("remove", "a").stdout == "Removed the video a.\n"


@pytest.mark.parametrize(
    ("line", "read"),
    [
        ("ask what next", ("what next", None, False)),
        ("ask --json what --library here next", ("what next", Path("here"), True)),
        *((line, None) for line in ("", "ask", "search what", "ask what --library", "ask what --task tea")),
    ],
)
def test_only_a_plain_question_goes_past_the_full_parser(line, read):
    assert plain_question(line.split()) == read


def test_commands_started_together_share_the_library(stepsight, environment, tmp_path):
    stepsight("ingest", tmp_path / "steps.csv")
    command = [sys.executable, *COMMAND[3:], "videos", "--json"]
    running = [subprocess.Popen(command, env=environment, stdout=subprocess.PIPE) for _ in range(3)]
    assert [json.loads(process.communicate()[0])["total"] for process in running] == [1, 1, 1]
