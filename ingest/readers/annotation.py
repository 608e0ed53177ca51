"""What every annotation reader returns."""

from core.records import Record, Seconds, Segment, Text


class Annotation(Record):
    """All that one file says of one video. `video` is its name as the file gives it, extension or not."""

    video: str
    task: Text | None = None
    duration_seconds: Seconds | None = None
    segments: tuple[Segment, ...] = ()
