"""Videos to time, made from the real ones."""

from collections.abc import Iterator
from fractions import Fraction
from itertools import count, islice
from pathlib import Path

import av
import numpy as np
from PIL.Image import Image

from benchmarks.speed.row import Bench
from store.media import FrameSampler, open_media

EXAMPLES = Path(__file__).parents[2] / "examples"
WIDTH, HEIGHT, RATE = 1920, 1080, Fraction(30_000, 1001)
BITS_PER_SECOND = 12_000_000
GRAIN_LEVELS = 3
MADE_SECONDS, REPEATED_SECONDS = 10, 50


def frames_of(video: Path, rate: float, short_side: int | None = None) -> list[Image]:
    with open_media(video) as container:
        return [image for _, image in FrameSampler(container, rate, short_side)]


def full_hd(bench: Bench, codec: str, pixels: str) -> Path:
    def fill(folder: Path) -> None:
        clips = sorted((bench.data / "clips").glob("*.mp4"))[::5]
        write_full_hd(clips, folder / "once.mp4", MADE_SECONDS, codec, pixels)
        repeat_video(folder / "once.mp4", folder / "video.mp4", REPEATED_SECONDS)

    return bench.cached(f"1080p-{codec}", fill) / "video.mp4"


def write_full_hd(clips: list[Path], target: Path, seconds: float, codec: str, pixels: str) -> None:
    """The clips enlarged, with a sensor's grain and at a camera's bit rate, which is what decoding costs."""
    with av.open(str(target), "w") as output:
        options = {"preset": "veryfast"} | ({"x265-params": "log-level=none"} if codec == "libx265" else {})
        stream = output.add_stream(codec, rate=RATE, options=options)
        assert isinstance(stream, av.VideoStream)
        coder = stream.cctx
        coder.width, coder.height, coder.pix_fmt, coder.bit_rate = WIDTH, HEIGHT, pixels, BITS_PER_SECOND
        for frame in islice(_grainy(clips), round(seconds * RATE)):
            output.mux(stream.encode(frame))
        output.mux(stream.encode())


def _grainy(clips: list[Path]) -> Iterator[av.VideoFrame]:
    random = np.random.default_rng(0)
    grain = random.normal(0, GRAIN_LEVELS, (2 * HEIGHT, WIDTH)).round().astype(np.int16)
    for clip in clips:
        with av.open(str(clip)) as container:
            for frame in container.decode(video=0):
                planes = frame.to_ndarray(width=WIDTH, height=HEIGHT, format="yuv420p")
                top = random.integers(HEIGHT)
                planes[:HEIGHT] = (planes[:HEIGHT] + grain[top : top + HEIGHT]).clip(0, 255)
                yield av.VideoFrame.from_ndarray(planes, "yuv420p")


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
