"""Real files and real models, on the embedded stores and again on Neo4j."""

import csv
import io
import json
from collections import Counter
from contextlib import closing
from itertools import pairwise
from pathlib import Path

import pytest
from fastapi.testclient import TestClient
from PIL import Image

from core.settings import Settings
from model.models import Models
from services.api.access import Access
from services.api.app import create_app
from services.application import Application
from tests.conftest import run_ingest

EXAMPLES = Path(__file__).parent.parent / "examples"


@pytest.fixture(scope="module")
def models():
    return Models(Settings(encoder="siglip-b16"))


@pytest.fixture(scope="module")
def libraries(tmp_path_factory):
    return tmp_path_factory.mktemp("libraries")


@pytest.fixture(params=["embedded", "neo4j"])
def serve(request, models, libraries):
    """Ingests into a library that both engines share, so that its frames are encoded once."""
    servers = request.getfixturevalue("neo4j_server") if request.param == "neo4j" else {}
    settings = Settings(library=libraries / request.node.originalname, encoder="siglip-b16", **servers)
    with closing(Application(settings, models=models)) as app:

        def serve(*paths):
            assert [outcome for outcome in run_ingest(app, *paths).files if outcome.status == "failed"] == []
            return TestClient(create_app(app, Access(token="token")), base_url="http://localhost")

        yield serve
        app.stores.graph.clear()


def test_an_example_is_searched_and_answered_from(serve):
    api = serve(
        EXAMPLES / "back up a project" / "backup-tuesday.mp4",
        *EXAMPLES.glob("back*/*.md"),
        EXAMPLES / "steps.csv",
    )
    best = api.get("/v1/search", params={"q": "a terminal window"}).json()["results"][0]
    assert best["video"] == "backup-tuesday"
    answer = api.post("/v1/ask", json={"question": "How long does the backup drive keep the archive?"}).json()
    assert "30 days" in answer["answer"]
    assert answer["citations"]


def test_step_texts_find_their_own_clips(serve, real_data):
    api = serve(real_data / "clips")
    steps = {
        clip["file"].removesuffix(".mp4"): clip["step"]
        for clip in json.loads((real_data / "clips.labels.json").read_text())
    }
    firsts = {
        step: api.get("/v1/search", params={"q": step}).json()["results"][0]["video"]
        for step in set(steps.values())
    }
    assert sum(steps[video] == step for step, video in firsts.items()) >= 4


def test_the_next_handwash_step_is_cited_at_its_time(serve, real_data):
    api = serve(real_data / "handwash" / "take001.mp4", real_data / "handwash" / "steps.csv")
    answer = api.post("/v1/ask", json={"question": "what comes after Step_3?"}).json()
    cited = answer["citations"][0]
    assert 'comes "Step_4_Left"' in answer["answer"]
    assert (cited["video"], cited["step"], cited["start"], cited["end"]) == (
        "take001",
        "Step_4_Left",
        42.47,
        56.2,
    )
    assert cited["url"].endswith("#t=42.47,56.2")
    assert api.get(cited["url"]).content == (real_data / "handwash" / "take001.mp4").read_bytes()
    assert Image.open(io.BytesIO(api.get("/v1/videos/take001/frame?time=42.47").content)).size == (480, 320)
    assert not api.post("/v1/ask", json={"question": "what comes after Step_13?"}).json()["answered"]


def test_every_crosstask_edge_count_equals_a_direct_count(serve, real_data):
    api = serve(real_data / "crosstask")
    assert api.get("/v1/videos").json()["total"] == 2750
    for block in (real_data / "crosstask" / "tasks_primary.txt").read_text().strip().split("\n\n"):
        number, task, _, _, steps = block.splitlines()
        counted = Counter()
        for path in (real_data / "crosstask" / "annotations").glob(f"{number}_*.csv"):
            rows = sorted(csv.reader(path.read_text().splitlines()), key=lambda row: float(row[1]))
            counted.update(pairwise(steps.split(",")[int(row[0]) - 1] for row in rows))
        graph = api.get(f"/v1/tasks/{task}/graph").json()
        assert {(edge["from"], edge["to"]): edge["count"] for edge in graph["next"]} == counted
