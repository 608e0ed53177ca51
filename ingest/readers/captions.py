"""Speech from caption files (WebVTT, SRT, ASS, Whisper's JSON) and from a video's own subtitle track."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import av
import pysubs2
from av.stream import Disposition
from av.subtitles.stream import SubtitleStream
from av.subtitles.subtitle import AssSubtitle
from pydantic import BaseModel, FiniteFloat

from core.errors import BadInputError
from core.limits import MAX_ROWS, check_count
from core.media import video_name
from core.records import Utterance
from ingest.readers.cues import Cue, utterances
from ingest.readers.text import located, read_json, read_text
from store.media import open_media, origin_seconds

_STAMP = r"(?:(\d{1,4}):)?(\d{1,3}):(\d{1,2})(?:[.,:](\d{1,6}))?"
_TIMING = re.compile(rf"\s*{_STAMP}\s*[-\u2013\u2014]{{1,2}} ?>\s*{_STAMP}(?:\s|$)")
_BROKEN_TIMING = re.compile(r"\s*-?\d+:\S*\s*-->")
_VTT_BLOCK = re.compile(r"(?:NOTE|STYLE|REGION|WEBVTT)(?:\s|$)")
_LANGUAGES = (
    "af am ar az be bg bn bs ca cs cy da de el en es et eu fa fi fil fr ga gl gu he hi hr hu hy id is it iw "
    "ja ka kk km kn ko lt lv mk ml mn mr ms nb ne nl nn no pa pl pt ro ru si sk sl sq sr sv sw ta te th tl "
    "tr uk ur uz vi yue zh ara ces chi cze dan deu dut eng fra fre ger heb hin ita jpn kor nld nor pol por "
    "rus spa swe tur ukr und zho english french german italian portuguese spanish"
)
# yt-dlp writes monday.en-US.vtt and monday.en-orig.vtt, media centres monday.eng.sdh.srt.
_LANGUAGE_TAG = re.compile(
    rf"(?<=.)\.(?:{_LANGUAGES.replace(' ', '|')})(?:[-_][\w-]{{2,20}})?(?:\.(?:auto|cc|default|sdh))?$",
    re.IGNORECASE,
)
TEXT_CODECS = {"ass", "mov_text", "srt", "ssa", "subrip", "text", "webvtt"}


def caption_owners(path: Path) -> list[str]:
    """The videos that a caption or .info.json file may belong to, best first.

    The last is the name of the video that the file makes when it stands alone.
    """
    if path.name.lower().endswith(".info.json"):
        return [video_name(path.stem[: -len(".info")])]
    return list(dict.fromkeys(video_name(name) for name in (path.stem, _LANGUAGE_TAG.sub("", path.stem))))


def read_captions(path: Path) -> tuple[Utterance, ...]:
    if path.suffix.lower() == ".json":
        return utterances(_whisper_cues(read_json(path)))
    text = read_text(path)
    if not text.strip():
        raise BadInputError("The file is empty.")
    return utterances(_substation_cues(text) if "[script info]" in text[:200].lower() else _timed_cues(text))


def _timed_cues(text: str) -> Iterator[Cue]:
    """WebVTT and SRT. pysubs2 takes YouTube's word times for cues, and notes and cue names for speech."""
    check_count(text.count("-->"), MAX_ROWS, "cues")
    lines = text.splitlines()
    timings = {at: found for at, line in enumerate(lines) if (found := _TIMING.match(line))}
    is_vtt = text.lstrip().upper().startswith("WEBVTT")
    if not timings and not (is_vtt and "-->" not in text):
        raise BadInputError("These are not captions: no line reads like 00:00:01,000 --> 00:00:04,000.")
    while lines and not lines[-1].strip():
        lines.pop()
    # A download cut short in a cue's number or times still has all the cues before it.
    if len(lines) - 1 not in timings and re.fullmatch(r"\d+:[\d:.,\s>-]*", lines[-1]) and len(lines) > 2:
        cut = 2 if lines[-2].strip().isdigit() else 1
        lines = lines if lines[-cut - 1].strip() else lines[:-cut]
    for at, line in enumerate(lines):
        if at not in timings and _BROKEN_TIMING.match(line):
            raise BadInputError(f"Line {at + 1}: {line.strip()[:80]!r} is not a start and an end time.")
    numbered = any(line.strip().isdigit() for line in lines[: min(timings, default=0)])
    for (at, found), until in zip(timings.items(), [*list(timings)[1:], len(lines)], strict=False):
        body = lines[at + 1 : until]
        if until < len(lines):
            body = _without_next_name(body, numbered, is_vtt)
        blocks = re.split(r"\n\s*\n", "\n".join(body))
        said = [blocks[0], *(block for block in blocks[1:] if not (is_vtt and _VTT_BLOCK.match(block)))]
        yield Cue(_seconds(*found.groups()[:4]), _seconds(*found.groups()[4:]), "\n".join(said))


def _without_next_name(body: list[str], numbered: bool, is_vtt: bool) -> list[str]:
    last = max((at for at, line in enumerate(body) if line.strip()), default=0)
    stands_apart = last > 0 and not body[last - 1].strip()
    is_number = bool(body) and body[last].strip().isdigit() and (numbered or stands_apart)
    return body[:last] if is_number or (is_vtt and stands_apart and last == len(body) - 1) else body


def _seconds(hours: str | None, minutes: str, seconds: str, fraction: str | None) -> float:
    return int(hours or 0) * 3600 + int(minutes) * 60 + float(f"{seconds}.{fraction or 0}")


def _substation_cues(text: str) -> list[Cue]:
    try:
        events = pysubs2.SSAFile.from_string(text, "ass").events
    except (pysubs2.exceptions.Pysubs2Error, ValueError, TypeError, IndexError) as error:
        raise BadInputError(f"These are not readable ASS captions ({error}).") from error
    return [Cue(event.start / 1000, event.end / 1000, event.plaintext) for event in events if event.is_text]


class _WhisperSegment(BaseModel):
    start: FiniteFloat
    end: FiniteFloat | None
    text: str


def _whisper_cues(content: Any) -> Iterator[Cue]:
    """As Whisper, faster-whisper and WhisperX write it (segments), transformers (chunks) or whisper.cpp."""
    if isinstance(content, dict):
        content = next((content[k] for k in ("segments", "chunks", "transcription") if k in content), None)
    if not isinstance(content, list):
        raise BadInputError(
            'This JSON has no timed speech. Expected Whisper\'s {"segments": [{"start", "end", "text"}]}.'
        )
    for number, entry in enumerate(content, start=1):
        with located(f"Segment {number}"):
            match entry:
                case {"timestamp": [start, end]}:
                    entry = {**entry, "start": start, "end": end}
                case {"offsets": {"from": int(start), "to": int(end)}}:
                    entry = {**entry, "start": f"{start}e-3", "end": f"{end}e-3"}
            segment = _WhisperSegment.model_validate(entry)
        yield Cue(segment.start, segment.start if segment.end is None else segment.end, segment.text)


def embedded_captions(path: Path) -> tuple[Utterance, ...]:
    """From the default text track, else the English one, else the first. A forced track is not the speech."""
    with open_media(path) as container:
        tracks = [
            track
            for track in container.streams.subtitles
            if track.cctx is not None
            and track.cctx.name in TEXT_CODECS
            and not track.disposition & Disposition.forced
        ]
        if not tracks:
            return ()
        track = max(tracks, key=lambda t: (bool(t.disposition & Disposition.default), t.language == "eng"))
        origin = origin_seconds(container)
        return utterances(
            cue for packet in container.demux(track) for cue in _packet_cues(track, packet, origin)
        )


def _packet_cues(track: SubtitleStream, packet: av.Packet[Any], origin: float) -> Iterator[Cue]:
    if packet.pts is None or not packet.time_base:
        return
    start = float(packet.pts * packet.time_base) - origin
    end = start + float((packet.duration or 0) * packet.time_base)
    with suppress(av.InvalidDataError):
        for subtitle in track.decode(packet):
            if isinstance(subtitle, AssSubtitle):
                # FFmpeg gives every text format as an ASS event, whose ninth field is the text.
                event = pysubs2.SSAEvent(text=subtitle.ass.decode(errors="replace").split(",", 8)[-1])
                yield Cue(start, end, event.plaintext)
