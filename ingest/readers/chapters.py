"""Chapters as segments, from yt-dlp's .info.json or from the video file."""

import re
from collections.abc import Sequence
from pathlib import Path

from pydantic import BaseModel, ConfigDict, FiniteFloat

from core.errors import BadInputError
from core.limits import MAX_SEGMENTS, MAX_TEXT, check_count, check_time
from core.records import Record, Seconds, Segment, Text
from ingest.readers.annotation import Time
from ingest.readers.text import located, read_json
from store.media import open_media, origin_seconds

_NUMBERING = re.compile(
    r"^(?:(?:step|part|chapter)\s*#?\d+\s*[-\u2013\u2014:.)|]|\d{1,2}(?:[.):]|\s[-\u2013\u2014])\s|[-\u2013•*]\s)\s*",
    re.IGNORECASE,
)
_FILLER = (
    r"intro(?:duction|duccion|ducción)?|einleitung|outro|opening|welcome|teaser|preview|overview|recap|summary"
    r"|conclusions?|closing(?: thoughts| remarks)?|final (?:thoughts|words)|wrap ?up|(?:the )?end(?:ing)?"
    r"|end ?(?:screen|cards?|credits)|credits|bloopers|outtakes|disclaimer|ads?|ad break|advert(?:isement)?"
    r"|(?:a word from )?(?:our |today s )?sponsor(?:s|ship|ed)?(?: message| segment)?|sponsored by .*"
    r"|sponsorblock .*|(?:please )?(?:like and )?subscribe|thanks?(?: you)?(?: for watching)?|goodbye"
    r"|untitled(?: chapter)?(?: \d+)?|(?:chapter|kapitel|chapitre|capítulo|scene) \d+|\d+(?: \d+)+"
)
# Matched against a title's words alone, and whole: "Introduce the yeast" and "End of the cable" are steps.
_NO_STEP = re.compile(rf"(?:{_FILLER})(?: (?:and )?(?:{_FILLER}))?")


class VideoInfo(Record):
    title: Text | None = None
    duration_seconds: Seconds | None = None
    chapters: tuple[Segment, ...] = ()


class _Chapter(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    start_time: FiniteFloat
    end_time: FiniteFloat | None = None
    title: str | None = None


class _Info(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    title: str | None = None
    duration: Time | None = None
    chapters: list[_Chapter] | None = None


def read_info(path: Path) -> VideoInfo:
    content = read_json(path)
    if not isinstance(content, dict) or not content.keys() & _Info.model_fields.keys():
        raise BadInputError("This is not yt-dlp's .info.json: it has no title, duration or chapters.")
    with located("yt-dlp's info"):
        info = _Info.model_validate(content)
        chapters = _segments(info.chapters or (), info.duration)
        title = (info.title or "")[:MAX_TEXT].strip() or None
        return VideoInfo(title=title, duration_seconds=info.duration, chapters=chapters)


def container_chapters(path: Path) -> tuple[Segment, ...]:
    with open_media(path) as container:
        origin = origin_seconds(container)
        chapters = [
            _Chapter(
                start_time=float(chapter["start"] * tick) - origin,
                end_time=float(chapter["end"] * tick) - origin,
                title=_title(chapter["metadata"]),
            )
            for chapter in container.chapters()
            if (tick := chapter["time_base"])
        ]
    with located("Its chapters"):
        return _segments(chapters, None)


def _title(tags: dict[str, str]) -> str:
    """PyAV gives bytes that are not UTF-8 as lone surrogates, which no record can hold."""
    title = {key.lower(): value for key, value in tags.items()}.get("title", "")
    return title.encode(errors="surrogateescape").decode(errors="replace")


def _segments(chapters: Sequence[_Chapter], duration: float | None) -> tuple[Segment, ...]:
    check_count(len(chapters), MAX_SEGMENTS, "chapters")
    ordered = sorted(chapters, key=lambda chapter: chapter.start_time)
    next_starts = [*(chapter.start_time for chapter in ordered[1:]), duration or 0]
    segments = []
    for chapter, next_start in zip(ordered, next_starts, strict=False):
        title = (chapter.title or "")[:MAX_TEXT].strip()
        step = _NUMBERING.sub("", title) or title
        words = " ".join(re.findall(r"\w+", step.lower()))
        if words and not _NO_STEP.fullmatch(words[:200]):
            start = round(max(chapter.start_time, 0), 3)
            end = check_time(round(max(chapter.end_time or next_start, start), 3))
            segments.append(Segment(step=step, start_seconds=start, end_seconds=end, source="chapter"))
    return tuple(segments)
