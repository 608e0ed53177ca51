"""Live sources of frames: a camera, the screen, or a stream's URL. Only the `follow` command opens them."""

import os
import re
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from urllib.parse import urlsplit

import av
from av.container import InputContainer
from PIL.Image import Image

from core.errors import BadInputError, UnavailableError
from store.media import FrameSampler, picture_stream, upright

SCHEMES = ("rtsp", "rtsps", "rtmp", "rtmps", "http", "https", "srt", "udp", "tcp")
# Without `file`: a playlist on a server must not be able to read this machine's disk.
PROTOCOLS = ",".join((*SCHEMES, "rtp", "srtp", "tls", "crypto"))
TIMEOUT_SECONDS = 15.0


def is_live(source: str) -> bool:
    return bool(_device(source)) or source.lower().startswith(tuple(f"{scheme}://" for scheme in SCHEMES))


def live_frames(source: str, short_side: int | None) -> Iterator[tuple[float, Image]]:
    """The newest frame, once a second. A URL of a recorded video gives every one of its seconds instead."""
    name, kind = _device(source) or (source, None)
    options = {"protocol_whitelist": PROTOCOLS, "rtsp_flags": "prefer_tcp"} if kind is None else {}
    if kind == "avfoundation":
        options["framerate"] = "30"
    try:
        with av.open(name, format=kind, options=options, timeout=TIMEOUT_SECONDS) as container:
            recorded = kind is None and container.duration
            yield from FrameSampler(container, 1, short_side) if recorded else _newest(container, short_side)
    except av.FFmpegError as error:
        raise UnavailableError(f"Can't read {_without_secrets(name)}: {error.strerror}.") from None
    except ValueError as error:
        raise BadInputError(f"This build of FFmpeg can't open {_without_secrets(source)}.") from error


def _device(source: str) -> tuple[str, str] | None:
    """FFmpeg's name and format for `screen`, a camera's number, `/dev/videoN` or Windows' `video=NAME`."""
    if source == "screen":
        screens = {"darwin": ("Capture screen 0", "avfoundation"), "win32": ("desktop", "gdigrab")}
        return screens.get(sys.platform, (os.environ.get("DISPLAY", ":0"), "x11grab"))
    if numbered := re.fullmatch(r"camera|(?:camera:?)?(\d+)", source):
        number = numbered[1] or "0"
        cameras = {"darwin": (number, "avfoundation"), "win32": (number, "vfwcap")}
        return cameras.get(sys.platform, (f"/dev/video{number}", "v4l2"))
    if source.startswith(("/dev/video", "/dev/v4l/")):
        return source, "v4l2"
    return (source, "dshow") if source.startswith("video=") else None


def _newest(container: InputContainer, short_side: int | None) -> Iterator[tuple[float, Image]]:
    """A thread keeps reading, so that frames never queue up behind a slow caller."""
    stream = picture_stream(container)
    # Frame threads would hold each picture back by several frames.
    stream.cctx.thread_type = "SLICE"
    newest: list[av.VideoFrame] = []
    failures: list[av.FFmpegError] = []
    stop = threading.Event()

    def read() -> None:
        try:
            for packet in container.demux(stream):
                if stop.is_set():
                    break
                with suppress(av.InvalidDataError):
                    newest[:] = stream.decode(packet)[-1:] or newest
        except av.FFmpegError as error:
            failures.append(error)

    reader = threading.Thread(target=read, daemon=True)
    reader.start()
    try:
        while reader.is_alive() and not newest:
            reader.join(0.02)
        began = time.monotonic()
        while reader.is_alive():
            second = int(time.monotonic() - began)
            yield float(second), upright(newest[0], stream, short_side)
            reader.join(max(began + second + 1.001 - time.monotonic(), 0))
    finally:
        stop.set()
        reader.join()
    if failures:
        raise failures[0]


def _without_secrets(source: str) -> str:
    """Camera URLs carry passwords, before the host or in the query."""
    if "://" not in source:
        return source
    return (
        f"{source.partition('://')[0]}://{urlsplit('//' + source.rpartition('@')[2].split('://')[-1]).netloc}"
    )
