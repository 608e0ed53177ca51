"""Joins stretches of a video into one MP4 (H.264 and AAC), as a stream and in constant memory."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from heapq import merge
from itertools import chain, islice, repeat
from pathlib import Path

import av
import numpy as np
from av.audio.stream import AudioStream
from av.container import OutputContainer
from av.video.frame import PictureType
from av.video.reformatter import ColorRange, Colorspace, VideoReformatter
from av.video.stream import VideoStream

from core.cuts import Cut
from store.media import open_media, picture_stream, upright
from store.playback import pictures_from, sound_from, sound_stream

SHORT_SIDE = 1080
SLOWEST_RATE, FASTEST_RATE = Fraction(10), Fraction(60)
SAMPLE_RATE = 48_000
# Sound that stops in the middle of a wave clicks.
FADE_SAMPLES = 240
# FFmpeg's numbers for the colour matrices that a turned frame can be converted back to.
MATRICES = {1: Colorspace.ITU709, 9: Colorspace.BT2020}
RGB_MATRIX = 0


@dataclass(frozen=True)
class Shot:
    """A cut in whole frames. Picture and sound both count from `first`, so they can't drift apart."""

    cut: Cut
    first: int
    frames: int


def cut_video(source: Path, cuts: Sequence[Cut], target: Path) -> None:
    """Writes `cuts` of `source` one after another, upright and with a chapter each."""
    with open_media(source) as container:
        _write(source, picture_stream(container), sound_stream(container), cuts, target)


def _write(
    source: Path, picture: VideoStream, sound: AudioStream | None, cuts: Sequence[Cut], target: Path
) -> None:
    rate = frame_rate(picture)
    shots, first = [], 0
    for cut in cuts:
        shots.append(Shot(cut, first, max(1, int(cut.seconds * rate + 1e-6))))
        first += shots[-1].frames
    with av.open(str(target.absolute()), "w", format="mp4", options={"movflags": "+faststart"}) as output:
        pictures = shot_pictures(source, picture, shots, rate, SHORT_SIDE)
        opening = next(pictures)
        video = video_stream(output, opening, rate)
        audio = sound and audio_stream(output, sound)
        output.set_chapters(
            [
                {
                    "id": number,
                    "start": shot.first,
                    "end": shot.first + shot.frames,
                    "time_base": 1 / rate,
                    "metadata": {"title": shot.cut.step or ""},
                }
                for number, shot in enumerate(shots)
            ]
        )
        sounds = _sounds(source, shots, rate, audio) if audio else iter(())
        frames: Iterator[av.VideoFrame | av.AudioFrame] = merge(
            chain([opening], pictures), sounds, key=lambda frame: frame.time or 0.0
        )
        for frame in frames:
            if isinstance(frame, av.VideoFrame):
                output.mux(video.encode(frame))
            elif audio:
                output.mux(audio.encode(frame))
        output.mux(video.encode(None))
        if audio:
            output.mux(audio.encode(None))


def frame_rate(picture: VideoStream) -> Fraction:
    rate = Fraction(guess.numerator, guess.denominator) if (guess := picture.guessed_rate) else Fraction(25)
    return min(max(rate, SLOWEST_RATE), FASTEST_RATE).limit_denominator(1001)


def audio_stream(output: OutputContainer, like: AudioStream) -> AudioStream:
    layout = "mono" if like.cctx.layout.nb_channels == 1 else "stereo"
    return output.add_stream("aac", rate=SAMPLE_RATE, layout=layout)


def video_stream(output: OutputContainer, like: av.VideoFrame, rate: Fraction) -> VideoStream:
    video = output.add_stream("libx264", rate=rate, options={"preset": "veryfast", "crf": "21"})
    assert isinstance(video, VideoStream)
    codec = video.cctx
    codec.width, codec.height, codec.pix_fmt = like.width, like.height, "yuv420p"
    codec.colorspace, codec.color_range = like.colorspace, ColorRange.MPEG
    codec.color_primaries, codec.color_trc = like.color_primaries, like.color_trc
    codec.thread_type = "AUTO"
    return video


def shot_pictures(
    source: Path, stream: VideoStream, shots: Sequence[Shot], rate: Fraction, short_side: int
) -> Iterator[av.VideoFrame]:
    """Every frame in the size of the first, since a recording may change its size midway."""
    reformatter, size = VideoReformatter(), None
    for shot in shots:
        shown = islice(pictures_from(source, shot.cut.start_seconds, float(rate)), shot.frames)
        for index, frame in enumerate(shown):
            # H.264 in 4:2:0 needs even sides.
            size = size or [max(2, side - side % 2) for side in upright(frame, stream, short_side).size]
            picture, matrix = frame, None
            if frame.side_data.get("DISPLAYMATRIX") is not None or frame.colorspace == RGB_MATRIX:
                picture = av.VideoFrame.from_image(upright(frame, stream, short_side))
                picture.color_primaries, picture.color_trc = frame.color_primaries, frame.color_trc
                matrix = MATRICES.get(frame.colorspace, Colorspace.ITU601)
            picture = reformatter.reformat(
                picture,
                size[0],
                size[1],
                "yuv420p",
                dst_colorspace=matrix,
                src_color_range=picture.color_range,
                dst_color_range=ColorRange.MPEG,
            )
            picture.pts, picture.time_base, picture.duration = shot.first + index, 1 / rate, 1
            picture.pict_type = PictureType.NONE if index else PictureType.I
            yield picture


def _sounds(
    source: Path, shots: Sequence[Shot], rate: Fraction, audio: AudioStream
) -> Iterator[av.AudioFrame]:
    for shot in shots:
        first, last = (round(frame / rate * SAMPLE_RATE) for frame in (shot.first, shot.first + shot.frames))
        yield from faded_sound(source, shot.cut.start_seconds, range(first, last), audio)


def faded_sound(source: Path, seconds: float, span: range, audio: AudioStream) -> Iterator[av.AudioFrame]:
    """The sound from `seconds` on, as the samples numbered by `span`, fading in and out."""
    layout = audio.cctx.layout.name
    silence = repeat(np.zeros((audio.cctx.layout.nb_channels, SAMPLE_RATE), np.float32))
    runs = chain(sound_from(source, seconds, SAMPLE_RATE, layout), silence)
    pieces = (run[:, at : at + SAMPLE_RATE] for run in runs for at in range(0, run.shape[1], SAMPLE_RATE))
    position = span.start
    while position < span.stop:
        samples = next(pieces)[:, : span.stop - position]
        places = position + np.arange(samples.shape[1])
        fade = np.minimum(np.minimum(places - span.start, span.stop - 1 - places) / FADE_SAMPLES, 1)
        faded = np.ascontiguousarray(np.nan_to_num(samples) * fade, np.float32)
        frame = av.AudioFrame.from_ndarray(faded, "fltp", layout)
        frame.sample_rate, frame.pts, frame.time_base = SAMPLE_RATE, position, Fraction(1, SAMPLE_RATE)
        yield frame
        position += samples.shape[1]
