"""Logs and metrics."""

import io
import json
import logging
import socket
from pathlib import Path

import pytest
from fastapi.testclient import TestClient
from prometheus_client.parser import text_string_to_metric_families

from core.settings import Settings
from services.api.access import Access
from services.api.app import create_app
from services.logs import LineFormatter
from tests.colour_tasks import SECONDS, send, write_takes

KEY = "a key of some length"
FORGED = "x\r\n2027-01-01T00:00:00.000+00:00 ERROR forged\u2028\x85\x1b[2J status=200"


@pytest.fixture
def logging_as(caplog):
    """Returns what has the log, written as the settings say."""
    caplog.set_level(logging.INFO, "services")
    handler = logging.StreamHandler(io.StringIO())
    logging.getLogger("services").addHandler(handler)

    def logging_as(**settings):
        handler.setFormatter(LineFormatter(Settings(**settings)))
        return handler.stream

    yield logging_as
    logging.getLogger("services").removeHandler(handler)


def scraped(api):
    families = text_string_to_metric_families(api.get("/metrics").raise_for_status().text)
    return {(s.name, *s.labels.values()): s.value for family in families for s in family.samples}


def test_a_request_is_one_line_with_its_id_and_without_its_key_or_question(app, logging_as):
    log = logging_as(log_format="json", api_key=KEY)
    client = TestClient(create_app(app, Access(key=KEY)), headers={"Authorization": f"Bearer {KEY}"})
    own = client.get("/v1/tasks?question=private", headers={"X-Request-ID": "from-the-proxy"})
    odd = client.get(f"/v1/videos/{KEY}", headers={"X-Request-ID": "a b"})
    client.get("/healthz")
    first, second = map(json.loads, log.getvalue().splitlines())
    assert first["request_id"] == own.headers["X-Request-ID"] == "from-the-proxy"
    assert second["request_id"] == odd.headers["X-Request-ID"] != "a b"
    assert [(line["path"], line["status"], line["right"]) for line in (first, second)] == [
        ("/v1/tasks", 200, "write"),
        ("/v1/videos/***", 404, "write"),
    ]
    assert "private" not in log.getvalue()


@pytest.mark.parametrize("form", ["text", "json"])
def test_no_text_can_forge_a_line(logging_as, form):
    log = logging_as(log_format=form, mllm_url="http://me:long-password@localhost")
    try:
        raise ValueError(f"{FORGED} long-password")
    except ValueError:
        logging.getLogger("services.test").exception("%s", FORGED, extra={"fields": {"path": FORGED}})
    first, *traceback = log.getvalue().splitlines()
    assert all(line.isprintable() and "long-password" not in line for line in [first, *traceback])
    if form == "json":
        assert (json.loads(first)["path"], traceback) == (FORGED, [])
    else:
        assert {line[:4] for line in traceback} == {"    "}
        assert first.endswith('status=200"')


def test_a_crash_is_logged_and_counted_under_the_id_that_the_caller_is_told(app, logging_as, monkeypatch):
    log = logging_as(log_format="json")
    client = TestClient(create_app(app, Access()), "http://localhost", raise_server_exceptions=False)
    monkeypatch.setattr(app.jobs, "latest", lambda _: 1 / 0)
    response = client.get("/v1/jobs")
    line = json.loads(log.getvalue())
    assert (response.status_code, line["level"]) == (500, "error")
    assert line["request_id"] in response.json()["detail"]
    assert scraped(client)["stepsight_request_seconds_count", "GET /v1/jobs", "500"] == 1


def test_metrics_count_requests_jobs_runs_and_the_library(api, ingest, tmp_path):
    files = write_takes(tmp_path / "videos")
    (files / "empty.mp4").touch()
    ingest(files)
    run = api.post("/v1/runs").json()["id"]
    send(api, run, ["red"])
    for number in range(3):
        api.get(f"/nowhere/{number}")
        api.request(f"ODD{'X' * number}", "/v1/videos")
    found = scraped(api)
    expected = {
        ("request_seconds_count", "POST /v1/runs/{run}/frames", "200"): SECONDS,
        ("request_seconds_count", "other", "404"): 3,
        ("request_seconds_count", "other", "405"): 3,
        ("requests_open", "http"): 1,
        ("jobs_total", "ingest", "done"): 1,
        ("jobs_open",): 0,
        ("files_total", "failed"): 1,
        ("runs_open",): 1,
        ("frames_total", "seen"): SECONDS,
        ("videos",): 5,
    }
    assert {key: found[f"stepsight_{key[0]}", *key[1:]] for key in expected} == expected
    page = (Path(__file__).parents[2] / "docs" / "operations.md").read_text()
    own = {name for name, *_ in found if name.startswith("stepsight_") and "request_seconds_" not in name}
    assert [name for name in own if f"`{name}" not in page] == []


def test_metrics_are_served_while_a_store_is_down(open_app):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        app = open_app(qdrant_url=f"http://127.0.0.1:{closed.getsockname()[1]}")
        client = TestClient(create_app(app, Access()), "http://localhost")
        response = client.get("/readyz")
        assert "Qdrant can't be reached" in response.json()["detail"]
        assert scraped(client)["stepsight_request_seconds_count", "GET /readyz", "503"] == 1
