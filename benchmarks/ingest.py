"""The time and peak memory of `stepsight ingest`, for a 6-minute and a 60-minute video."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.speed.footage import repeat_video
from benchmarks.speed.servers import STEPSIGHT
from core.encoders import CPU_DEFAULT


def measure_command(video: Path, library: Path) -> tuple[float, float]:
    """The seconds and the peak resident megabytes of `stepsight ingest`, start-up included."""
    started = time.perf_counter()
    command = [*STEPSIGHT, "ingest", str(video), "--library", str(library), "--encoder", CPU_DEFAULT]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"Ingesting {video.name} failed.")
    return time.perf_counter() - started, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    takes = sorted((parser.parse_args().data / "handwash").glob("take*.mp4"))
    with tempfile.TemporaryDirectory() as scratch:
        # So that preparing the encoder, the first time, is in neither figure.
        repeat_video(takes[0], video := Path(scratch, "first.mp4"), 2)
        measure_command(video, Path(scratch, "first"))
        for minutes in (6, 60):
            repeat_video(takes[0], video := Path(scratch, f"{minutes}.mp4"), 60 * minutes)
            seconds, megabytes = measure_command(video, Path(scratch, f"library-{minutes}"))
            print(f"{minutes} minutes of video: {seconds:.0f} s, peak memory {megabytes:.0f} MB", flush=True)


if __name__ == "__main__":
    main()
