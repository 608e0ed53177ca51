"""Ingest speed beside a plain script, and peak memory for a 6-minute and a 60-minute video."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from itertools import count
from pathlib import Path

import av
import open_clip
import torch

from benchmarks.libraries import ingest
from core.encoders import CPU_DEFAULT, PRESETS
from core.settings import Settings
from model.hub import model_folder
from services.application import Application

ENCODER = PRESETS[CPU_DEFAULT]
STEPSIGHT = [sys.executable, "-c", "from services.cli.main import main; main()"]


def plain_speed(videos: list[Path]) -> float:
    """Seconds of video a second: PyAV, a frame a second, open_clip in fp32, batches of 16, nothing stored."""
    model, _, preprocess = open_clip.create_model_and_transforms(
        f"local-dir:{model_folder(ENCODER, 'open_clip*.safetensors')}"
    )
    started, seconds = time.perf_counter(), 0
    for video in videos:
        images: list[torch.Tensor] = []
        with av.open(str(video)) as container:
            for frame in container.decode(video=0):
                if frame.time >= len(images):
                    images.append(preprocess(frame.to_image()))  # type: ignore[no-untyped-call]
        with torch.inference_mode():
            for batch in torch.split(torch.stack(images), 16):
                model.eval().encode_image(batch)
        seconds += len(images)
    return seconds / (time.perf_counter() - started)


def own_speed(videos: list[Path], library: Path) -> float:
    """The same for the whole pipeline, stores included. Neither counts loading the encoder."""
    with closing(Application(Settings(library=library, encoder=ENCODER, device="cpu"))) as app:
        app.models.frame_encoder(ENCODER)
        started = time.perf_counter()
        ingest(app, *videos)
        return sum(video.duration for video in app.stores.graph.videos()) / (time.perf_counter() - started)


def repeat_video(source: Path, target: Path, seconds: float) -> None:
    """The source's picture over and over, without encoding it again."""
    with av.open(str(target), "w") as output, av.open(str(source)) as first:
        original = first.streams.video[0]
        stream, length = output.add_stream_from_template(original), original.duration or 0
        for lap in count():
            with av.open(str(source)) as container:
                for packet in container.demux(video=0):
                    if packet.dts is not None and packet.pts is not None:
                        packet.pts, packet.dts = packet.pts + lap * length, packet.dts + lap * length
                        if packet.dts * (original.time_base or 1) >= seconds:
                            return
                        packet.stream = stream
                        output.mux(packet)


def measure_command(video: Path, library: Path) -> tuple[float, float]:
    """The seconds and the peak resident megabytes of `stepsight ingest`, start-up included."""
    started = time.perf_counter()
    command = [*STEPSIGHT, "ingest", str(video), "--library", str(library), "--encoder", ENCODER]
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
        # First, while this process is small: a child's peak starts at its parent's size.
        for minutes in (6, 60):
            repeat_video(takes[0], video := Path(scratch, f"{minutes}.mp4"), 60 * minutes)
            seconds, megabytes = measure_command(video, Path(scratch, f"library-{minutes}"))
            print(f"{minutes} minutes of video: {seconds:.0f} s, peak memory {megabytes:.0f} MB", flush=True)
        own, plain = own_speed(takes[-2:], Path(scratch, "library")), plain_speed(takes[-2:])
        print(f"Seconds of video a second: {own:.1f}; plain script {plain:.1f}; {own / plain:.1f}x")


if __name__ == "__main__":
    main()
