"""Each refusal comes from a server that the kernel allows 400 MB and 10 CPU seconds more than it had used."""

import io
import json
import socket
import sys
import zipfile
from fractions import Fraction

import av
import numpy as np
import pytest
from PIL import Image
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

from benchmarks.growth import samples
from core import limits
from core.errors import BadInputError
from core.limits import GB, MB
from ingest.readers.documents import read_document
from ingest.readers.features import read_features
from tests.colour_tasks import picture
from tests.footage import write_video
from tests.input.server import HEADER, unzipped, zipped

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="The caps are Linux's")


@pytest.fixture
def capped(server):
    with server.capped(megabytes=400, seconds=10):
        yield server
    assert server.http.get("/v1/tasks/tea/graph").status_code == 200


@pytest.fixture
def run(capped):
    run = capped.http.post("/v1/runs", json={"task": "tea"}).json()["id"]
    yield f"/v1/runs/{run}"
    capped.http.delete(f"/v1/runs/{run}")


def png(width, height):
    file = io.BytesIO()
    Image.new("1", (width, height)).save(file, "PNG")
    return file.getvalue()


@pytest.mark.parametrize(
    ("path", "size", "limit"),
    [("/v1/videos", 65 * GB, "64 GB"), ("/v1/ask", 9 * MB, "8 MB"), ("/v1/runs/a/frames", 17 * MB, "16 MB")],
)
def test_a_request_stated_to_be_too_large_is_refused_before_its_body_is_sent(capped, path, size, limit):
    with socket.create_connection(("127.0.0.1", capped.http.base_url.port), timeout=60) as connection:
        head = (
            f"POST {path} HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\nContent-Length: {size}\r\n\r\n"
        )
        connection.sendall(head.encode())
        answer = connection.makefile().read()
    assert answer.startswith("HTTP/1.1 413")
    assert f"limit of {limit}" in answer


def test_a_body_of_unstated_length_is_refused_at_the_limit(capped, run):
    for path, limit in [("/v1/ask", "8 MB"), (f"{run}/frames", "16 MB")]:
        answer = capped.http.post(path, content=(b" " * MB for _ in range(500)))
        assert (answer.status_code, limit in answer.json()["detail"]) == (413, True)


@pytest.mark.parametrize(
    ("disposition", "cause"),
    [('name="field"', "maximum size"), ('name="other"; filename="a"', "file: Field")],
)
def test_a_form_is_not_gathered_in_memory(capped, disposition, cause):
    def form():
        for _ in range(450):
            yield f"--b\r\nContent-Disposition: form-data; {disposition}\r\n\r\n".encode()
            yield b"a" * (MB - 1) + b"\r\n"
        yield b"--b--\r\n"

    headers = {"Content-Type": "multipart/form-data; boundary=b"}
    answer = capped.http.post("/v1/videos", content=form(), headers=headers)
    assert (answer.status_code, cause in answer.json()["detail"]) == (422, True)


@pytest.mark.parametrize(
    ("path", "body", "cause"),
    [
        ("ask", {"question": "a" * 4001}, "at most 4000 characters"),
        ("predict", {"history": ["boil"] * 500_000}, "at most 1000 items"),
        ("check", {"steps": ["a" * 4001]}, "at most 4000 characters"),
        ("align", {"video": "tea2", "steps": ["boil"] * 301}, "at most 300 items"),
        ("recognize", {"video": "tea2", "end": 1e300}, "less than or equal to 86400"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_field_past_its_limit_is_named(capped, path, body, cause):
    answer = capped.http.post(f"/v1/{path}", json=body)
    assert (answer.status_code, cause in answer.json()["detail"]) == (422, True)


def test_deeply_nested_json_is_refused(capped, run):
    for path in ("/v1/ask", f"{run}/frames"):
        answer = capped.http.post(path, content='{"a":' * MB, headers={"Content-Type": "application/json"})
        assert answer.status_code in (400, 422)


def test_the_longest_history_of_the_longest_names_is_answered(capped):
    steps = [f"{number} {'boil the water ' * 300}"[: limits.MAX_TEXT] for number in range(limits.MAX_HISTORY)]
    answer = capped.http.post("/v1/check", json={"task": "tea", "steps": steps})
    assert len(answer.json()["mistakes"]) == limits.MAX_HISTORY


def test_a_frame_with_too_many_pixels_or_features_is_refused_and_the_run_goes_on(capped, run):
    def send(**body):
        answer = capped.http.post(f"{run}/frames", **body)
        return answer.status_code, answer.json().get("detail")

    assert send(content=png(9000, 9000)) == (
        413,
        "The picture is 9000 x 9000, and the limit is 40,000,000 pixels. Scale it down.",
    )
    assert send(content=png(1, 100_000))[0] == 422
    assert "at most 16384 items" in send(json={"features": [0] * 1_000_000})[1]
    assert send(content=picture("red")) == (200, None)


def test_a_websocket_refuses_a_large_picture_and_closes_on_a_large_message(capped, run):
    with connect(f"{capped.url.replace('http', 'ws')}{run}/stream", proxy=None) as stream:
        stream.send(png(9000, 9000))
        assert json.loads(stream.recv(60))["status"] == 413
        stream.send(bytes(17 * MB))
        with pytest.raises(ConnectionClosed) as closed:
            stream.recv(60)
    assert closed.value.rcvd.code == 1009


def test_one_run_too_many_gets_429_until_one_ends(capped):
    answers = [capped.http.post("/v1/runs", json={"task": "tea"}) for _ in range(33)]
    assert [answer.status_code for answer in answers] == [201] * 32 + [429]
    assert "Retry-After" in answers[-1].headers
    for answer in answers[:-1]:
        capped.http.delete(answer.headers["Location"])
    assert capped.http.delete(capped.http.post("/v1/runs").headers["Location"]).status_code == 200


def two_frames(path, apart_seconds, **options):
    with av.open(str(path), "w", options=options) as container:
        stream = container.add_stream("ffv1", rate=1, width=16, height=16)
        for second in (0, apart_seconds):
            frame = av.VideoFrame.from_image(Image.new("RGB", (16, 16)))
            frame.pts, frame.time_base = second, Fraction(1)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path.read_bytes()


@pytest.mark.parametrize("options", [{}, {"live": "1"}], ids=["stated", "unstated"])
def test_a_video_that_lasts_too_long_is_refused(capped, tmp_path, options):
    assert "limit is 24 hours" in capped.refusal("a.mkv", two_frames(tmp_path / "a.mkv", 10**6, **options))


def test_a_video_with_too_many_pixels_is_refused(capped, tmp_path):
    with av.open(str(tmp_path / "large.mp4"), "w") as container:
        stream = container.add_stream(
            "libx264", rate=1, width=6400, height=6400, options={"preset": "ultrafast"}
        )
        container.mux(stream.encode(av.VideoFrame.from_ndarray(np.zeros((9600, 6400), np.uint8), "yuv420p")))
        container.mux(stream.encode())
    assert "6400 x 6400" in capped.refusal("a.mp4", (tmp_path / "large.mp4").read_bytes())
    sliver = write_video(tmp_path / "a.mp4", [("red", 1)], size=(4000, 2))
    assert "at most 50 times" in capped.refusal("a.mp4", sliver.read_bytes())


def changed(archive, member, change):
    members = unzipped(archive)
    return zipped(members | {member: change(members[member])})


def nested_tables(xml):
    return xml.replace(
        b"<w:body>", b"<w:body>" + b"<w:tbl><w:tr><w:tc>" * 200 + b"</w:tc></w:tr></w:tbl>" * 200
    )


FILES = {
    "large.vtt": (lambda _: bytes(33 * MB), "limit of 32 MB"),
    "many.srt": (lambda _: "0:01 --> 0:02\na\n" * 250_001, "limit of 250,000 cues"),
    "late.vtt": (lambda _: "WEBVTT\n\n9000:00:00.000 --> 9000:00:01.000\nHi\n", "limit of 24 hours"),
    "rows.csv": (lambda _: HEADER + "a,b,c,1,2\n" * 250_001, "limit of 250,000 rows"),
    "segments.csv": (lambda _: HEADER + "a,b,c,1,2\n" * 10_001, "limit of 10,000"),
    "late.csv": (lambda _: HEADER + "a,b,c,1,1700000000\n", "Line 2: 1700000000 s is past the limit"),
    "name.csv": (lambda _: HEADER + f"a,b,{'c' * 4001},1,2\n", "limit of 4,000 characters"),
    "names.csv": (
        lambda _: HEADER + "".join(f"a,b,c{n},1,2\n" for n in range(3001)),
        "3,000 different steps",
    ),
    "late.info.json": (lambda _: '{"duration": 1e18}', "limit of 24 hours"),
    "deep.info.json": (lambda _: "[" * MB, "nested too deeply"),
    "deep.html": (lambda _: "<div>" * 300 + "<ol><li>Boil<li>Pour</ol></body>", "255 levels"),
    "deep.md": (lambda _: f"1. Boil\n\n{'> ' * 300}Note\n\n2. Pour\n", "255 levels"),
    "steps.md": (lambda _: "\n".join(samples.numbered(1001)), "limit of 1,000 steps"),
    "wordy.txt": (lambda _: "1. Boil.\n2. Pour" + "\n   and pour" * 50_000, "20,000 characters in one step"),
    "pages.pdf": (lambda _: samples.pdf([b""] * 1001), "limit of 1,000 pages"),
    "deep.docx": (lambda sound: changed(sound["a.docx"], "word/document.xml", nested_tables), "255 levels"),
    "packed.docx": (lambda _: zipped({"word/document.xml": bytes(65 * MB)}), "limit of 64 MB"),
    "steps.xlsx": (lambda _: zipped({"xl/sharedStrings.xml": bytes(257 * MB)}), "limit of 256 MB"),
    "bzip2.xlsx": (lambda _: zipped({"xl/workbook.xml": "a"}, zipfile.ZIP_BZIP2), "method other than"),
    "packed.zip": (lambda _: zipped({"tasks_primary.txt": bytes(33 * MB)}), "limit of 32 MB"),
}


@pytest.mark.parametrize("name", FILES)
def test_a_file_past_a_limit_is_named_with_it(capped, sound, name):
    make, cause = FILES[name]
    assert cause in capped.refusal(name, make(sound))


@pytest.mark.parametrize(
    ("shape", "cause"), [((10**9, 7), "24 hours"), ((9, 10**9), "16,384"), ((80_000, 16_000), "1 GB")]
)
def test_features_are_refused_by_their_stated_shape(tmp_path, shape, cause):
    header = io.BytesIO()
    np.lib.format.write_array_header_1_0(header, {"descr": "<f4", "fortran_order": False, "shape": shape})
    (tmp_path / "a.npz").write_bytes(zipped({"features.npy": header.getvalue()}))
    with pytest.raises(BadInputError, match=cause):
        read_features(tmp_path / "a.npz")


def test_a_page_with_a_large_picture_inside_keeps_its_steps(tmp_path):
    page = f'<ol><li>Boil.<img src="data:,{"a" * 12 * MB}"><li>Pour.</ol>'
    (tmp_path / "a.html").write_text(page)
    assert [step.text for step in read_document(tmp_path / "a.html").instructions] == ["Boil.", "Pour."]


@pytest.mark.parametrize(
    ("drawing", "cap", "value", "cause"),
    [
        (b" " * 100, "MAX_READING_BYTES", 300 * MB, "limit of 300 MB of memory"),
        (b"q Q " * 5, "reading_seconds", lambda _: 1, "more than 1 s"),
    ],
    ids=["memory", "time"],
)
def test_a_small_pdf_that_asks_for_too_much_costs_only_itself(
    tmp_path, monkeypatch, sound, drawing, cap, value, cause
):
    (tmp_path / "greedy.pdf").write_bytes(samples.pdf([drawing * 2 * MB]))
    (tmp_path / "sound.pdf").write_bytes(sound["a.pdf"])
    assert len(read_document(tmp_path / "sound.pdf").instructions) == 3
    with monkeypatch.context() as patch:
        patch.setattr(limits, cap, value)
        with pytest.raises(BadInputError, match=cause):
            read_document(tmp_path / "greedy.pdf")
    assert len(read_document(tmp_path / "sound.pdf").instructions) == 3
