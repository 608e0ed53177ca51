"""Asking a live run what comes next, through REST, beside prompting the pretrained VLM with frame and steps."""

import io
import time
from collections.abc import Iterator
from statistics import median

from PIL.Image import Image

from benchmarks.libraries import ingest
from benchmarks.speed.row import Bench, Comparison, median_ms
from benchmarks.speed.servers import library_copy, serving
from core.settings import Settings
from model.models import Models
from store.media import frame_at

QUESTION = "What next?"
SECONDS, PROMPTS = 24, 3
FRAME_SIDE = 512


def measure(bench: Bench) -> Iterator[Comparison]:
    *known, followed = sorted((folder := bench.data / "handwash").glob("take*.mp4"))
    library = library_copy(bench, "three-takes", lambda app: ingest(app, *known[:3], folder / "steps.csv"))
    frames = [frame_at(followed, second, FRAME_SIDE) for second in range(SECONDS)]
    times = []
    with serving(library) as client:
        task = client.get("/v1/tasks").json()["tasks"][0]
        steps = [step["name"] for step in client.get(f"/v1/tasks/{task['id']}/graph").json()["steps"]]
        run = client.post("/v1/runs", json={"task": task["name"]}).json()["id"]
        for second, frame in enumerate(frames):
            client.post(f"/v1/runs/{run}/frames", params={"time": second}, content=jpeg(frame))
            started = time.perf_counter()
            answer = client.post("/v1/ask", json={"question": QUESTION, "run": run}).json()
            times.append(1000 * (time.perf_counter() - started))
            if answer["origin"] != "run":
                raise SystemExit(f"The run did not answer: {answer}")
    model = Models(Settings(library=library)).mllm()
    listed = "\n".join(f"{number}. {step}" for number, step in enumerate(steps, 1))
    prompt = f'The task is "{task["name"]}". Its steps are:\n{listed}\nThe picture shows the person now. {QUESTION}'
    # One frame is the least that it could be given, and the first prompt only warms it.
    next(model.stream(prompt, frames[:1]), None)
    [baseline] = median_ms(
        frames[:: SECONDS // PROMPTS], lambda frame: "".join(model.stream(prompt, [frame]))
    )
    yield Comparison(
        '"What next?" in a live run, through REST',
        median(times),
        "ms",
        "the pretrained VLM",
        baseline,
        "100x",
    )


def jpeg(image: Image) -> bytes:
    image.save(file := io.BytesIO(), "JPEG")
    return file.getvalue()
