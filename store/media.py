"""Decodes video files as a stream, in constant memory: upright frames, timed as a player times them."""

import math
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import chain
from pathlib import Path
from typing import Any

import av
import numpy as np
from av.container import InputContainer
from av.stream import Disposition
from av.video.stream import VideoStream
from PIL import Image

from core.clock import clock
from core.errors import BadInputError
from core.limits import MAX_PIXELS, check_duration, check_picture
from store.hdr import standard_range
from store.thinning import thinned

# Only containers that hold their own data: a playlist (HLS, concat) would make FFmpeg open other files.
CONTAINERS = "mov,matroska,avi,gif,flv,mpegts,mpeg,ogg,asf,mxf,ivf,dv"
# FFmpeg then allocates no larger frame, whatever the stream claims.
DECODER_OPTIONS = {"max_pixels": str(MAX_PIXELS)}
NO_FRAME = f"No frame of the video can be decoded: it is damaged, or has more than {MAX_PIXELS:,} pixels."
# A header may overstate the length by a little; by more than this, the file was cut short.
MISSING_SECONDS, MISSING_SHARE = 1.5, 0.03
# Frames timed before earlier ones for longer than this are no glitch, and no time in the file means one frame.
BEHIND_SECONDS = 1.5
EPSILON_SECONDS = 1e-3


@contextmanager
def open_media(path: Path) -> Iterator[InputContainer]:
    if path.stat().st_size == 0:
        raise BadInputError("The file is empty.")
    try:
        container = av.open(
            path,
            options=DECODER_OPTIONS,
            container_options={"format_whitelist": CONTAINERS},
        )
    except av.FFmpegError as error:
        raise BadInputError(
            f"This is not a video, or it is damaged or cut short ({error.strerror})."
        ) from error
    with container:
        try:
            yield container
        except av.FFmpegError as error:
            raise BadInputError(f"The video can't be decoded ({error.strerror}).") from error


def picture_stream(container: InputContainer) -> VideoStream:
    for stream in container.streams.video:
        if not stream.disposition & Disposition.attached_pic:
            if stream.cctx is None:
                raise BadInputError("The video's codec is not supported.")
            check_picture(stream.cctx.width * float(stream.sample_aspect_ratio or 1), stream.cctx.height)
            stream.cctx.options |= DECODER_OPTIONS
            stream.cctx.thread_type = "AUTO"
            return stream
    raise BadInputError("The file has no picture.")


def origin_seconds(container: InputContainer) -> float:
    """The timestamp that a player shows as 0:00."""
    return (container.start_time or 0) / av.time_base


def stated_seconds(container: InputContainer) -> float | None:
    """The length in the header. A browser's WebM recording has none."""
    if not container.duration:
        return None
    seconds = container.duration / av.time_base
    # Matroska counts its duration from timestamp 0, the others from the first timestamp.
    return seconds - max(origin_seconds(container), 0) if "matroska" in container.format.name else seconds


def upright(frame: av.VideoFrame, stream: VideoStream, short_side: int | None = None) -> Image.Image:
    """The frame as a player shows it: square pixels, turned and mirrored. It is never enlarged."""
    width, height = frame.width * float(stream.sample_aspect_ratio or 1), frame.height
    check_picture(width, height)
    scale = min(1.0, short_side / min(width, height)) if short_side else 1.0
    size = max(1, round(width * scale)), max(1, round(height * scale))
    image: Image.Image = frame.to_image(width=size[0], height=size[1], interpolation="BICUBIC", threads=1)
    image = standard_range(image, frame.color_trc)
    if (display := frame.side_data.get("DISPLAYMATRIX")) is None:
        return image
    # The matrix sends (x, y) to (a x + c y, b x + d y).
    a, b, _, c, d = np.frombuffer(bytes(display), np.int32)[:5].tolist()
    if abs(b) > abs(a):
        image, a, d = image.transpose(Image.Transpose.TRANSPOSE), c, b
    if a < 0:
        image = image.transpose(Image.Transpose.FLIP_LEFT_RIGHT)
    return image.transpose(Image.Transpose.FLIP_TOP_BOTTOM) if d < 0 else image


def decoded(packet: av.Packet[Any]) -> list[Any]:
    """The packet's frames. As in a player, a damaged packet costs its frames and not the video."""
    # Theora repeats a frame with an empty packet. Only the last packet, which has no time, ends the stream.
    if packet.size or (packet.pts is None and packet.dts is None):
        with suppress(av.FFmpegError):
            return packet.decode()
    return []


class FrameSampler:
    """Yields (seconds, image) for the frame on show at 0, 1/rate, 2/rate, ...

    A frame that stays on show is yielded again as the same object. `seconds` is how far the file has been
    read, so after the last frame it is the true length.
    """

    def __init__(self, container: InputContainer, rate: float, short_side: int | None = None) -> None:
        self._container, self._rate, self._short_side = container, rate, short_side
        self._stream = picture_stream(container)
        self._origin = origin_seconds(container)
        self.seconds = 0.0

    def __iter__(self) -> Iterator[tuple[float, Image.Image]]:
        check_duration(stated_seconds(self._container) or 0)
        taken = 0
        for frame, until in self._showings():
            check_duration(until)
            due = max(1, self._due(until))
            if due > taken:
                image = upright(frame, self._stream, self._short_side)
                yield from ((index / self._rate, image) for index in range(taken, due))
                taken = due

    def _due(self, seconds: float) -> int:
        """How many frames are taken before this time."""
        return math.ceil((seconds - EPSILON_SECONDS) * self._rate)

    def _is_wanted(self, since: float, until: float) -> bool:
        return self._due(since - self._origin) < self._due(until - self._origin)

    def _showings(self) -> Iterator[tuple[av.VideoFrame, float]]:
        """Each frame that is decoded, with the time of the next."""
        shown, since, latest, behind_seconds = None, 0.0, 0.0, 0.0
        interval = 1 / float(self._stream.guessed_rate or 25)
        for frame in chain.from_iterable(
            map(decoded, thinned(self._packets(), self._stream, self._is_wanted))
        ):
            start = since + interval if frame.pts is None else frame.time - self._origin
            latest = max(latest, start)
            step = max(start - since, interval)
            behind_seconds = behind_seconds + step if start < latest - interval else 0.0
            if behind_seconds > BEHIND_SECONDS:
                raise BadInputError(
                    f"Its clock starts again at {clock(latest)}, as when recordings are joined end to end. "
                    "`ffmpeg -i FILE -c copy NEW.mp4` mends that."
                )
            if shown is not None:
                yield shown, start
            shown, since = frame, start
        if shown is None:
            raise BadInputError(NO_FRAME)
        self.seconds = max(self.seconds, since + EPSILON_SECONDS * 2)
        stated = stated_seconds(self._container) or 0
        if stated - self.seconds > max(MISSING_SECONDS, MISSING_SHARE * stated):
            raise BadInputError(f"The file is cut short: it ends after {self.seconds:.0f} of {stated:.0f} s.")
        yield shown, self.seconds

    def _packets(self) -> Iterator[av.Packet[Any]]:
        for packet in self._container.demux():
            stamp = packet.dts if packet.pts is None else packet.pts
            if stamp is not None and packet.time_base:
                end = float((stamp + (packet.duration or 0)) * packet.time_base) - self._origin
                self.seconds = max(self.seconds, end)
            if packet.stream_index == self._stream.index:
                yield packet


def frame_at(path: Path, seconds: float, short_side: int | None = None) -> Image.Image:
    """The frame on show at `seconds`, or the last one."""
    # MPEG streams have no index, so a seek there can land past its target: try again from further back.
    for lead_seconds in (0.0, 15.0, math.inf):
        with open_media(path) as container:
            stream = picture_stream(container)
            target = origin_seconds(container) + seconds + EPSILON_SECONDS
            if from_middle := seconds > lead_seconds:
                container.seek(int((target - lead_seconds) * av.time_base))
            shown = None
            for frame in (frame for packet in container.demux(stream) for frame in decoded(packet)):
                if frame.pts is not None and frame.time > target and (shown is not None or from_middle):
                    break
                shown = frame
            if shown is not None:
                return upright(shown, stream, short_side)
    raise BadInputError(NO_FRAME)
