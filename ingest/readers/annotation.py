"""What every annotation reader returns."""

from typing import Annotated

from pydantic import AfterValidator, field_validator

from core.limits import MAX_SEGMENTS, MAX_TEXT, check_time
from core.records import Record, Seconds, Segment, Text


def _short(name: str) -> str:
    if len(name) > MAX_TEXT:
        raise ValueError(f"{name[:40]!r}... is longer than the limit of {MAX_TEXT:,} characters")
    return name


Name = Annotated[Text, AfterValidator(_short)]
Time = Annotated[Seconds, AfterValidator(check_time)]


def bounded_segment(step: str, start_seconds: float, end_seconds: float) -> Segment:
    """Raises ValueError for one past the limits."""
    return Segment(step=_short(step), start_seconds=start_seconds, end_seconds=check_time(end_seconds))


class Annotation(Record):
    """All that one file says of one video. `video` is its name as the file gives it, extension or not."""

    video: Annotated[str, AfterValidator(_short)]
    task: Name | None = None
    duration_seconds: Time | None = None
    segments: tuple[Segment, ...] = ()

    @field_validator("segments")
    @classmethod
    def _few(cls, segments: tuple[Segment, ...]) -> tuple[Segment, ...]:
        if len(segments) > MAX_SEGMENTS:
            raise ValueError(f"{len(segments):,} are more than the limit of {MAX_SEGMENTS:,}")
        return segments
