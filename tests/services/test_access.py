import socket

import pytest
from fastapi.testclient import TestClient

from services.api.access import Access
from services.api.app import create_app


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({}, 200),
        ({"Origin": "http://localhost"}, 200),
        ({"Origin": "https://elsewhere.example"}, 403),
        ({"Host": "rebound.example"}, 403),
    ],
)
def test_a_keyless_server_answers_only_its_own_machine_and_pages(api, headers, status):
    assert api.get("/v1/videos", headers=headers).status_code == status


def test_with_a_key_everything_but_health_needs_it(app):
    client = TestClient(create_app(app, Access(token="token", key="secret")))
    assert [client.get(path).status_code for path in ("/healthz", "/metrics", "/v1/videos")] == [
        200,
        401,
        401,
    ]
    assert client.get("/v1/videos", headers={"Authorization": "Bearer wrong"}).status_code == 401
    assert client.get("/v1/videos", headers={"Authorization": "Bearer secret"}).status_code == 200


@pytest.mark.parametrize("key", [None, "secret"])
def test_no_rest_caller_can_have_the_server_read_a_path(app, tmp_path, key):
    client = TestClient(create_app(app, Access(token="token", key=key)), base_url="http://localhost")
    response = client.post(
        "/local/ingest", json={"paths": [str(tmp_path)]}, headers={"Authorization": f"Bearer {key}"}
    )
    assert response.status_code == 403


def test_a_store_that_is_down_gives_503_and_is_named(open_app):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        app = open_app(qdrant_url=f"http://127.0.0.1:{closed.getsockname()[1]}")
        client = TestClient(create_app(app, Access(token="token")), base_url="http://localhost")
        response = client.get("/readyz")
    assert (response.status_code, client.get("/healthz").status_code) == (503, 200)
    assert "Qdrant can't be reached" in response.json()["detail"]
