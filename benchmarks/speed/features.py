"""Every other feature through REST, the WebSocket and the CLI, on the example library and on a large one."""

import subprocess
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

import httpx2
from websockets.sync.client import connect

from benchmarks.libraries import ingest
from benchmarks.moments import ingest_transcripts
from benchmarks.speed.next_step import jpeg
from benchmarks.speed.row import Bench, Comparison
from benchmarks.speed.servers import STEPSIGHT, library_copy, serving
from benchmarks.youcook2 import ANNOTATIONS, load_videos
from services.application import Application
from store.media import frame_at

EXAMPLES = Path(__file__).parents[2] / "examples"
TASK, DOCUMENT = "back up a project", "backup-procedure"
VIDEOS = ["backup-monday", "backup-tuesday", "backup-wednesday", "backup-thursday"]
STEPS = ["Check the folder size", "Delete the temporary files", "Compress the folder", "Inspect the archive"]
QUERIES = ["sort the rows", "pour in the milk", "tighten the wheel nuts", "sign the form"]
ROUNDS = range(len(VIDEOS))
# A first call gets a line of its own when it takes longer than this.
SLOW_FIRST_MS = 1000

Calls = dict[str, Callable[[int], object]]


def measure(bench: Bench) -> Iterator[Comparison]:
    small = _times(library_copy(bench, "examples", lambda app: ingest(app, EXAMPLES)))
    large = _times(library_copy(bench, "everything", partial(_fill_large, bench.data)))
    for what, (first, *later) in large.items():
        if later:
            yield Comparison(what, median(later), "ms", "on the examples", median(small[what][1:]))
        if first > SLOW_FIRST_MS or not later:
            yield Comparison(
                what + ", first call" * bool(later), first, "ms", "on the examples", small[what][0]
            )


def _fill_large(data: Path, app: Application) -> None:
    ingest(app, EXAMPLES, data / "youcook2" / ANNOTATIONS, data / "pages")
    # Before CrossTask, which has four videos of the same names.
    with TemporaryDirectory() as scratch:
        ingest_transcripts(app, load_videos(data), Path(scratch))
    ingest(app, data / "crosstask")


def _times(library: Path) -> dict[str, list[float]]:
    """Milliseconds for each round of each call. Every round has another input."""
    times: dict[str, list[float]] = {}

    def run(calls: Calls, rounds: range = ROUNDS) -> None:
        for what, call in calls.items():
            for number in rounds:
                started = time.perf_counter()
                call(number)
                times.setdefault(what, []).append(1000 * (time.perf_counter() - started))

    commands = _commands(library)
    run({f"{what}, no server": commands[what] for what in ("`search`", "`predict`")}, ROUNDS[:1])
    with serving(library) as client:
        run(_reading(client))
        run(_following(client))
        run(commands, ROUNDS[:2])
        run(_writing(client))
    return times


def _reading(client: httpx2.Client) -> Calls:
    def post(path: str, **body: Any) -> None:
        client.post(f"/v1/{path}", json=body)

    def get(path: str, **parameters: Any) -> None:
        client.get(f"/v1/{path}", params=parameters)

    return {
        "List 1,000 videos": lambda n: get("videos", limit=1000, offset=n),
        "List tasks": lambda n: get("tasks", offset=n),
        "List documents": lambda n: get("documents", offset=n),
        "A video": lambda n: get(f"videos/{VIDEOS[n]}"),
        "A frame": lambda n: get(f"videos/{VIDEOS[n]}/frame", time=10),
        "A task's graph": lambda n: get(f"tasks/{TASK}/graph"),
        "Search": lambda n: get("search", q=QUERIES[n]),
        "Search for 100 videos": lambda n: get("search", q=f"how to {QUERIES[n]}", limit=100),
        "Ask about order": lambda n: post("ask", question=f"What comes after I {STEPS[n].lower()}?"),
        "Ask to be shown": lambda n: post("ask", question=f"Show me how to {QUERIES[n]}"),
        "Predict": lambda n: post("predict", history=STEPS[: n + 1], task=TASK),
        "Predict, task not given": lambda n: post("predict", history=STEPS[: n + 1]),
        "Check": lambda n: post("check", steps=STEPS[n:], task=TASK),
        "Check 400 steps, task not given": lambda n: post("check", steps=STEPS[n:] + STEPS * 99),
        "Align with a document": lambda n: post("align", video=VIDEOS[n], document=DOCUMENT),
        "Align, document not given": lambda n: post("align", video=VIDEOS[n]),
        "Summarise": lambda n: post("summaries", video=VIDEOS[n]),
        "Summarise as MP4": lambda n: post("summaries", video=VIDEOS[n], format="mp4"),
        "Summarise by a query": lambda n: post("summaries", query=STEPS[n]),
        "Start a run": lambda n: post("runs", task=TASK),
        "Start a run, task not given": lambda n: post("runs"),
        "Recognise a video": lambda n: post("recognize", video=VIDEOS[n]),
        "A video's report": lambda n: get(f"videos/{VIDEOS[n]}/report"),
    }


def _following(client: httpx2.Client) -> Calls:
    """Each frame is from another scene, so each is encoded."""
    frames = [jpeg(frame_at(EXAMPLES / TASK / f"{video}.mp4", 8 * n, 360)) for n, video in enumerate(VIDEOS)]
    runs: list[str] = []

    def run(number: int) -> str:
        while len(runs) <= number:
            runs.append(client.post("/v1/runs").json()["id"])
        return f"/v1/runs/{runs[number]}"

    def stream(n: int) -> None:
        with connect(str(client.base_url.copy_with(scheme="ws", path=f"{run(1)}/stream"))) as socket:
            socket.send(frames[n])
            socket.recv()

    return {
        "A live frame by POST, task not given": lambda n: client.post(f"{run(0)}/frames", content=frames[n]),
        "A live frame by WebSocket, connecting included": stream,
    }


def _writing(client: httpx2.Client) -> Calls:
    def upload(n: int) -> None:
        text = f"# Water plant {n}\n\n1. Fill can {n}.\n2. Pour it on the soil.\n3. Empty the saucer."
        job = client.post("/v1/documents", files={"file": (f"plant-{n}.md", text)}).json()
        if client.get(f"/v1/jobs/{job['id']}", params={"wait": 60}).json()["state"] != "done":
            raise SystemExit("An upload failed.")

    def upload_and_run(n: int) -> None:
        upload(len(ROUNDS) + n)
        client.post("/v1/runs")

    return {
        "Rename a step": lambda n: client.patch(
            f"/v1/tasks/{TASK}/steps/{STEPS[n]}", json={"name": f"Do {n}"}
        ),
        "Add a document": upload,
        "Add a document, then start a run, task not given": upload_and_run,
        "Remove a document": lambda n: client.delete(f"/v1/documents/plant-{n}"),
    }


def _commands(library: Path) -> Calls:
    def stepsight(*words: str) -> None:
        subprocess.run([*STEPSIGHT, *words, "--library", library], check=True, stdout=subprocess.DEVNULL)

    return {
        "`videos`": lambda n: stepsight("videos"),
        "`search`": lambda n: stepsight("search", f"to {QUERIES[n]}"),
        "`graph`": lambda n: stepsight("graph", TASK),
        "`predict`": lambda n: stepsight("predict", *STEPS[: n + 1]),
        "`ask`": lambda n: stepsight("ask", f"What comes before I {STEPS[n + 1].lower()}?"),
        "`align`": lambda n: stepsight("align", VIDEOS[n], DOCUMENT),
        "`summarize`": lambda n: stepsight("summarize", VIDEOS[n]),
    }
