import re
import time
from contextlib import closing
from urllib.parse import quote

import pytest
from fastapi.routing import APIWebSocketRoute, iter_route_contexts
from fastapi.testclient import TestClient
from pydantic import ValidationError
from starlette.routing import Mount
from starlette.testclient import WebSocketDenialResponse

from core.errors import BadInputError
from core.settings import Settings
from services.api.access import SESSION_SECONDS, Access
from services.api.app import create_app
from services.api.gate import COOKIE
from services.application import Application
from services.listening import listen
from tests.colour_tasks import picture, send, write_takes
from tests.conftest import run_ingest
from tests.footage import ColourModels

KEY, READ_KEY, FRIEND = "w/+=rite", "r/+=ead", "https://app.example"
KEYS = {"key": KEY, "read_key": READ_KEY}
# A new route is in neither list, so the walk expects it to be shut: to all but a key that writes, unless it is a GET.
OPEN = {"GET /", "GET /docs", "GET /openapi.json", "GET /healthz", "GET /readyz"}
OPEN |= {"GET /v1/session", "POST /v1/session", "DELETE /v1/session"}
READING = {
    "POST /v1/ask": {"question": "What comes after boil the water?"},
    "POST /v1/predict": {"history": ["boil the water"]},
    "POST /v1/check": {"steps": ["pour the milk"]},
    "POST /v1/align": {"video": "tea2", "steps": ["something red", "something blue"]},
    "POST /v1/summaries": {"video": "tea2"},
    "POST /v1/recognize": {"video": "tea2"},
    "POST /v1/runs": {},
}


@pytest.fixture(scope="module")
def kitchen(tmp_path_factory):
    folder = tmp_path_factory.mktemp("access")
    settings = Settings(library=folder / "library")
    files = write_takes(folder / "videos")
    (files / "guide.md").write_text(
        "# Tea\n\n1. Boil the water.\n2. Add the tea leaves.\n3. Pour the milk.\n"
    )
    with closing(Application(settings, models=ColourModels(settings))) as app:
        run_ingest(app, files)
        yield app


@pytest.fixture(scope="module")
def keyed(kitchen):
    return create_app(kitchen, Access(**KEYS, origins=(FRIEND,)))


@pytest.fixture(scope="module")
def keyless(kitchen):
    return create_app(kitchen, Access(origins=(FRIEND,)))


def caller(server, key=None, url="http://localhost", **headers):
    return TestClient(server, url, headers=headers | ({"Authorization": f"Bearer {key}"} if key else {}))


def signed_in(server, key, **headers):
    browser = caller(server, **headers)
    browser.post("/v1/session", json={"key": key}).raise_for_status()
    return browser


def status_of(client, method, path, **options):
    if method != "WEBSOCKET":
        return client.request(method, path, **options).status_code
    try:
        with client.websocket_connect(f"ws://localhost{path}", **options):
            return 101
    except WebSocketDenialResponse as refusal:
        return refusal.status_code


def every_call(server, kitchen):
    """(route, method, path) with real things in each path. The run is one that a writer began."""
    run = caller(server, KEY).post("/v1/runs").json()["id"]
    send(caller(server, KEY), run, ["red"])
    things = {"video": "tea2", "task": "tea", "step": "boil the water", "document": "guide", "kind": "task"}
    things |= {"run": run, "run_id": run, "job_id": kitchen.jobs.latest(1)[0].id, "format": "mermaid"}
    for route in iter_route_contexts(server.routes):
        if isinstance(route.original_route, Mount):
            assert f"{route.path}/".startswith("/app/")
            continue
        path = re.sub(r"\{(\w+)[^}]*\}", lambda name: things.get(name[1], "0"), route.path)
        for method in ["WEBSOCKET"] if isinstance(route.original_route, APIWebSocketRoute) else route.methods:
            yield f"{method} {route.path}", method, path


def records(app):
    """All but the indexes and what is kept only so as not to compute it again."""
    folder = app.stores.library.folder
    paths = (
        path for path in folder.rglob("*") if path.relative_to(folder).parts[0] not in ("index", "arrays")
    )
    return {path: path.read_bytes() for path in paths if path.is_file()}


@pytest.mark.parametrize("key", [None, "wrong"])
def test_every_route_but_the_open_ones_needs_a_key(keyed, kitchen, key):
    stranger, calls = caller(keyed, key), list(every_call(keyed, kitchen))
    let_in = {route for route, method, path in calls if status_of(stranger, method, path) != 401}
    assert let_in == OPEN | {"POST /local/ingest"}
    assert {"GET /metrics", "GET /v1/videos/{video}/media"} < {route for route, _, _ in calls}
    assert "WEBSOCKET" in {method for _, method, _ in calls}


@pytest.mark.parametrize("enter", [caller, signed_in])
def test_a_read_only_key_reads_on_every_route_and_changes_nothing(keyed, kitchen, enter):
    reader, calls = enter(keyed, READ_KEY), list(every_call(keyed, kitchen))
    before = records(kitchen)
    for route, method, path in calls:
        if route in READING:
            assert reader.post(path, json=READING[route]).is_success, route
        elif method in ("GET", "HEAD"):
            status = status_of(reader, method, path, params={"q": "red", "name": "tea", "path": "tea/a.mp4"})
            assert status in (200, 404, 409), route
        elif route not in OPEN:
            assert status_of(reader, method, path) == 403, route
    assert records(kitchen) == before


def test_a_read_only_key_follows_and_leaves_no_report(keyed, kitchen):
    reader = caller(keyed, READ_KEY)
    kitchen.runs.expire(0)
    before = records(kitchen)
    finished, idle, discarded = (reader.post("/v1/runs").json()["id"] for _ in range(3))
    assert send(reader, finished, ["red"])[-1]["step"] == "boil the water"
    with reader.websocket_connect(f"ws://localhost/v1/runs/{finished}/stream") as socket:
        socket.send_json({"finish": True})
        assert socket.receive_json()["task"] == "tea"
    send(reader, idle, ["red"])
    assert reader.delete(f"/v1/runs/{discarded}").status_code == 200
    kitchen.runs.expire(0)
    assert [reader.get(f"/v1/runs/{run}/report").status_code for run in (finished, idle)] == [200, 200]
    assert reader.post(f"/v1/runs/{discarded}/finish").status_code == 404
    assert records(kitchen) == before


def test_a_saved_report_is_for_a_writer_to_remove(keyed):
    writer = signed_in(keyed, KEY)
    run = writer.post("/v1/runs").json()["id"]
    send(writer, run, ["red"])
    writer.post(f"/v1/runs/{run}/finish")
    assert [c.delete(f"/v1/runs/{run}").status_code for c in (caller(keyed, READ_KEY), writer)] == [403, 200]


def test_no_key_lets_a_caller_name_a_path(keyed, keyless, tmp_path):
    for client in (caller(keyed, KEY), signed_in(keyed, KEY), caller(keyless)):
        assert client.post("/local/ingest", json={"paths": [str(tmp_path)]}).status_code == 403


@pytest.mark.parametrize(
    "path", ["/app/%2e%2e/v1/videos", "/healthz/%2e%2e/v1/videos", "/v1/videos?key=r/+=ead"]
)
def test_an_open_path_or_a_key_in_the_url_leads_nowhere(keyed, path):
    assert caller(keyed).get(path).status_code in (401, 404)


def test_signing_in_gives_a_cookie_that_scripts_cannot_read_and_that_holds_no_key(keyed):
    browser = caller(keyed)
    assert browser.get("/v1/session").json() == {"right": None, "keyed": True}
    assert browser.post("/v1/session", json={"key": "wrong"}).status_code == 401
    response = browser.post("/v1/session", json={"key": f" {READ_KEY}\n"})
    assert response.json() == browser.get("/v1/session").json() == {"right": "read", "keyed": True}
    cookie = response.headers["Set-Cookie"]
    assert [word in cookie for word in ("HttpOnly", "SameSite=lax", "Secure", READ_KEY)] == [1, 1, 0, 0]
    assert browser.get("/v1/videos/tea2/media", headers={"Range": "bytes=0-9"}).status_code == 206
    browser.delete("/v1/session")
    assert browser.get("/v1/videos/tea2/media").status_code == 401
    secure = caller(keyed, url="https://localhost").post("/v1/session", json={"key": KEY})
    assert "Secure" in secure.headers["Set-Cookie"]


def test_a_session_holds_on_any_server_with_the_key_until_it_changes_or_expires(keyed, monkeypatch):
    session = signed_in(keyed, READ_KEY).cookies[COOKIE]
    assert Access(**KEYS).right_of_session(session) == "read"
    assert Access(key=KEY, read_key="new").right_of_session(session) is None
    expiry, _, signature = session.partition(".")
    for altered in (
        f"{int(expiry) + 1}.{signature}",
        expiry,
        "",
        f"{expiry}.é",
        "²." + signature,
        "9" * 5000,
    ):
        assert Access(**KEYS).right_of_session(altered) is None
    later = time.time() + SESSION_SECONDS + 1
    monkeypatch.setattr(time, "time", lambda: later)
    assert Access(**KEYS).right_of_session(session) is None


def test_a_page_on_another_origin_gives_its_key_to_a_websocket_as_a_subprotocol(keyed):
    run = caller(keyed, READ_KEY).post("/v1/runs").json()["id"]
    page, path = caller(keyed, Origin=FRIEND), f"/v1/runs/{run}/stream"
    assert status_of(page, "WEBSOCKET", path, subprotocols=["bearer", "wrong"]) == 401
    with page.websocket_connect(f"ws://localhost{path}", ["bearer", quote(READ_KEY, safe="")]) as socket:
        socket.send_bytes(picture("red"))
        assert (socket.accepted_subprotocol, socket.receive_json()["dropped"]) == ("bearer", 0)


def fetched(site, dest, referer=None):
    return {"Sec-Fetch-Site": site, "Sec-Fetch-Dest": dest} | ({"Referer": referer} if referer else {})


@pytest.mark.parametrize(
    ("headers", "allowed"),
    [
        ({}, True),
        ({"Origin": "http://localhost"}, True),
        ({"Origin": FRIEND}, True),
        ({"Origin": "https://elsewhere.example"}, False),
        ({"Origin": f"{FRIEND}.elsewhere.example"}, False),
        ({"Origin": "http://localhost:3000"}, False),
        ({"Origin": "null"}, False),
        (fetched("cross-site", "document"), True),
        (fetched("cross-site", "video", f"{FRIEND}/player"), True),
        (fetched("cross-site", "image", f"https://elsewhere.example/{FRIEND}"), False),
        (fetched("same-site", "iframe"), False),
    ],
)
def test_only_the_servers_own_pages_and_the_listed_ones_may_call(keyless, keyed, headers, allowed):
    for browser in (caller(keyless), signed_in(keyed, KEY)):
        assert browser.get("/v1/videos", headers=headers).status_code == (200 if allowed else 403)
        if "Origin" in headers:
            status = status_of(browser, "WEBSOCKET", "/v1/runs/0/stream", headers=dict(headers))
            assert status == (101 if allowed else 403)


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "rebound.example", "Origin": "http://rebound.example", "Sec-Fetch-Site": "same-origin"},
        {"Host": "localhost.rebound.example"},
        {"Host": "[::1"},
        {"X-Forwarded-For": "192.0.2.7"},
    ],
)
def test_only_a_server_with_a_key_answers_under_another_name_or_through_a_proxy(keyless, keyed, headers):
    statuses = [
        c.get("/v1/videos", headers=headers).status_code for c in (caller(keyless), caller(keyed, KEY))
    ]
    assert statuses == [403, 200]


def test_a_listed_origin_passes_the_preflight_and_can_read_a_refusal(keyed):
    asking = {"Access-Control-Request-Method": "DELETE", "Access-Control-Request-Headers": "authorization"}
    answers = [
        caller(keyed, Origin=origin).options("/v1/videos/tea2", headers=asking)
        for origin in (FRIEND, "https://elsewhere.example")
    ]
    answers.append(caller(keyed, Origin=FRIEND).get("/v1/videos"))
    assert [(a.status_code, a.headers.get("Access-Control-Allow-Origin")) for a in answers] == [
        (200, FRIEND),
        (400, None),
        (401, FRIEND),
    ]


def test_settings_are_read_as_people_type_them():
    origins = "HTTPS://App.Example:443/, http://localhost:3000 http://[::1]:80"
    settings = Settings(cors_origins=origins, api_key="key\n", read_key=" ")
    assert settings.cors_origins == (FRIEND, "http://localhost:3000", "http://[::1]")
    assert (settings.api_key.get_secret_value(), settings.read_key) == ("key", None)


@pytest.mark.parametrize(
    "values",
    [{"cors_origins": text} for text in ("*", "null", "app.example", f"{FRIEND}/page", "https://*.example")]
    + [{"api_key": "same", "read_key": "same"}],
)
def test_settings_that_would_let_too_many_in_or_nobody_are_refused(values):
    with pytest.raises(ValidationError, match=r"is not an origin|could write"):
        Settings(**values)


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "", "0"])
def test_nothing_listens_beyond_loopback_without_a_key(host):
    with pytest.raises(BadInputError, match="Set STEPSIGHT_API_KEY"):
        listen(host, 0, Access())


@pytest.mark.parametrize(
    ("field", "name"), [("key", "STEPSIGHT_API_KEY"), ("read_key", "STEPSIGHT_READ_KEY")]
)
def test_nothing_listens_with_a_key_that_could_be_guessed(field, name):
    with pytest.raises(BadInputError, match=f"{name} could be guessed"):
        listen("127.0.0.1", 0, Access(**{field: "k" * 15}))
    listen("127.0.0.1", 0, Access(**{field: "k" * 16})).close()
