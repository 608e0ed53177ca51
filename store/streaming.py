"""A video that browsers can't play, as HLS: each piece is converted when it is asked for, and none is kept."""

import io
import math
from fractions import Fraction
from itertools import chain
from pathlib import Path
from typing import Any

import av

from core.cuts import Cut
from core.errors import NotFoundError
from store.cutting import (
    SAMPLE_RATE,
    Shot,
    audio_stream,
    faded_sound,
    frame_rate,
    shot_pictures,
    video_stream,
)
from store.media import EPSILON_SECONDS, open_media, origin_seconds, picture_stream, stated_seconds
from store.playback import sound_stream

AAC_SAMPLES = 1024
# 4.8 s: a whole number of AAC packets, so that the sound of pieces encoded apart joins without a gap.
PIECE_SECONDS = Fraction(225 * AAC_SAMPLES, SAMPLE_RATE)
# An AAC packet overlaps its neighbours, so this much is encoded on either side of a piece and dropped.
MARGIN_SAMPLES = 3 * AAC_SAMPLES
SHORT_SIDE = 720
# What every current browser plays, by the file's extension: picture codecs, then sound codecs.
_MP4 = ({"h264"}, {"aac", "mp3"})
PLAYABLE = {".mp4": _MP4, ".m4v": _MP4, ".mov": _MP4, ".webm": ({"vp8", "vp9"}, {"opus", "vorbis"})}
# B-frames and sound's priming move the first timestamp by less than this.
LATEST_ORIGIN_SECONDS = 0.2


def plays_in_browsers(path: Path) -> bool:
    """With its sound, seekable, and on the library's clock."""
    pictures, sounds = PLAYABLE.get(path.suffix.lower(), (set(), set()))
    with open_media(path) as container:
        picture, sound = picture_stream(container).cctx, sound_stream(container)
        return (
            container.format.name.startswith(("mov", "matroska"))
            and picture.codec.canonical_name in pictures
            and picture.pix_fmt in ("yuv420p", "yuvj420p")
            and (sound is None or sound.cctx.codec.canonical_name in sounds)
            and stated_seconds(container) is not None
            and origin_seconds(container) < LATEST_ORIGIN_SECONDS
        )


def playlist(duration_seconds: float) -> str:
    lines = ["#EXTM3U", "#EXT-X-VERSION:3", "#EXT-X-PLAYLIST-TYPE:VOD"]
    lines.append(f"#EXT-X-TARGETDURATION:{math.ceil(PIECE_SECONDS) + 1}")
    for number, (start, end) in enumerate(_pieces(duration_seconds)):
        lines += [f"#EXTINF:{float(end - start):.3f},", f"stream/{number}.ts"]
    return "\n".join([*lines, "#EXT-X-ENDLIST\n"])


def piece(source: Path, duration_seconds: float, number: int) -> bytes:
    """MPEG-TS with H.264 and AAC, timed as in the whole video."""
    pieces = _pieces(duration_seconds)
    if number >= len(pieces):
        raise NotFoundError(f"The video has {len(pieces)} pieces, counted from 0.")
    start, end = pieces[number]
    file = io.BytesIO()
    with open_media(source) as container, av.open(file, "w", format="mpegts") as output:
        picture, sound = picture_stream(container), sound_stream(container)
        rate = frame_rate(picture)
        first, last = math.ceil(start * rate), math.ceil(end * rate)
        shot = Shot(Cut(float(first / rate), float(last / rate)), first, last - first)
        pictures = shot_pictures(source, picture, [shot], rate, SHORT_SIDE)
        opening = next(pictures)
        video = video_stream(output, opening, rate)
        # A viewer is waiting. This preset also has no B-frames, which would shift the first piece's clock.
        video.cctx.options = {"preset": "ultrafast", "crf": "23"}
        audio = sound and audio_stream(output, sound)
        frames = chain([opening], pictures, [None])
        packets: list[av.Packet[Any]] = [packet for frame in frames for packet in video.encode(frame)]
        if audio:
            kept = range(round(start * SAMPLE_RATE), round(end * SAMPLE_RATE))
            span = range(max(kept.start - MARGIN_SAMPLES, 0), kept.stop + MARGIN_SAMPLES)
            sounds = chain(faded_sound(source, span.start / SAMPLE_RATE, span, audio), [None])
            packets += [packet for frame in sounds for packet in audio.encode(frame) if packet.pts in kept]
        output.mux(sorted(packets, key=lambda packet: (packet.dts or 0) * (packet.time_base or 0)))
    return file.getvalue()


def _pieces(duration_seconds: float) -> list[tuple[Fraction, Fraction]]:
    """A remainder of under a second joins the last piece, so that no piece is without a frame."""
    starts = [n * PIECE_SECONDS for n in range(max(1, math.ceil((duration_seconds - 1) / PIECE_SECONDS)))]
    end = Fraction(max(duration_seconds, EPSILON_SECONDS)).limit_denominator(1000)
    return list(zip(starts, [*starts[1:], end], strict=True))
