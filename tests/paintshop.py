"""A small library of colour footage, and what its API answers, for the tests of faults."""

import time
from unittest.mock import patch

from fastapi.testclient import TestClient

from services.api.access import Access
from services.api.app import create_app
from services.doctor.diagnosing import diagnose
from tests.footage import write_video

LIBRARY_PARTS = ("library", "files", "graph", "vectors")


def write_paintshop(folder):
    write_video(folder / "paint" / "wall.mp4", [("red", 2), ("blue", 3)])
    write_video(folder / "paint" / "door.mp4", [("red", 3), ("green", 3)])
    (folder / "paint" / "wall.vtt").write_text("WEBVTT\n\n00:00.000 --> 00:02.000\nFirst prime the wall.\n")
    (folder / "paint" / "guide.md").write_text("# Painting\n\n1. prime\n2. coat\n")
    (folder / "steps.csv").write_text(
        "video,task,step,start,end\n"
        "wall,paint,prime,0,2\nwall,paint,coat,2,5\ndoor,paint,prime,0,3\ndoor,paint,coat,3,6\n"
    )
    return folder


def api_of(app):
    return TestClient(create_app(app, Access(token="token")), base_url="http://localhost")


def upload(api, path, task="paint"):
    return api.post("/v1/videos", files={"file": (path.name, path.read_bytes())}, data={"task": task})


def ended(api, accepted):
    assert accepted.status_code == 202, accepted.text
    for _ in range(3):
        job = api.get(f"/v1/jobs/{accepted.json()['id']}", params={"wait": 60}).json()
        if job["state"] not in ("queued", "running"):
            break
    return job


def video_names(api):
    return [video["name"] for video in api.get("/v1/videos").raise_for_status().json()["videos"]]


def answers(api):
    """From the graph, the vectors and the records."""
    found = api.get("/v1/search", params={"q": "blue"}).raise_for_status().json()["results"]
    graph = api.get("/v1/tasks/paint/graph").raise_for_status().json()
    return video_names(api), [(r["video"], r["moments"][0]["start"]) for r in found[:1]], graph


def problems(app, *parts, deep=False):
    """What the doctor finds in the library and its indexes. A check that was skipped counts."""
    # Reading the models' files would take most of the time.
    with patch("services.doctor.surroundings._weights", return_value=()):
        checks = [c for c in diagnose(app, deep).checks if c.part in (parts or LIBRARY_PARTS)]
    return [c.summary for c in checks if c.state == "skipped"] + [
        f.problem for c in checks for f in c.findings
    ]


def eventually(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "It never came about."
        time.sleep(0.02)
    return result
