"""The whole of ingest, stores and step inference included, beside a script that only embeds frames."""

import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from benchmarks.libraries import ingest
from benchmarks.speed.footage import EXAMPLES, repeat_video, write_full_hd
from benchmarks.speed.plain_script import ENCODER, PlainScript
from benchmarks.speed.row import Bench, Comparison
from core.settings import Settings
from model.models import Models
from services.application import Application

# One silent take of each task, since the script does not listen.
SCREENS = ("backup-tuesday", "chart-cafe", "expense-zurich")
MADE_SECONDS, REPEATED_SECONDS = 10, 50


def full_hd(bench: Bench, codec: str, pixels: str) -> Path:
    def fill(folder: Path) -> None:
        clips = sorted((bench.data / "clips").glob("*.mp4"))[::5]
        write_full_hd(clips, folder / "once.mp4", MADE_SECONDS, codec, pixels)
        repeat_video(folder / "once.mp4", folder / "video.mp4", REPEATED_SECONDS)

    return bench.cached(f"1080p-{codec}", fill) / "video.mp4"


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
