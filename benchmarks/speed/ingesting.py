"""The whole of ingest, stores and step inference included, beside a script that only embeds frames."""

import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from benchmarks.libraries import ingest
from benchmarks.speed.footage import EXAMPLES, full_hd, repeat_video
from benchmarks.speed.plain_script import ENCODER, PlainScript
from benchmarks.speed.row import Bench, Comparison
from core.settings import Settings
from model.models import Models
from services.application import Application

# One silent take of each task, since the script does not listen.
SCREENS = ("backup-tuesday", "chart-cafe", "expense-zurich")


def own_seconds(videos: list[Path], library: Path, models: Models) -> tuple[float, float]:
    """The seconds that ingest takes, and the seconds of video."""
    with closing(Application(Settings(library=library, encoder=ENCODER), models=models)) as app:
        started = time.perf_counter()
        ingest(app, *videos)
        return time.perf_counter() - started, sum(video.duration for video in app.stores.graph.videos())


def measure(bench: Bench) -> Iterator[Comparison]:
    *_, warming, take = sorted((bench.data / "handwash").glob("take*.mp4"))
    kinds = {
        "handwash": ([take], "3x"),
        "1080p H.264": ([full_hd(bench, "libx264", "yuv420p")], "3x"),
        "1080p 10-bit HEVC": ([full_hd(bench, "libx265", "yuv420p10le")], ""),
        "screen recordings": ([next(EXAMPLES.glob(f"*/{name}.mp4")) for name in SCREENS], "10x"),
    }
    models, script = Models(Settings(device="cpu")), PlainScript()
    # Neither side counts loading its models.
    repeat_video(warming, bench.scratch / "warming.mp4", 5)
    own_seconds([bench.scratch / "warming.mp4"], bench.scratch / "warming", models)
    for kind, (videos, target) in kinds.items():
        own, length = own_seconds(videos, bench.scratch / kind, models)
        started = time.perf_counter()
        for video in videos:
            script.embed(video)
        plain = time.perf_counter() - started
        yield Comparison(
            f"Ingest of {kind}", length / own, "s of video/s", "a plain script", length / plain, target, True
        )
