"""Finds a task's steps with no text to go by: from what its videos share in picture and speech.

Each video is cut where the shared content changes, like pieces of different videos are grouped, and the groups
are then refined by aligning each video with what the others show.
"""

from collections import defaultdict
from collections.abc import Sequence
from itertools import groupby, pairwise
from statistics import fmean, median

import numpy as np
from numpy.typing import NDArray

from core.records import Vectors
from model.aligner import align
from model.likeness import Likeness, Stretch, Traits, stretches_of
from model.sentences import unit_rows
from model.step_texts import embed_steps

MOST_STEPS = 24
# A cut must explain this share of what the finest cutting of its video does.
CUT_GAIN = 0.033
SHARING_SHARPNESS = 2.0
# A step is what at least this share of the videos show.
SUPPORT = 0.4
SAME_LOOK = 0.85
ROUNDS = 2
# Videos of different things still reach nearly this `Likeness.agreement`, once their pieces are grouped.
LEAST_AGREEMENT = {"picture": 0.18, "speech": 0.08}
# A first or last piece this much shorter than the median step is a title or a goodbye.
MARGIN_LENGTH = 0.55
UNCONFIRMED = 0.5

Stretches = list[list[Stretch]]


def discover_steps(videos: Sequence[Traits]) -> Stretches:
    """Each video's stretches, with the steps numbered in their usual order. All empty when nothing is shared."""
    joined = _joined(videos)
    found = _supported(_grouped(videos, joined, _cuts(_shared(joined))))
    found = _unsplit(videos, joined, found)
    for _ in range(ROUNDS if len(videos) > 1 else 0):
        if (steps := step_count(found)) < 2:
            break
        likeness = Likeness(videos, found, steps)
        if all(cosine < LEAST_AGREEMENT[view] for view, cosine in likeness.agreement.items()):
            return [[] for _ in videos]
        found = _supported([follow(likeness, steps, video, number) for number, video in enumerate(videos)])
    found = without_steps(found, _margins(found))
    return found if step_count(found) > 1 else [[] for _ in videos]


def follow(likeness: Likeness, steps: int, video: Traits, example: int | None = None) -> list[Stretch]:
    """Places steps that have no text."""
    precedent = likeness.precedent(video, example)
    return stretches_of(align(video.footage, embed_steps([""] * steps, None), precedent))


def step_count(found: Stretches) -> int:
    return max((stretch.step + 1 for stretches in found for stretch in stretches), default=0)


def without_steps(found: Stretches, dropped: set[int]) -> Stretches:
    """The other steps are numbered anew, by the mean share of their videos at which they come."""
    positions = defaultdict(list)
    for stretches in found:
        for step, start, end, _ in stretches:
            positions[step].append((start + end) / 2 / max(s.end_seconds for s in stretches))
    kept = sorted(positions.keys() - dropped, key=lambda step: (fmean(positions[step]), step))
    return [[s._replace(step=kept.index(s.step)) for s in stretches if s.step in kept] for stretches in found]


def _joined(videos: Sequence[Traits]) -> list[Vectors]:
    """Each video's views side by side, with zeros for a view it lacks."""
    widths = {view: rows.shape[1] for video in videos for view, rows in video.views.items()}
    return [
        np.hstack(
            [v.views.get(view, np.zeros((len(v.times), widths[view]), np.float32)) for view in sorted(widths)]
        )
        for v in videos
    ]


def _shared(videos: Sequence[Vectors]) -> list[Vectors]:
    """Each moment as the other videos' moments that resemble it: what only its own video has drops out."""
    shared = []
    for number, own in enumerate(videos):
        # A trace of its own, which decides only when no other video has its view.
        total = 1e-3 * own
        for other in [*videos[:number], *videos[number + 1 :]]:
            cosines = own @ other.T
            weights = np.exp(
                SHARING_SHARPNESS * (cosines - cosines.max(axis=1)[:, None]) / (cosines.std() + 1e-6)
            )
            total = total + weights @ other / weights.sum(axis=1, keepdims=True)
        shared.append(total)
    return shared


def _cuts(videos: Sequence[Vectors]) -> list[list[int]]:
    """The borders of each video's pieces. All get as many as the median video is worth."""
    cuttings = [_best_cuttings(video) for video in videos]
    worth = [int(np.argmax(gains - CUT_GAIN * gains[-1] * np.arange(len(gains)))) for gains, _ in cuttings]
    borders = []
    for video, (_, earlier) in zip(videos, cuttings, strict=True):
        ends = [len(video)]
        for starts in earlier[: round(median(worth))][::-1]:
            ends.append(int(starts[ends[-1]]))
        borders.append([0, *reversed(ends)])
    return borders


def _best_cuttings(video: Vectors) -> tuple[NDArray[np.float64], list[NDArray[np.intp]]]:
    """For 0, 1, 2... cuts, the most scatter that the pieces' means explain, and where each last piece starts."""
    sums = np.vstack(
        [np.zeros(video.shape[1]), np.cumsum(video - video.mean(axis=0), axis=0, dtype=np.float64)]
    )
    products = sums @ sums.T
    lengths = np.arange(len(sums)) - np.arange(len(sums))[:, None]
    squares = products.diagonal() + products.diagonal()[:, None] - 2 * products
    explained = np.where(lengths >= 2, squares / np.maximum(lengths, 1), -np.inf)
    best, gains, starts = explained[0], [0.0], []
    for _ in range(1, min(MOST_STEPS, len(video) // 2)):
        options = best[:, None] + explained
        best = options.max(axis=0)
        starts.append(options.argmax(axis=0))
        gains.append(best[-1])
    return np.array(gains), starts


def _grouped(videos: Sequence[Traits], joined: Sequence[Vectors], cuts: Sequence[Sequence[int]]) -> Stretches:
    """Average linkage on cosine less distance in time. Two pieces of one video never join."""
    pieces = [(video, *piece) for video, borders in enumerate(cuts) for piece in pairwise(borders)]
    means = unit_rows(np.array([joined[video][first:last].mean(axis=0) for video, first, last in pieces]))
    positions = np.array([(first + last) / 2 / len(joined[video]) for video, first, last in pieces])
    owners = np.array([video for video, _, _ in pieces])
    scores = means @ means.T - np.abs(positions[:, None] - positions)
    scores[owners[:, None] == owners] = -np.inf
    groups = np.arange(len(pieces))
    while scores.max() > 0:
        kept, merged = np.unravel_index(scores.argmax(), scores.shape)
        sizes = [(groups == kept).sum(), (groups == merged).sum()]
        scores[kept] = scores[:, kept] = np.average(scores[[kept, merged]], axis=0, weights=sizes)
        scores[merged] = scores[:, merged] = -np.inf
        groups[groups == merged] = kept
    found: Stretches = [[] for _ in videos]
    for (video, first, last), group in zip(pieces, groups.tolist(), strict=True):
        seconds = 2 * float(videos[video].times[0])
        found[video].append(Stretch(group, round(first * seconds, 3), round(last * seconds, 3), UNCONFIRMED))
    return found


def _unsplit(videos: Sequence[Traits], joined: Sequence[Vectors], found: Stretches) -> Stretches:
    """Joins neighbouring steps that, from one video to another, are as like each other as like themselves."""
    means = np.zeros((len(videos), step_count(found), joined[0].shape[1]), np.float32)
    for video, (traits, stretches) in enumerate(zip(videos, found, strict=True)):
        for step, start, end, _ in stretches:
            means[video, step] = unit_rows(
                joined[video][(traits.times >= start) & (traits.times < end)].sum(axis=0)
            )

    def across_videos(rows: Vectors) -> Vectors:
        own = np.einsum("vad,vbd->ab", rows, rows) if len(rows) > 1 else 0
        return np.asarray(rows.sum(axis=0) @ rows.sum(axis=0).T - own)

    pairs = across_videos(np.sign(np.abs(means).sum(axis=2, keepdims=True)))
    cosines = across_videos(means) / np.maximum(pairs, 1)
    into = list(range(len(cosines)))
    for step in into[1:]:
        if cosines[step, step - 1] > SAME_LOOK * max(cosines[step, step], cosines[step - 1, step - 1], 0.1):
            into[step] = into[step - 1]
    whole: Stretches = [[] for _ in found]
    for kept, stretches in zip(whole, found, strict=True):
        for step, group in groupby(stretches, lambda stretch: into[stretch.step]):
            parts = list(group)
            kept.append(parts[0]._replace(step=step, end_seconds=parts[-1].end_seconds))
    return without_steps(whole, set())


def _supported(found: Stretches) -> Stretches:
    showings = np.bincount(np.array([stretch.step for stretches in found for stretch in stretches], np.intp))
    needed = min(len(found), max(2, SUPPORT * len(found)))
    return without_steps(found, set(np.flatnonzero(showings < needed).tolist()))


def _margins(found: Stretches) -> set[int]:
    lengths = defaultdict(list)
    for stretch in (stretch for stretches in found for stretch in stretches):
        lengths[stretch.step].append(stretch.end_seconds - stretch.start_seconds)
    if len(lengths) < 4:
        return set()
    usual = median(map(fmean, lengths.values()))
    return {step for step in (0, len(lengths) - 1) if fmean(lengths[step]) < MARGIN_LENGTH * usual}
