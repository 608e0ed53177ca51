"""Adding one video to a library of 10,000, and starting a server on it, against the same with 100.

Both libraries have CrossTask's 18 tasks, so the large one's tasks have some 550 videos each: the hard case, since
a task's graph is mined again when it gains a video. Each video is a CrossTask annotation squeezed into 30 s, with
made-up frames. The videos that are added are real clips.
"""

from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial
from itertools import cycle, islice, zip_longest
from pathlib import Path

import httpx2
import numpy as np

from benchmarks.speed.row import Bench, Comparison, median_ms
from benchmarks.speed.servers import library_copy, serving
from core.names import short_hash
from core.records import Frames, Segment, StoredFile, Video
from ingest.readers.annotation import Annotation
from ingest.readers.annotations import read_annotations
from ingest.readers.datasets import CROSSTASK_TASKS
from model.sentences import unit_rows
from services.application import Application
from store.changes import Change

SMALL, LARGE = 100, 10_000
SECONDS, DIMENSIONS = 30, 768
STARTS, ADDITIONS = 3, 5


def measure(bench: Bench) -> Iterator[Comparison]:
    annotations = read_annotations(next((bench.data / "crosstask").rglob(CROSSTASK_TASKS)))
    libraries = [
        library_copy(bench, f"videos-{count}", partial(_fill, annotations, count)) for count in (LARGE, SMALL)
    ]

    def line(what: str, times: list[float]) -> Comparison:
        return Comparison(what, times[0], "ms", f"with {SMALL}", times[1], "at most 2x worse")

    starts = median_ms(range(STARTS), *(partial(_start, library) for library in libraries))
    yield line(f"Starting a server on {LARGE:,} videos, listing them and stopping", starts)
    clips = iter(sorted((bench.data / "clips").rglob("*.mp4")))
    with ExitStack() as stack:
        servers = [stack.enter_context(serving(library)) for library in libraries]
        for what, example in (("with its steps", annotations[0]), ("without labels", None)):
            adders = [partial(_add, server, annotations[0].task or "", example) for server in servers]
            median_ms([next(clips)], *adders)  # The models load.
            yield line(
                f"Adding a 5 s video to {LARGE:,}, {what}", median_ms(islice(clips, ADDITIONS), *adders)
            )


def _start(library: Path, _: int) -> None:
    with serving(library) as server:
        server.get("/v1/videos")


def _add(server: httpx2.Client, task: str, example: Annotation | None, clip: Path) -> None:
    files = [("file", (clip.name, clip.read_bytes()))]
    if example:
        rows = [f'{clip.stem},"{s.step}",{at},{at + 1}' for at, s in enumerate(example.segments[:4])]
        files.append(("file", ("steps.csv", "\n".join(["video,step,start,end", *rows]).encode())))
    job = server.post("/v1/videos", files=files, data={"task": task}).json()
    while job["state"] in ("queued", "running"):
        job = server.get(f"/v1/jobs/{job['id']}", params={"wait": 60}).json()
    if {outcome["status"] for outcome in job["files"]} != {"added"}:
        raise RuntimeError(f"{clip.name} was not added: {job}")


def _fill(annotations: list[Annotation], count: int, app: Application) -> None:
    library, chance = app.stores.library, np.random.default_rng(0)
    library.adopt_encoder(app.models.default_encoder())
    tasks = [
        [a for a in annotations if a.task == task] for task in sorted({a.task or "" for a in annotations})
    ]
    in_turn = [annotation for row in zip_longest(*tasks) for annotation in row if annotation]
    change, looks = Change(), dict[str, np.ndarray]()
    for number, annotation in enumerate(islice(cycle(in_turn), count)):
        video = _squeezed(annotation, number)
        rows = np.tile(chance.normal(size=DIMENSIONS), (SECONDS, 1))
        for segment in video.segments:
            look = looks.setdefault(segment.step, chance.normal(size=DIMENSIONS))
            rows[int(segment.start_seconds) : int(segment.end_seconds) + 1] += 0.3 * look
        library.put_frames(video.id, Frames(np.arange(SECONDS, dtype=np.float64), unit_rows(rows)))
        change.videos[video.id] = video
    with app.indexer.writing():
        app.indexer.commit(change)


def _squeezed(annotation: Annotation, number: int) -> Video:
    scale = SECONDS / max(segment.end_seconds for segment in annotation.segments)
    return Video(
        id=short_hash(f"video {number}"),
        name=f"video{number}",
        task=annotation.task,
        task_source="annotation",
        duration_seconds=SECONDS,
        content="pixels",
        file=StoredFile(path=f"absent/video{number}.mp4", size_bytes=0, modified_ns=0),
        segments=tuple(
            Segment(step=s.step, start_seconds=s.start_seconds * scale, end_seconds=s.end_seconds * scale)
            for s in annotation.segments
        ),
    )
