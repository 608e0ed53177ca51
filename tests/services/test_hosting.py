"""HTTPS and stopping, on real servers."""

import json
import signal
import socket
import ssl
import subprocess
import sys
from contextlib import closing
from http.client import HTTPConnection

import httpx2
import pytest
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

from core.errors import BadInputError
from core.settings import Settings
from services.listening import tls_context
from tests.colour_tasks import picture, write_takes
from tests.paintshop import eventually
from tests.served import MAIN, served

KEY = "0123456789abcdef-write"
FORM = (
    b'--b\r\nContent-Disposition: form-data; name="file"; filename="steps.csv"\r\n\r\n'
    b"video,task,step,start,end\nlate,soup,stir,0,2\n\r\n--b--\r\n"
)


def certificate(folder, name="server", lock=("-noenc",)):
    cert, key = folder / f"{name}.crt", folder / f"{name}.key"
    command = ["openssl", "req", "-x509", "-newkey", "ed25519", "-subj", "/CN=stepsight", *lock]
    command += ["-addext", "subjectAltName=DNS:localhost", "-out", cert, "-keyout", key]
    subprocess.run(command, check=True, capture_output=True)
    return cert, key


def test_over_https_callers_and_the_command_beside_it_work_and_no_secret_is_logged(tmp_path):
    cert, key = certificate(tmp_path)
    library, trust = tmp_path / "library", ssl.create_default_context(cafile=cert)
    with served(library, "--tls-cert", cert, "--tls-key", key, api_key=KEY, log_format="json") as server:
        url = server.url.replace("127.0.0.1", "localhost")
        with httpx2.Client(base_url=url, verify=trust, trust_env=False, timeout=60) as browser:
            assert browser.get("/v1/tasks", params={"key": KEY}).status_code == 401
            cookie = browser.post("/v1/session", json={"key": KEY}).headers["Set-Cookie"].split(";")[0]
            assert browser.get("/v1/tasks").json()["total"] == 0
        stream = f"wss{url.removeprefix('https')}/v1/runs/0/stream"
        with connect(stream, ssl=trust, additional_headers={"Cookie": cookie}, proxy=None) as frames:
            assert json.loads(frames.recv())["status"] == 404
        command = [sys.executable, "-c", MAIN, "tasks", "--json", "--library", library]
        assert json.loads(subprocess.check_output(command))["total"] == 0
        token = json.loads((library / ".server.json").read_text())["token"]
    log = server.log.read_text()
    assert [line["status"] for line in map(json.loads, log.splitlines()) if "status" in line][:2] == [
        401,
        200,
    ]
    assert [secret for secret in (KEY, token, cookie.partition("=")[2]) if secret in log] == []


def test_a_certificate_that_cannot_serve_is_refused_with_the_cause(tmp_path):
    cert, key = certificate(tmp_path)
    locked = certificate(tmp_path, "locked", ("-passout", "pass:secret"))
    for files, cause in [
        ((None, key), "needs its certificate"),
        ((cert, tmp_path / "absent"), "There is no file"),
        ((cert, certificate(tmp_path, "other")[1]), "does not hold the key"),
        ((key, cert), "Give PEM files"),
        ((cert, None), "Give PEM files"),
        (locked, "has a passphrase"),
    ]:
        with pytest.raises(BadInputError, match=cause):
            tls_context(Settings(tls_cert=files[0], tls_key=files[1]))
    cert.write_text(cert.read_text() + key.read_text())
    assert tls_context(Settings(tls_cert=cert))


def half_an_upload(url):
    connection = HTTPConnection(url.removeprefix("http://"), timeout=60)
    headers = {"Content-Type": "multipart/form-data; boundary=b", "Content-Length": len(FORM)}
    connection.request("POST", "/v1/annotations", FORM[:50], headers)
    return closing(connection)


def refuses_connections(url):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", int(url.rpartition(":")[2]))) != 0


def client_of(server):
    return httpx2.Client(base_url=server.url, trust_env=False, timeout=60)


def test_sigterm_ends_open_requests_and_websockets_and_loses_nothing(tmp_path):
    library = tmp_path / "library"
    with (
        served(library, write_takes(tmp_path / "videos"), shutdown_seconds=60) as server,
        client_of(server) as api,
    ):
        eventually(lambda: "Ingest done" in server.log.read_text())
        run = api.post("/v1/runs", json={"task": "tea"}).json()["id"]
        stream = f"ws{server.url.removeprefix('http')}/v1/runs/{run}/stream"
        with connect(stream, proxy=None) as frames, half_an_upload(server.url) as upload:
            frames.send(picture("red"))
            frames.recv()
            eventually(lambda: 'open{protocol="http"} 2.0' in api.get("/metrics").text)
            server.process.send_signal(signal.SIGTERM)
            with pytest.raises(ConnectionClosed) as closed:
                frames.recv()
            assert closed.value.rcvd.code == 1012
            assert refuses_connections(server.url)
            upload.send(FORM[50:])
            response = upload.getresponse()
            assert response.status == 202
        assert server.process.wait(60) == 0
    assert "ERROR" not in server.log.read_text()

    with served(library, shutdown_seconds=1) as server, client_of(server) as api:
        assert api.get(response.getheader("Location"), params={"wait": 50}).json()["state"] == "done"
        assert api.get("/v1/videos/late").json()["task"] == "soup"
        assert api.get(f"/v1/runs/{run}/report").json()["frames"] == 1
        with half_an_upload(server.url) as stalled:
            eventually(lambda: 'open{protocol="http"} 2.0' in api.get("/metrics").text)
            server.process.send_signal(signal.SIGTERM)
            assert stalled.getresponse().status == 503
        assert server.process.wait(60) == 0
    assert "Traceback" not in server.log.read_text()
