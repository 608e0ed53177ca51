"""Joins what an ingest found out about a video with what the library knew. Nothing known is lost."""

from collections.abc import Sequence

from core.names import pixelless_video_id
from core.records import SOURCES_BY_RANK, Interval, Video

TASK_RANK = {"given": 4, "annotation": 3, "folder": 2, "inferred": 1, None: 0}
SPEECH_RANK = {"captions": 3, "embedded": 2, "whisper": 1, None: 0}


def last_end(*intervals: Sequence[Interval]) -> float:
    return max((interval.end_seconds for some in intervals for interval in some), default=0.0)


def merge_video(known: Video, found: Video, found_wins: bool = True) -> Video:
    """Each fact comes from its better source; between equals, `found_wins` decides."""
    winner, other = (found, known) if found_wins else (known, found)
    task = max(winner, other, key=lambda video: TASK_RANK[video.task_source])
    speech = max(winner, other, key=lambda video: SPEECH_RANK[video.speech_source])
    file = winner if winner.file else other
    segments = tuple(
        segment
        for source in SOURCES_BY_RANK
        for segment in [s for s in winner.segments if s.source == source]
        or [s for s in other.segments if s.source == source]
    )
    # Without a file, a length that no source stated is where the steps and speech end, and follows their edits.
    stated = [
        v.duration_seconds for v in (winner, other) if v.duration_seconds != last_end(v.segments, v.speech)
    ]
    duration = file.duration_seconds if file.file else next(iter(stated), last_end(segments, speech.speech))
    name = file.name if file.file else known.name
    # A name that no rows or captions used need not be kept.
    renamed = known.file and (known.speech_source == "captions" or known.segments)
    former = {*known.former_names, *found.former_names, *([known.name] if renamed else ())} - {name}
    return Video(
        id=file.id if file.file else pixelless_video_id(task.task, known.name),
        name=name,
        task=task.task,
        task_source=task.task_source,
        title=winner.title or other.title,
        duration_seconds=duration,
        content=file.content,
        file=file.file,
        segments=segments,
        speech=speech.speech,
        speech_source=speech.speech_source,
        former_names=tuple(sorted(former)),
    )
