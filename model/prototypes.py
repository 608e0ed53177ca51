"""What each step looks like, learned in closed form from labelled spans.

Linear discriminant analysis with a shrunk covariance: a step has a prototype for its beginning, its middle and
its end, and a frame is scored by its cosine to each in the whitened space.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import count

import numpy as np

from core.records import Frames, Source, Vectors
from core.task import Demonstration, Task
from model.background import foreground
from model.scenes import Scenes, learn_scenes
from model.sentences import unit_rows

PHASES = 3
SHRINKAGE = 0.6
PHASE_SHARE = 0.7
TRUST: dict[Source, float] = {"correction": 1.0, "annotation": 1.0, "chapter": 0.7, "aligner": 0.4}
# Steps with like names lend each other examples: the share of a step's look that its name explains, and the
# variance of one video's view of a step relative to that of the looks.
NAME_SHARE = 0.75
VIDEO_NOISE = 4.0
# Where no step is seen twice, a frame's cosine to its own video's prototype overstates that to another's.
OWN_VIDEO_DISCOUNT = 0.6
# These bound the time and the memory that learning takes in a large library.
VIDEO_BUDGET = 400
MIN_VIDEOS_PER_TASK = 4
COVARIANCE_FRAMES = 30_000
RANK = 256

Embed = Callable[[Sequence[str]], Vectors]
FrameSource = Callable[[str], Frames | None]


@dataclass(frozen=True)
class Prototypes:
    """`looks` (steps * PHASES + 1, rank) @ `basis` (rank, d) are unit rows; the last one is "no step".

    `examples` (steps,) counts the videos behind each step, weighted by trust. `typical_cosine` is what a
    frame scores for its own step when its video is left out.
    """

    centre: Vectors
    whitening: Vectors
    basis: Vectors
    looks: Vectors
    examples: Vectors
    typical_cosine: float
    scenes: Scenes

    def cosines(self, foregrounds: Vectors) -> Vectors:
        return np.asarray(unit_rows(foregrounds @ self.whitening) @ self.basis.T @ self.looks.T)


@dataclass(frozen=True)
class _Sighting:
    """One video's view of one step: the mean foreground of each phase, (PHASES, d), and a few frames."""

    step: int
    weight: float
    trust: float
    phases: Vectors
    frames: Vectors


def learn_prototypes(tasks: Sequence[Task], frames_of: FrameSource, embed_names: Embed) -> Prototypes | None:
    """Steps are numbered task by task. None when no labelled step has frames."""
    by_task = [[f.vectors.mean(axis=0) for _, f in _videos(task, len(tasks), frames_of)] for task in tasks]
    means = [mean for own in by_task for mean in own]
    if not means:
        return None
    centre = np.mean(means, axis=0)
    names = [name for task in tasks for name in task.steps.values()]
    idle = len(names)
    rows = count()
    numbering = [{step: next(rows) for step in task.steps} for task in tasks]
    sightings = [
        sighting
        for task, numbers in zip(tasks, numbering, strict=True)
        for video, frames in _videos(task, len(tasks), frames_of)
        for sighting in _sightings(video, frames, centre, numbers, idle, COVARIANCE_FRAMES / len(means))
    ]
    sums = np.zeros((idle + 1, PHASES, len(centre)), np.float32)
    weights, examples = np.zeros((2, idle + 1), np.float32)
    for sighting in sightings:
        sums[sighting.step] += sighting.weight * sighting.phases
        weights[sighting.step] += sighting.weight
        examples[sighting.step] += sighting.trust
    if not examples[:idle].any():
        return None
    phases = sums / np.maximum(weights, 1e-9)[:, None, None]
    whole = phases.mean(axis=1)
    whitening = _whitening(np.concatenate([seen.frames - whole[seen.step] for seen in sightings]))
    phases = PHASE_SHARE * phases[:idle] + (1 - PHASE_SHARE) * whole[:idle, None]
    shared = _lend(embed_names(names), examples[:idle], phases.reshape(idle, -1))
    looks = unit_rows(np.concatenate([shared.reshape(idle * PHASES, -1), whole[idle:]]) @ whitening)
    basis = np.ascontiguousarray(np.linalg.eigh(looks.T @ looks)[1][:, -RANK:].T)
    typical = _typical_cosine([seen for seen in sightings if seen.step != idle], sums, examples, whitening)
    scenes = learn_scenes(by_task, [len(task.steps) for task in tasks], len(centre))
    return Prototypes(centre, whitening, basis, looks @ basis.T, examples[:idle], typical, scenes)


def _videos(task: Task, task_count: int, frames_of: FrameSource) -> Iterator[tuple[Demonstration, Frames]]:
    """The task's best labelled videos that have frames."""
    room = max(MIN_VIDEOS_PER_TASK, VIDEO_BUDGET // task_count)
    labelled = (video for video in task.demonstrations if video.spans)
    for video in sorted(labelled, key=lambda v: -sum(TRUST[s.source] * s.confidence for s in v.spans)):
        if room and (frames := frames_of(video.video_id)) is not None and len(frames.times):
            room -= 1
            yield video, frames


def _sightings(
    video: Demonstration, frames: Frames, centre: Vectors, numbers: dict[str, int], idle: int, sample: float
) -> Iterator[_Sighting]:
    vectors = foreground(frames, centre)
    stride = max(1, round(len(vectors) / sample))
    between = np.ones(len(vectors), bool)
    for span in video.spans:
        first, last = np.searchsorted(frames.times, [span.start_seconds, span.end_seconds])
        between[first:last] = False
        if last > first and (trust := TRUST[span.source] * span.confidence):
            yield _sighting(numbers[span.step], trust, vectors[first:last], stride)
    # Where few steps are labelled, or a model placed them, the rest of the video may well show steps too.
    if between.any() and video.spans[0].source != "aligner" and 2 * len(set(video.steps)) > len(numbers):
        yield _sighting(idle, 1.0, vectors[between], stride)


def _sighting(step: int, trust: float, vectors: Vectors, stride: int) -> _Sighting:
    parts = np.array_split(np.repeat(vectors, PHASES, axis=0), PHASES)
    phases = np.array([part.mean(axis=0) for part in parts])
    # Frames of one span are far from independent: a long span counts for little more than a short one.
    return _Sighting(step, trust * len(vectors) ** 0.3, trust, phases, vectors[::stride].copy())


def _whitening(residuals: Vectors) -> Vectors:
    """W with (x W) of unit covariance within a step. Few frames say little, so they are shrunk harder."""
    frames, width = residuals.shape
    covariance = (residuals.T @ residuals / frames).astype(np.float64)
    shrinkage = SHRINKAGE + (1 - SHRINKAGE) * width / (width + frames)
    sphere = (np.trace(covariance) / width + 1e-9) * np.eye(width)
    lower = np.linalg.cholesky((1 - shrinkage) * covariance + shrinkage * sphere)
    return np.ascontiguousarray(np.linalg.inv(lower).T, np.float32)


def _lend(names: Vectors, examples: Vectors, means: Vectors) -> Vectors:
    """Each step's posterior mean under a Gaussian process over step names, given the means that were seen."""
    centred, seen = unit_rows(names - names.mean(axis=0)), np.flatnonzero(examples)
    kernel = NAME_SHARE * centred @ centred[seen].T
    kernel[seen, np.arange(len(seen))] += 1 - NAME_SHARE
    return np.asarray(
        kernel @ np.linalg.solve(kernel[seen] + np.diag(VIDEO_NOISE / examples[seen]), means[seen])
    )


def _typical_cosine(
    sightings: list[_Sighting], sums: Vectors, examples: Vectors, whitening: Vectors
) -> float:
    repeated = [seen for seen in sightings if examples[seen.step] > 1.01 * seen.trust]
    judged = repeated or sightings
    cosines = [
        unit_rows(seen.frames @ whitening).mean(axis=0)
        @ unit_rows((sums[seen.step] - bool(repeated) * seen.weight * seen.phases).mean(axis=0) @ whitening)
        for seen in judged[:: len(judged) // 300 + 1]
    ]
    return max(float(np.median(cosines)), 0.0) * (1 if repeated else OWN_VIDEO_DISCOUNT)
