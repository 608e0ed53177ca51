"""Two real servers on one folder, one Neo4j and one stand-in for Qdrant."""

import asyncio
import json
import os
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import httpx2
import pytest
from websockets.sync.client import connect

from core.errors import BadInputError, UnavailableError
from core.settings import Settings
from services.api.access import Access
from services.replicas.directory import WRITER, listings
from services.replicas.relay import Relay
from services.replicas.serving import serve_replica
from tests.colour_tasks import picture, send, write_takes
from tests.footage import write_video
from tests.paintshop import ended, eventually, upload, video_names
from tests.served import COLOURED, served

KEYS = {"api_key": "w" * 20, "read_key": "r" * 20}


def client_of(url, key=KEYS["api_key"]):
    return httpx2.Client(base_url=url, headers={"Authorization": f"Bearer {key}"}, timeout=120)


@pytest.fixture
def pair(tmp_path, neo4j_server, qdrant_front):
    """The writer's process, and a client of each server."""
    library, settings = tmp_path / "library", neo4j_server | KEYS | {"qdrant_url": qdrant_front.url}
    environment = os.environ | {f"STEPSIGHT_{name.upper()}": str(value) for name, value in settings.items()}
    shelf = listings(Settings(library=library))
    with ExitStack() as stack:
        writer = stack.enter_context(served(library, write_takes(tmp_path / "videos"), **settings))
        command = [sys.executable, "-c", COLOURED, "serve", "--replica", "--port", "0", "--library", library]
        log = stack.enter_context((tmp_path / "replica.log").open("w"))
        root = Path(__file__).parents[2]
        replica = stack.enter_context(subprocess.Popen(command, env=environment, stderr=log, cwd=root))
        stack.callback(replica.terminate)
        [name] = eventually(lambda: set(shelf.ids()) - {WRITER} or replica.poll())
        one, two = (stack.enter_context(client_of(url)) for url in (writer.url, shelf.get(name).url))
        eventually(lambda: two.get("/v1/jobs").json()["jobs"][0]["state"] == "done")
        yield writer.process, one, two


def test_two_servers_share_writes_and_runs_and_one_reads_on_alone(pair, tmp_path):
    process, writer, replica = pair
    task = replica.get("/v1/tasks").json()["tasks"][0]["id"]
    graph = f"/v1/tasks/{task}/graph"
    step = replica.get(graph).json()["steps"][0]["id"]

    for number, (through, other) in enumerate([(replica, writer), (writer, replica)]):
        film = write_video(tmp_path / f"new{number}.mp4", [("white", 3 + number)])
        assert ended(through, upload(through, film, "chalk"))["files"][0]["status"] == "added"
        assert film.stem in video_names(other)
        assert film.stem in [r["video"] for r in other.get("/v1/search?q=white").json()["results"]]
        through.patch(f"/v1/tasks/{task}/steps/{step}", json={"name": f"step {number}"}).raise_for_status()
        assert other.get(graph).json()["steps"][0]["name"] == f"step {number}"
        assert (
            other.post("/v1/predict", json={"task": task, "history": []}).json()["plan"][0]
            == f"step {number}"
        )
        through.delete(f"/v1/videos/{film.stem}").raise_for_status()
        assert film.stem not in video_names(other)

        run = through.post("/v1/runs", json={"task": task}).json()["id"]
        assert send(other, run, ["red"])[-1]["task_id"] == task
        assert other.post("/v1/ask", json={"question": "What is next?", "run": run}).json()["answer"]
        with client_of(other.base_url, KEYS["read_key"]) as reader:
            assert reader.delete(f"/v1/runs/{run}").status_code == 403
            assert reader.post("/v1/reindex").status_code == 403
        url = f"ws{str(other.base_url).removeprefix('http')}/v1/runs/{run}/stream"
        with connect(url, additional_headers={"Authorization": other.headers["Authorization"]}) as socket:
            socket.send(picture("green"))
            assert json.loads(socket.recv(60))["task_id"] == task
        assert through.post(f"/v1/runs/{run}/finish").json()["frames"] > 1

    before = video_names(replica)
    process.kill()
    process.wait()
    assert replica.post("/v1/reindex").status_code == 503
    assert replica.get("/readyz").status_code == 200
    assert video_names(replica) == before


def test_a_replica_needs_both_servers(tmp_path):
    with pytest.raises(BadInputError, match="STEPSIGHT_QDRANT_URL"):
        serve_replica(Settings(library=tmp_path), "127.0.0.1", 0)


def test_a_request_line_that_is_a_whole_url_is_still_passed_to_the_writer_alone(monkeypatch):
    asked = []

    async def send(client, request, **_):
        asked.append(request.url.host)
        raise httpx2.ConnectError("No socket is opened.")

    monkeypatch.setattr(httpx2.AsyncClient, "send", send)
    target = {"method": "POST", "raw_path": b"http://elsewhere.invalid/v1/reindex", "query_string": b""}
    scope = {"type": "http", "headers": [], "state": {"right": "write"}} | target
    with pytest.raises(UnavailableError):
        asyncio.run(Relay(Settings(), Access()).request("http://writer.invalid", scope, None, None))
    assert asked == ["writer.invalid"]
