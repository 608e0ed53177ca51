"""A video's sound as a stream, in constant memory."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import av
import numpy as np
from av.audio.stream import AudioStream
from av.container import InputContainer
from av.stream import Disposition

from model.voice import SAMPLE_RATE, Samples
from store.media import open_media, origin_seconds

CHUNK_SAMPLES = 2**18
# Timestamps jitter by less than this; a longer gap is a pause in the recording.
GAP_SECONDS = 0.1


def read_audio(path: Path) -> Iterator[Samples]:
    """16 kHz mono in chunks of `CHUNK_SAMPLES`, the last shorter. Sample n plays at n / 16000 seconds.

    A file without sound yields nothing.
    """
    with open_media(path) as container:
        tracks = [track for track in container.streams.audio if track.codec_context is not None]
        if not tracks:
            return
        track = max(tracks, key=lambda track: bool(track.disposition & Disposition.default))
        chunk, filled = np.zeros(CHUNK_SAMPLES, np.float32), 0
        for samples in _as_played(container, track):
            while len(samples):
                taken = min(len(samples), CHUNK_SAMPLES - filled)
                chunk[filled : filled + taken] = samples[:taken]
                samples, filled = samples[taken:], filled + taken
                if filled == CHUNK_SAMPLES:
                    yield chunk.copy()
                    filled = 0
        if filled:
            yield chunk[:filled]


def _as_played(container: InputContainer, track: AudioStream) -> Iterator[Samples]:
    """With silence where the track starts late or has a gap."""
    origin, played_seconds = origin_seconds(container), 0.0
    resampler, resampling = av.AudioResampler(), None
    for frame in _decoded(container, track):
        gap_seconds = 0.0 if frame.time is None else frame.time - origin - played_seconds
        if gap_seconds > GAP_SECONDS:
            yield np.broadcast_to(np.float32(0), round(gap_seconds * SAMPLE_RATE))
            played_seconds += gap_seconds
        played_seconds += frame.samples / frame.sample_rate
        # A broadcast or a joined recording may change its channels or its rate midway.
        if resampling != (sound := (frame.format.name, frame.layout.name, frame.sample_rate)):
            resampler, resampling = av.AudioResampler("flt", "mono", SAMPLE_RATE), sound
        for mono in resampler.resample(frame):
            yield np.asarray(mono.to_ndarray()[0], np.float32)


def _decoded(container: InputContainer, track: AudioStream) -> Iterator[av.AudioFrame]:
    for packet in container.demux(track):
        with suppress(av.FFmpegError):  # A damaged packet becomes a gap.
            yield from track.decode(packet)
