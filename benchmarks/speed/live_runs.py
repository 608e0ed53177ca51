"""How many live runs a real server keeps current, and how fast it searches while it ingests."""

import os
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import product

import httpx2
import numpy as np

from benchmarks.libraries import ingest
from benchmarks.speed.footage import frames_of
from benchmarks.speed.next_step import jpeg
from benchmarks.speed.plain_script import BATCH_SIZE, PlainScript
from benchmarks.speed.row import Bench, Comparison
from benchmarks.speed.servers import library_copy, serving
from model.cores import cores

TRIAL_SECONDS, FLAT_OUT_FRAMES = 12, 12
SEARCHES, PAUSE_SECONDS = 60, 0.1
# No two alike, so that nothing is answered from a cache.
QUERIES = [
    " ".join(words)
    for words in product(
        ("rub", "rinse", "soap", "dry", "wash"),
        ("the palms", "a thumb", "both wrists", "the fingertips", "between the fingers"),
        ("slowly", "at the sink", "in circles", "under the tap", "again"),
    )
]


def answer_delays(
    client: httpx2.Client, frames: Sequence[bytes], runs: int, count: int, gap: float
) -> list[float]:
    """Each run sends `count` frames, `gap` seconds apart. A delay counts from when the frame was due."""
    ids = [client.post("/v1/runs", json={}).json()["id"] for _ in range(runs)]
    began = time.perf_counter()

    def follow(number: int) -> list[float]:
        delays = []
        for second in range(count):
            due = began + gap * (second + number / runs)
            time.sleep(max(0.0, due - time.perf_counter()))
            frame = frames[(number + second) % len(frames)]
            client.post(f"/v1/runs/{ids[number]}/frames", params={"time": second}, content=frame)
            delays.append(time.perf_counter() - due)
        return delays

    with ThreadPoolExecutor(runs) as pool:
        delays = [delay for own in pool.map(follow, range(runs)) for delay in own]
    for run in ids:
        client.delete(f"/v1/runs/{run}")
    return delays


def most_runs(client: httpx2.Client, frames: Sequence[bytes]) -> int:
    """The most whose every frame is answered before the next is due.

    The search starts from the rate that the server sustains flat out, so that no backlog can hide in a short trial.
    """
    answer_delays(client, frames, 1, 2, 0)
    delays = answer_delays(client, frames, 2 * cores(), FLAT_OUT_FRAMES, 0)
    runs = int(len(delays) / max(delays))
    while runs and max(answer_delays(client, frames, runs, TRIAL_SECONDS, 1)) > 1:
        runs -= 1 + runs // 16
    return runs


def search_p95_ms(client: httpx2.Client, queries: Sequence[str]) -> float:
    times = []
    for query in queries:
        time.sleep(PAUSE_SECONDS)
        started = time.perf_counter()
        client.get("/v1/search", params={"q": query})
        times.append(1000 * (time.perf_counter() - started))
    return float(np.percentile(times, 95))


def measure(bench: Bench) -> Iterator[Comparison]:
    *known, followed = sorted((folder := bench.data / "handwash").glob("take*.mp4"))
    library = library_copy(bench, "three-takes", lambda app: ingest(app, *known[:3], folder / "steps.csv"))
    images = frames_of(followed, 1)[: 3 * BATCH_SIZE]
    script, started = PlainScript(), time.perf_counter()
    for first in range(0, len(images), BATCH_SIZE):
        script.encode_images(images[first : first + BATCH_SIZE])
    plain = len(images) / (time.perf_counter() - started)

    os.environ["STEPSIGHT_MAX_RUNS"] = "10000"
    with serving(library) as client:
        runs = most_runs(client, [jpeg(image) for image in images])
        what = "Live runs at 1 frame/s kept current"
        yield Comparison(what, runs, "", "the plain script's frames/s", plain, "2x", True)

        search_p95_ms(client, QUERIES[-2:])
        idle = search_p95_ms(client, QUERIES[:SEARCHES])
        job = client.post(
            "/v1/videos", files=[("file", (take.name, take.read_bytes())) for take in known[3:]]
        )
        busy = search_p95_ms(client, QUERIES[SEARCHES : 2 * SEARCHES])
        if client.get(f"/v1/jobs/{job.json()['id']}").json()["state"] != "running":
            raise SystemExit("The ingest did not last as long as the searches.")
        client.delete(f"/v1/jobs/{job.json()['id']}")
    yield Comparison("Search p95 during an ingest", busy, "ms", "idle", idle, "at most 3x worse")
