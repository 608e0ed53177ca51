"""Leaves out the packets that no wanted frame depends on. The wanted frames decode to the very same pixels."""

import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, repeat
from typing import Any

import av
from av.video.stream import VideoStream

# These store when a frame is shown; AVI and the like store only the order of decoding.
TIMED_CONTAINERS = {"mov", "matroska", "mpegts", "flv"}
# Nothing after a key frame of these refers to anything before it.
CLOSED_CODECS = {"av1", "dnxhd", "mjpeg", "prores", "vp8", "vp9"}
# Where each keeps, in its extradata, the size of the length that precedes a NAL unit.
LENGTH_SIZE_AT = {"h264": 4, "hevc": 21}
# Encoders put a frame at most 16 places from where it is shown.
LOOK_AHEAD = 32
MOST_HELD = 300
PROGRESSIVE = 1  # FFmpeg's AVFieldOrder; 0 is unknown.


@dataclass(frozen=True)
class Role:
    """What a packet means to the others."""

    restarts: bool = False  # No later packet needs an earlier one.
    configures: bool = False  # It may hold settings that outlast a restart.
    disposable: bool = False  # No frame of its temporal layer refers to it.
    layer: int = 0


def thinned(
    packets: Iterable[av.Packet[Any]], stream: VideoStream, is_wanted: Callable[[float, float], bool]
) -> Iterator[av.Packet[Any]]:
    """`is_wanted` gets the timestamps, in seconds, between which a frame is on show. The first and last always are."""
    role_of, tick = _role_reader(stream), stream.time_base
    if role_of is None or not tick:
        yield from packets
        return
    ahead: deque[tuple[av.Packet[Any], Role]] = deque()
    stamps: deque[int] = deque(maxlen=2 * LOOK_AHEAD)
    # These wait for a wanted frame, which needs them, or for a restart, which shows that none does.
    held: list[av.Packet[Any]] = []
    top_layer = 0
    for arrived in chain(packets, repeat(None, LOOK_AHEAD)):
        if arrived is not None:
            ahead.append((arrived, role := role_of(arrived)))
            top_layer = max(top_layer, role.layer)
            if arrived.pts is not None and not arrived.is_discard:
                stamps.append(arrived.pts)
        if len(ahead) <= (0 if arrived is None else LOOK_AHEAD):
            continue
        packet, role = ahead.popleft()
        if role.restarts:
            held = []
        if packet.pts is None or role.configures or len(held) >= MOST_HELD:
            needed = True
        else:
            until = min((stamp for stamp in stamps if stamp > packet.pts), default=None)
            outermost = until is None or packet.pts <= min(stamps)
            needed = outermost or is_wanted(float(packet.pts * tick), float((until or 0) * tick))
        if needed:
            yield from (*held, packet)
            held = []
        elif not (role.disposable and role.layer == top_layer):
            held.append(packet)


def _role_reader(stream: VideoStream) -> Callable[[av.Packet[Any]], Role] | None:
    """None where it is not known what can be left out. An interlaced frame may be two packets."""
    codec, extradata = stream.cctx.codec.canonical_name, stream.cctx.extradata or b""
    timed = TIMED_CONTAINERS.intersection(stream.container.format.name.split(","))
    if not timed or stream.cctx.field_order > PROGRESSIVE:
        return None
    if codec in CLOSED_CODECS:
        return lambda packet: Role(restarts=packet.is_keyframe)
    if codec not in LENGTH_SIZE_AT:
        return None
    at = LENGTH_SIZE_AT[codec]
    length_size = extradata[at] % 4 + 1 if len(extradata) > at and extradata[0] == 1 else None
    read = _h264_role if codec == "h264" else _hevc_role
    return lambda packet: read(_headers(bytes(packet), length_size), packet.is_keyframe)


def _headers(data: bytes, length_size: int | None) -> Iterator[tuple[int, int]]:
    """The first two bytes of each NAL unit. Units follow their lengths, or else start codes."""
    if length_size is None:
        yield from ((found[1][0], found[1][1]) for found in re.finditer(b"\0\0\1(..)", data, re.DOTALL))
        return
    start = length_size
    while start + 1 < len(data):
        yield data[start], data[start + 1]
        start += int.from_bytes(data[start - length_size : start]) + length_size


def _h264_role(headers: Iterable[tuple[int, int]], configures: bool) -> Role:
    """ITU-T H.264, table 7-1. Only an IDR restarts: other key frames may be the start of a gradual refresh."""
    for first, _ in headers:
        importance, kind = first >> 5, first % 32
        if kind in (1, 5):
            return Role(restarts=kind == 5, configures=configures, disposable=importance == 0)
        configures |= kind in (7, 8)
    return Role(configures=True)


def _hevc_role(headers: Iterable[tuple[int, int]], configures: bool) -> Role:
    """ITU-T H.265, table 7-1."""
    for first, second in headers:
        kind, layer = first >> 1, second % 8 - 1
        if kind < 32:
            return Role(kind in (19, 20), configures, disposable=kind <= 14 and kind % 2 == 0, layer=layer)
        configures |= kind in (32, 33, 34)
    return Role(configures=True)
