"""What each kind of client does. All of them send the next request as soon as the last is answered."""

import io
import json
import threading
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from random import Random
from typing import Any

import av
import httpx2
from PIL import ImageDraw
from PIL.Image import Image
from websockets.sync.client import connect

from benchmarks.load.ledger import BUSY, NO_ANSWER, Ledger

PATIENCE_SECONDS = 300
# A client removes its oldest upload beyond these, so that the library keeps its size and memory should too.
KEPT_UPLOADS = 4
RUN_FRAMES = 8
CLIP_FRAMES = 3


@dataclass(frozen=True)
class Subject:
    """A task of the library, with the pictures of one of its videos, a second apart."""

    task: str
    steps: list[str]
    pictures: list[Image]


class RefusedError(Exception):
    """Ends a client's turn. The ledger has the answer."""


class Client:
    def __init__(self, url: str, subjects: list[Subject], ledger: Ledger, seed: int) -> None:
        self._url, self._subjects, self._ledger = url, subjects, ledger
        self._random = Random(seed)
        self._http = httpx2.Client(base_url=url, timeout=PATIENCE_SECONDS, trust_env=False)
        self._uploads: deque[str] = deque()

    def work(self, turn: Turn, stop: threading.Event) -> None:
        """At least one turn."""
        with self._http:
            while True:
                try:
                    turn(self, self._random.choice(self._subjects))
                except RefusedError:
                    stop.wait(1)
                except Exception as error:
                    self._ledger.fault(f"{turn.__name__}: {error!r}")
                    stop.wait(1)
                if stop.is_set():
                    return

    def search(self, subject: Subject) -> None:
        # The number makes each text new, so that no cache answers it and one without a bound would show.
        text = f"{self._random.choice(subject.steps)} {self._random.randrange(10**6)}"
        if not self._call("search", "GET", "/v1/search", params={"q": text})["results"]:
            self._ledger.fault("search: a step of the library was not found")

    def predict(self, subject: Subject) -> None:
        done = subject.steps[: self._random.randrange(1, len(subject.steps))]
        if not self._call("predict", "POST", "/v1/predict", json={"history": done, "task": subject.task})[
            "next"
        ]:
            self._ledger.fault("predict: no next step")
        shuffled = self._random.sample(done, len(done))
        self._call("check", "POST", "/v1/check", json={"steps": shuffled, "task": subject.task})

    def ask(self, subject: Subject) -> None:
        step = self._random.choice(subject.steps).lower()
        forms = [f'What comes after "{step}"?', f"How do I {step}?", f"Why should I {step}?"]
        self._call("ask", "POST", "/v1/ask", json={"question": self._random.choice(forms)})

    def follow(self, subject: Subject) -> None:
        run = self._start_run(subject)
        for second, picture in enumerate(self._stretch(subject, RUN_FRAMES)):
            self._call("run: frame", "POST", f"{run}/frames", params={"time": second}, content=_jpeg(picture))
        self._keep_report(run, self._call("run: finish", "POST", f"{run}/finish"))

    def stream(self, subject: Subject) -> None:
        run = self._start_run(subject)
        with connect(
            f"ws{self._url.removeprefix('http')}{run}/stream", proxy=None, ping_interval=None
        ) as socket:
            frames: list[bytes | str] = [*map(_jpeg, self._stretch(subject, RUN_FRAMES))]
            for message in [*frames, '{"finish": true}']:
                started = time.perf_counter()
                socket.send(message)
                answer = json.loads(socket.recv(PATIENCE_SECONDS))
                seconds = time.perf_counter() - started
                self._ledger.answer(
                    "run: WebSocket", answer.get("status", 200), seconds, answer.get("detail", "")
                )
        self._keep_report(run, answer)

    def ingest(self, subject: Subject) -> None:
        name = f"load-{self._random.randrange(10**12)}"
        if self._random.random() < 0.5:
            kind, files = "videos", {f"{name}.mp4": _video(self._stretch(subject, CLIP_FRAMES))}
            files[f"{name}.vtt"] = f"WEBVTT\n\n00:00.000 --> 00:03.000\n{subject.steps[0]}.\n".encode()
        else:
            steps = "".join(f"1. {step}\n" for step in subject.steps)
            kind, files = "documents", {f"{name}.md": f"# {name}\n\n{steps}".encode()}
        parts = [("file", file) for file in files.items()]
        job = self._call("upload", "POST", f"/v1/{kind}", files=parts, data={"task": subject.task})
        started = time.perf_counter()
        while job["state"] in ("queued", "running") and time.perf_counter() - started < PATIENCE_SECONDS:
            job = self._call("job: poll", "GET", f"/v1/jobs/{job['id']}", params={"wait": 10})
        added = [outcome["id"] for outcome in job["files"] if outcome["status"] == "added"]
        if job["state"] != "done" or not added:
            self._ledger.fault(f"An accepted upload is {job['state']}: {job['error'] or job['files']}")
            return
        self._ledger.seconds["upload to done"].append(time.perf_counter() - started)
        self._ledger.statuses["upload to done"][200] += 1
        self._uploads.append(f"/v1/{kind}/{added[0]}")
        self._ledger.kept.add(self._uploads[-1])
        self._call("read back", "GET", self._uploads[-1])
        if len(self._uploads) > KEPT_UPLOADS:
            oldest = self._uploads.popleft()
            self._ledger.kept.remove(oldest)
            self._call("remove", "DELETE", oldest)
            self._ledger.removed.add(oldest)

    def _start_run(self, subject: Subject) -> str:
        task = self._random.choice([subject.task, None])
        return f"/v1/runs/{self._call('run: start', 'POST', '/v1/runs', json={'task': task})['id']}"

    def _keep_report(self, run: str, report: dict[str, Any]) -> None:
        self._ledger.kept.add(f"{run}/report")
        if report.get("frames") != RUN_FRAMES:
            self._ledger.fault(f"A run's report has {report.get('frames')} of its {RUN_FRAMES} frames")

    def _stretch(self, subject: Subject, count: int) -> list[Image]:
        """Pictures in a row, each with a patch of its own, so that none has been seen before."""
        first = self._random.randrange(len(subject.pictures) - count)
        pictures = [picture.copy() for picture in subject.pictures[first : first + count]]
        for picture in pictures:
            ImageDraw.Draw(picture).rectangle((0, 0, 48, 48), tuple(self._random.randbytes(3)))
        return pictures

    def _call(self, name: str, method: str, path: str, **options: Any) -> Any:
        while True:
            started = time.perf_counter()
            try:
                response = self._http.request(method, path, **options)
            except httpx2.TransportError as error:
                self._ledger.answer(name, NO_ANSWER, 0, repr(error))
                raise RefusedError from error
            self._ledger.answer(name, response.status_code, time.perf_counter() - started, response.text)
            if response.is_success:
                return response.json()
            if response.status_code != BUSY:
                raise RefusedError
            time.sleep(float(response.headers.get("Retry-After", 1)))


Turn = Callable[[Client, Subject], None]
# Each client keeps to one kind of work. If all of them did every kind, they would soon all wait for the slowest.
CLIENTS: dict[Turn, int] = {
    Client.search: 11,
    Client.predict: 8,
    Client.ask: 4,
    Client.follow: 3,
    Client.stream: 3,
    Client.ingest: 3,
}


def _jpeg(picture: Image) -> bytes:
    picture.save(file := io.BytesIO(), "JPEG")
    return file.getvalue()


def _video(pictures: list[Image]) -> bytes:
    with av.open(file := io.BytesIO(), "w", format="mp4") as container:
        stream = container.add_stream("libx264", rate=1, options={"preset": "ultrafast"})
        stream.cctx.width, stream.cctx.height = (side - side % 2 for side in pictures[0].size)
        for picture in pictures:
            container.mux(stream.encode(av.VideoFrame.from_image(picture)))
        container.mux(stream.encode())
    return file.getvalue()
