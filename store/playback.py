"""A video's picture and sound from any moment on, as a player would give them."""

import math
from collections.abc import Callable, Iterator
from itertools import chain
from pathlib import Path
from typing import Any

import av
import numpy as np
from av.audio.stream import AudioStream
from av.container import InputContainer
from av.stream import Disposition
from av.video.stream import VideoStream
from numpy.typing import NDArray

from core.errors import BadInputError
from core.limits import check_duration
from store.media import EPSILON_SECONDS, decoded, open_media, origin_seconds, picture_stream

# Timestamps jitter by less than this; a larger step is a gap or an overlap in the recording.
DRIFT_SECONDS = 0.04
# A sound decoder needs some packets to settle after a seek.
SETTLE_SECONDS = 0.5


def sound_stream(container: InputContainer) -> AudioStream | None:
    tracks = [track for track in container.streams.audio if track.cctx is not None]
    return max(tracks, key=lambda track: bool(track.disposition & Disposition.default), default=None)


def pictures_from(path: Path, seconds: float, rate: float) -> Iterator[av.VideoFrame]:
    """The frame on show at `seconds` and every 1/rate after it. The last one stays on show for ever."""
    shown, taken = None, 0
    for start_seconds, frame in _decoded(path, picture_stream, seconds):
        # A frame belongs to the nearest tick, so that rounded timestamps neither drop nor double it.
        while shown is not None and (taken + 0.5) / rate < start_seconds - seconds + EPSILON_SECONDS:
            yield shown
            taken += 1
        shown = frame
    if shown is None:
        raise BadInputError("No frame of the video can be decoded.")
    while True:
        yield shown


def sound_from(path: Path, seconds: float, rate: int, layout: str) -> Iterator[NDArray[np.float32]]:
    """Runs of (channels, samples) from `seconds` to the track's end, with silence where it has a gap."""
    played = 0
    resampler, resampling = av.AudioResampler(), None
    for start_seconds, frame in _decoded(path, sound_stream, seconds - SETTLE_SECONDS):
        # A broadcast or a joined recording may change its channels or its rate midway.
        if resampling != (sound := (frame.format.name, frame.layout.name, frame.sample_rate)):
            resampler, resampling = av.AudioResampler("fltp", layout, rate), sound
        frame.pts = None
        for resampled in resampler.resample(frame):
            samples = np.asarray(resampled.to_ndarray(), np.float32)
            gap = round((start_seconds - seconds) * rate) - played
            if not played or abs(gap) > DRIFT_SECONDS * rate:
                if gap > 0:
                    check_duration(start_seconds)
                    yield np.broadcast_to(np.float32(0), (len(samples), gap))
                    played += gap
                samples = samples[:, max(-gap, 0) :]
            played += samples.shape[1]
            yield samples


def _decoded(
    path: Path, choose: Callable[[InputContainer], VideoStream | AudioStream | None], seconds: float
) -> Iterator[tuple[float, Any]]:
    """(start, frame) to the end of the file, from a frame no later than `seconds` if there is one."""
    # MPEG streams have no index, so a seek there can land past its target: try again from further back.
    for lead_seconds in (0.0, 15.0, math.inf):
        with open_media(path) as container:
            if (stream := choose(container)) is None:
                return
            origin, expected, begun = origin_seconds(container), 0.0, False
            if from_middle := seconds > lead_seconds:
                container.seek(int((origin + seconds - lead_seconds) * av.time_base))
            for frame in chain.from_iterable(map(decoded, container.demux(stream))):
                start = expected if frame.pts is None else frame.time - origin
                if from_middle and not begun and (frame.pts is None or start > seconds + EPSILON_SECONDS):
                    break
                yield start, frame
                begun, expected = True, start + _length_seconds(frame, stream)
            if begun or not from_middle:
                return


def _length_seconds(frame: av.VideoFrame | av.AudioFrame, stream: VideoStream | AudioStream) -> float:
    if isinstance(frame, av.AudioFrame):
        return frame.samples / frame.sample_rate
    assert isinstance(stream, VideoStream)
    return 1 / float(stream.guessed_rate or 25)
