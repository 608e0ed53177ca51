"""Several clients at once: no duplicate, no crash, and no video that is half there."""

import random
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from core.jobs import IngestRequest
from core.settings import Settings
from tests.faults.story import ACTS, finish_jobs, open_application, state_of, write_files
from tests.paintshop import api_of, ended, problems, upload, video_names

QUERIES = [
    ("GET", "/v1/videos", None),
    ("GET", "/v1/search?q=blue", None),
    ("GET", "/v1/search?q=white ground", None),
    ("GET", "/v1/tasks/paint/graph", None),
    ("GET", "/v1/videos/monday", None),
    ("GET", "/v1/videos/okapi/report", None),
    ("GET", "/v1/documents", None),
    ("GET", "/v1/jobs", None),
    ("POST", "/v1/predict", {"history": ["prime it red"]}),
    ("POST", "/v1/check", {"steps": ["coat it blue"], "task": "paint"}),
    ("POST", "/v1/summaries", {"video": "tuesday"}),
    ("POST", "/v1/align", {"video": "okapi", "document": "card"}),
    ("POST", "/v1/ask", {"question": "what comes after prime it red?"}),
    ("POST", "/v1/recognize", {"video": "zebra"}),
]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("files")
    write_files(folder)
    return folder


@pytest.fixture(params=["embedded", "neo4j"])
def app(request, tmp_path):
    server = request.getfixturevalue("neo4j_server") if request.param == "neo4j" else {}
    with closing(open_application(Settings(library=tmp_path / "library", **server))) as app:
        yield app
        app.stores.graph.clear()


def test_a_file_that_eight_clients_upload_at_once_is_kept_once(app, folder):
    api = api_of(app)
    with ThreadPoolExecutor(8) as clients:
        jobs = list(clients.map(lambda _: ended(api, upload(api, folder / "okapi.mp4")), range(8)))
    assert sorted(job["files"][0]["status"] for job in jobs) == ["added", *["unchanged"] * 7]
    assert video_names(api) == ["okapi"]
    assert [path.name for path in app.stores.library.uploads.rglob("*") if path.is_file()] == ["okapi.mp4"]
    assert problems(app, deep=True) == []


def test_a_video_removed_while_an_ingest_is_on_it_stays_removed(app, folder, monkeypatch):
    ACTS["ingest"](app, folder)
    finish_jobs(app)
    reached, go, encode = threading.Event(), threading.Event(), app.models.encoder.encode_images

    def held(images):
        reached.set()
        assert go.wait(60)
        return encode(images)

    monkeypatch.setattr(app.models.encoder, "encode_images", held)
    job = app.ingest(IngestRequest(paths=(str(folder / "okapi.mp4"), str(folder / "videos"))))
    assert reached.wait(60)
    app.editor.remove_video("zebra")
    go.set()
    assert app.jobs.get(job.id, 60).state == "done"
    assert problems(app, deep=True) == []
    assert "okapi" in video_names(api_of(app))
    assert "zebra" not in video_names(api_of(app))


def test_queries_during_every_kind_of_change_get_a_whole_answer_or_a_refusal(app, folder, long, monkeypatch):
    # However slow the machine, a rebuild and the queries around it wait for each other.
    monkeypatch.setattr("ingest.indexer.REBUILD_WAIT_SECONDS", 600)
    monkeypatch.setattr("ingest.readership.DRAIN_SECONDS", 600)
    api, over, faults, answered = api_of(app), threading.Event(), [], set()

    def ask(seed):
        chance = random.Random(seed)
        while not over.wait(0.005):
            method, path, body = chance.choice(QUERIES)
            response = api.request(method, path, json=body)
            if response.status_code >= 500:
                faults.append((path, response.text))
            elif response.is_success:
                answered.add(path)
                if path == "/v1/videos/monday" and len(response.json()["segments"]) != 3:
                    faults.append((path, response.text))

    with ThreadPoolExecutor(3) as clients:
        asking = [clients.submit(ask, seed) for seed in range(3)]
        try:
            for _ in range(10 if long else 1):
                for act in ACTS.values():
                    act(app, folder)
                    finish_jobs(app)
        finally:
            over.set()
    assert [client.result() for client in asking] == [None] * 3
    assert faults == []
    assert "/v1/videos/monday" in answered
    assert not any(state_of(app).values())
