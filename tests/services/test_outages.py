"""Neo4j or Qdrant going away, coming back, or losing what it held, under a running Stepsight."""

import os
import socket
import subprocess
import threading
import time
from contextlib import closing, contextmanager
from pathlib import Path
from random import Random
from shutil import rmtree
from types import SimpleNamespace
from urllib.parse import urlsplit

import neo4j
import pytest

from store import lines
from tests.conftest import run_ingest
from tests.footage import COLOURS, write_video
from tests.paintshop import answers, api_of, ended, eventually, problems, upload, video_names, write_paintshop
from tests.relay import Relay

SEARCH, PREDICT = "/v1/search?q=blue", {"task": "paint", "history": ["prime"]}


@pytest.fixture(params=["Neo4j", "Qdrant"])
def served(request, open_app, tmp_path, monkeypatch):
    """A server's library, with one of its stores behind a relay."""
    monkeypatch.setattr("ingest.jobs.RETRY_SECONDS", 0.02)
    if request.param == "Neo4j":
        settings, field = request.getfixturevalue("neo4j_server"), "neo4j_uri"
    else:
        settings, field = {"qdrant_url": request.getfixturevalue("qdrant_front").url}, "qdrant_url"
    address = urlsplit(settings[field])
    with closing(Relay(address.hostname, address.port)) as relay:
        app = open_app(**settings | {field: f"{address.scheme}://127.0.0.1:{relay.port}"})
        app.jobs.resume()
        run_ingest(app, write_paintshop(tmp_path / "videos"))
        store = app.stores.graph.engine if request.param == "Neo4j" else app.stores.vectors
        yield SimpleNamespace(name=request.param, relay=relay, app=app, api=api_of(app), store=store)
        relay.restore()
        store.clear()


def assert_unavailable(response, words):
    assert (response.status_code, words in response.text) == (503, True), response.text


def is_ready(api):
    return api.get("/readyz").status_code == 200


@pytest.mark.parametrize("outage", ["refuse", "stall"])
def test_an_outage_is_named_spares_the_rest_and_ends_by_itself(served, outage, monkeypatch):
    api, before = served.api, answers(served.api)
    run = api.post("/v1/runs", json={"task": "paint"}).json()["id"]
    with monkeypatch.context() as patch:
        patch.setattr(lines, "QUIET_SECONDS", 0.05)
        patch.setattr(lines, "PROBE_SECONDS", 0.2)
        getattr(served.relay, outage)()
        for response in (api.get(SEARCH), api.get("/readyz"), api.delete("/v1/videos/door")):
            assert_unavailable(response, f"{served.name} can't be reached")
        assert problems(served.app) == [f"{served.name} can't be reached."]

        frame = {"features": [1, 0, 0, 0, 0, 0, 0]}
        spared = [api.post(f"/v1/runs/{run}/frames", json=frame), api.post(f"/v1/runs/{run}/finish")]
        spared += [api.get("/healthz"), api.get("/metrics"), api.get("/v1/jobs")]
        if served.name == "Qdrant":
            spared += [api.post("/v1/predict", json=PREDICT), api.get("/v1/videos"), api.get("/v1/tasks")]
        assert [response.status_code for response in spared] == [200] * len(spared)
    served.relay.restore()
    eventually(lambda: is_ready(api))
    assert answers(api) == before


def test_a_neo4j_that_is_slow_over_its_first_queries_is_waited_for(open_app, neo4j_server, monkeypatch):
    warm, run, ask = threading.Event(), neo4j.Session.run, lines.Line._ask
    monkeypatch.setattr(neo4j.Session, "run", lambda *given, **named: warm.wait(60) and run(*given, **named))
    monkeypatch.setattr(lines.Line, "_ask", lambda line: ask(line) or warm.set())
    assert open_app(**neo4j_server).stores.graph.revision() is None


def test_connections_that_died_in_the_pool_fail_no_request(served, long):
    before = answers(served.api)
    served.relay.drop()
    assert answers(served.api) == before
    if long and served.name == "Neo4j":
        served.relay.forget()
        time.sleep(1.5)
        assert answers(served.api) == before


def test_changes_cut_off_at_any_message_end_whole(served, tmp_path, long):
    api, relay, random = served.api, served.relay, Random(7)
    wanted, step, cuts = {"door", "wall"}, "coat", 0
    for turn in range(60 if long else 6):
        kind, name = ("add", "rename", "reindex", "add", "remove")[turn % 5], f"clip{turn}"
        relay.refuse_after(random.randrange(60))
        if kind in ("add", "reindex"):
            scenes = [(random.choice(list(COLOURS)), 1), ("white", 1 + turn / 5)]
            clip = write_video(tmp_path / f"{name}.mp4", scenes)
            accepted = upload(api, clip) if kind == "add" else api.post("/v1/reindex")
            eventually(lambda: relay.down.is_set() or not served.app.jobs.open())
            if relay.down.is_set():
                assert_unavailable(api.get(SEARCH), served.name)
                if (served.name, kind) == ("Qdrant", "add"):
                    api.post("/v1/predict", json=PREDICT).raise_for_status()
            cuts += relay.down.is_set()
            relay.restore()
            job = ended(api, accepted)
            assert job["state"] == "done", job
            wanted |= {name} if kind == "add" else set()
        else:
            doomed = f"clip{turn - 1}"
            if kind == "remove":
                response = api.delete(f"/v1/videos/{doomed}")
            else:
                response = api.patch(f"/v1/tasks/paint/steps/{step}", json={"name": name})
            if not response.is_success:
                assert_unavailable(response, served.name)
            cuts += relay.down.is_set()
            relay.restore()
            eventually(lambda: is_ready(api))
            served.app.indexer.catch_up()
            # A change that got a 503 is made whole or not at all.
            if kind == "remove" and (response.is_success or doomed not in video_names(api)):
                wanted.remove(doomed)
            elif kind == "rename" and (response.is_success or name in str(answers(api)[2])):
                step = name
        assert (set(video_names(api)), problems(served.app)) == (wanted, []), (turn, kind)
        assert [s["name"] for s in answers(api)[2]["steps"]][:2] == ["prime", step]
    assert cuts >= 3


@pytest.mark.parametrize("first", ["query", "upload", "readyz"])
def test_a_wiped_server_gives_no_empty_answer_and_is_filled_again(served, tmp_path, first):
    api, before = served.api, answers(served.api)
    served.store.drop_index(served.store._claim.id)
    if first == "query":
        assert_unavailable(api.get(SEARCH), f"{served.name} does not hold")
    elif first == "upload":
        assert ended(api, upload(api, write_video(tmp_path / "a.mp4", [("white", 2)])))["state"] == "done"
        api.delete("/v1/videos/a").raise_for_status()
    else:
        eventually(lambda: is_ready(api))
    assert (answers(api), problems(served.app)) == (before, [])


def test_a_lost_collection_or_a_server_error_is_no_empty_answer(open_app, tmp_path, qdrant_front):
    app = open_app(qdrant_url=qdrant_front.url)
    run_ingest(app, write_paintshop(tmp_path / "videos"))
    api = api_of(app)
    before = answers(api)
    for status, words in ((401, "STEPSIGHT_QDRANT_KEY"), (500, "Qdrant answered 500"), (502, "be reached")):
        qdrant_front.status = status
        assert_unavailable(api.get(SEARCH), words)
    qdrant_front.status = 200
    qdrant_front.client.delete_collection(app.stores.vectors._name("frames"))
    assert_unavailable(api.get(SEARCH), "Qdrant does not hold")
    assert answers(api) == before


def test_a_server_that_is_down_from_the_start_is_waited_for(open_app, tmp_path, neo4j_server, qdrant_front):
    graph = urlsplit(neo4j_server["neo4j_uri"])
    with closing(Relay(graph.hostname, graph.port)) as relay:
        relay.refuse()
        qdrant_front.status = 503
        uri = f"bolt://127.0.0.1:{relay.port}"
        app = open_app(**neo4j_server | {"neo4j_uri": uri, "qdrant_url": qdrant_front.url})
        app.jobs.resume()
        api = api_of(app)
        accepted = upload(api, write_video(tmp_path / "a.mp4", [("blue", 2)]))
        for name in ("Neo4j", "Qdrant"):
            assert_unavailable(api.get("/readyz"), name)
        eventually(lambda: "Waiting: Neo4j" in (app.jobs.open()[0].activity or ""))
        relay.restore()
        qdrant_front.status = 200
        assert (ended(api, accepted)["state"], is_ready(api), video_names(api)) == ("done", True, ["a"])
        app.stores.graph.clear()


def test_a_server_is_not_ready_while_it_rebuilds(app, api, ingest, tmp_path):
    ingest(write_paintshop(tmp_path / "videos"))
    seen = []
    app.indexer.rebuild(lambda share: seen.append(api.get("/readyz")))
    assert_unavailable(seen[0], "being rebuilt")
    assert api.get("/readyz").json() == {"status": "ready", "warnings": []}


@contextmanager
def own_neo4j(data, port):
    command = [Path(__file__).parents[2] / "scripts" / "neo4j", "--data", data, "--port", str(port)]
    environment = os.environ | {"STEPSIGHT_NEO4J_PASSWORD": "restarted"}
    with subprocess.Popen(
        [*command, "--browser-port", "off"], env=environment, stdout=subprocess.DEVNULL
    ) as server:
        try:
            yield server
        finally:
            server.kill()


def test_neo4j_really_stopped_killed_and_emptied(open_app, tmp_path, long):
    if not long:
        pytest.skip("Starts Neo4j three times; give --long")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    data = tmp_path / "neo4j"
    app = open_app(neo4j_uri=f"bolt://127.0.0.1:{port}", neo4j_password="restarted")
    app.jobs.resume()
    api, statuses = api_of(app), set()

    def is_back():
        """On its way up or down, the server may be unavailable, but never seems to hold nothing."""
        response = api.get("/v1/videos")
        statuses.add(response.status_code)
        assert not response.is_success or response.json()["total"] >= 2
        time.sleep(0.2)
        return response.is_success

    with own_neo4j(data, port) as server:
        eventually(lambda: time.sleep(0.5) or is_ready(api), 600)
        run_ingest(app, write_paintshop(tmp_path / "videos"))
        server.terminate()
        eventually(lambda: not is_back() and server.poll() is not None)
    accepted = upload(api, write_video(tmp_path / "a.mp4", [("white", 2)]))
    with own_neo4j(data, port):
        eventually(is_back, 600)
        assert (ended(api, accepted)["state"], problems(app)) == ("done", [])
        before = answers(api)
        accepted = api.post("/v1/reindex")
        eventually(lambda: app.indexer.rebuilding is not None or not app.jobs.open())
    rmtree(data)
    with own_neo4j(data, port):
        eventually(is_back, 600)
        assert (ended(api, accepted)["state"], answers(api), problems(app)) == ("done", before, [])
        assert len(app.stores.graph.engine.read("SHOW CONSTRAINTS", {})) == 7
    assert statuses == {200, 503}
