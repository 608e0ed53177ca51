"""The steps of a task that has no document, no chapters and no annotation."""

from collections.abc import Sequence

from core.names import short_hash, step_id
from core.records import Corrections, Inference, Record, Segment, Video
from core.task import StepBook
from ingest.placing import segments_of
from model.discovery import discover_steps
from model.examples import EXAMPLES, fingerprint
from model.likeness import read_traits
from model.materials import Materials
from model.naming import name_steps
from store.library import Library

# A shorter video is a clip of one step.
LEAST_SECONDS = 15.0


class Discovery(Record):
    """The segments of the videos that a task's steps were discovered in. `basis` stands for those videos."""

    basis: str
    segments: dict[str, tuple[Segment, ...]]


def discovered_segments(
    library: Library, materials: Materials, videos: Sequence[Video], corrections: Corrections
) -> dict[str, tuple[Segment, ...]]:
    """Segments for up to `EXAMPLES` of the videos, from which the rest can be placed.

    Once a person has corrected a discovered step, the steps stay as they are. There are none when people have
    retimed videos with steps of their own instead.
    """
    shelf = library.worked_out(corrections.task_id, Discovery)
    known = shelf.get("discovery")
    present = {video.id for video in videos}
    kept = {video: found for video, found in known.segments.items() if video in present} if known else {}
    steps = {step_id(corrections.task_id, segment.step) for found in kept.values() for segment in found}
    book = StepBook(corrections, Inference(task_id=corrections.task_id))
    retimed = {book.enter(segment.step) for segments in corrections.segments.values() for segment in segments}
    if retimed and not retimed & steps:
        return {}
    ruled = {step for rule in corrections.rules for step in (rule.step, rule.needs)}
    if steps & {*retimed, *ruled, *corrections.names, *corrections.merges, *corrections.merges.values()}:
        return kept
    sample = [v for v in videos if (v.content or v.speech) and v.duration_seconds >= LEAST_SECONDS][:EXAMPLES]
    if not sample:
        return {}
    basis = short_hash(*map(fingerprint, sample))
    if known is None or known.basis != basis:
        known = Discovery(basis=basis, segments=_discover(materials, sample))
        shelf.put("discovery", known)
    return known.segments


def _discover(materials: Materials, videos: Sequence[Video]) -> dict[str, tuple[Segment, ...]]:
    traits = {video.id: read for video in videos if (read := read_traits(materials.footage(video))).views}
    if not traits:
        return {}
    readable = list(traits.values())
    names, found = name_steps(readable, discover_steps(readable), materials.sentences(None))
    return {
        video: segments_of(stretches, names)
        for video, stretches in zip(traits, found, strict=True)
        if stretches
    }
