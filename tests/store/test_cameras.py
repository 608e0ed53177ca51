import threading
from contextlib import closing
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from core.errors import UnavailableError
from store.cameras import is_live, live_frames
from tests.colour_tasks import picture
from tests.footage import colour_of, write_video


@pytest.fixture
def camera(tmp_path):
    """An IP camera that shows `camera.colour` at /live, and a recording at /take.mkv."""
    recording = write_video(tmp_path / "take.mkv", [("red", 2), ("blue", 2)]).read_bytes()
    stop = threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            if self.path not in ("/live", "/take.mkv"):
                return self.send_error(404)
            self.send_response(200)
            if self.path == "/take.mkv":
                self.send_header("Content-Length", str(len(recording)))
                self.end_headers()
                return self.wfile.write(recording)
            self.send_header("Content-Type", "multipart/x-mixed-replace; boundary=frame")
            self.end_headers()
            while not stop.wait(0.01):
                jpeg = picture(server.colour)
                head = f"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: {len(jpeg)}\r\n\r\n"
                self.wfile.write(head.encode() + jpeg + b"\r\n")
            return None

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.colour, server.host = "red", f"127.0.0.1:{server.server_port}"
        server.handle_error = lambda *_: None
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        stop.set()
        server.shutdown()


def test_a_live_stream_gives_its_newest_frame_and_not_its_backlog(camera):
    with closing(live_frames(f"http://{camera.host}/live", 16)) as frames:
        assert colour_of(next(frames)[1]) == "red"
        camera.colour = "blue"
        # The camera sends 100 frames a second, so a backlog would stay red for all of these.
        assert "blue" in (colour_of(next(frames)[1]) for _ in range(5))


def test_a_recording_at_a_url_gives_every_second(camera):
    frames = [(time, colour_of(image)) for time, image in live_frames(f"http://{camera.host}/take.mkv", 16)]
    assert frames == [(0, "red"), (1, "red"), (2, "blue"), (3, "blue")]


def test_a_failure_names_the_host_and_keeps_the_password_out(camera):
    with pytest.raises(UnavailableError) as failure:
        next(live_frames(f"http://admin:secret@{camera.host}/absent?token=secret", 16))
    assert camera.host in str(failure.value)
    assert "secret" not in str(failure.value)


def test_only_devices_and_network_streams_are_live():
    assert all(map(is_live, ["0", "camera", "/dev/video2", "screen", "RTSP://camera/1"]))
    assert not any(map(is_live, ["take.mp4", "file:///take.mp4", "concat:a|b", "http"]))
