"""What each step looks and sounds like in some videos of a task, and how much another's moments resemble that."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from core.records import Frames, Vectors
from model.aligner import Alignment, Footage, Precedent, moments
from model.chain import Array
from model.evidence import frame_on_show, spread, timed_words
from model.sentences import unit_rows

MOST_MOMENTS, LEAST_MOMENTS = 400, 8
SPEECH_SECONDS = (1.5, 3.0)
# Frames that differ from their video's mean by less than this show one still picture.
STILL = 0.05
# A moment counts for a step from this share of the way between other steps' cosines and the step's own.
MIDPOINT = 0.4
MOST_NATS = 6.0
# A moment is nearer to its own video's mean of a step than another video's moment would be.
OWN_VIDEO_DISCOUNT = 0.6


class Stretch(NamedTuple):
    """A step, by its number, in one video."""

    step: int
    start_seconds: float
    end_seconds: float
    confidence: float = 1.0


@dataclass(frozen=True)
class Traits:
    """A video's "picture" and "speech", as far as it has them, at each of `times`.

    Each is (T, d), less the video's own mean: that takes out the person, the place and the topic.
    """

    footage: Footage
    times: Array
    views: dict[str, Vectors]


def read_traits(footage: Footage) -> Traits:
    times = moments(footage, MOST_MOMENTS, LEAST_MOMENTS)
    views = {}
    if footage.frames and len(footage.frames.times):
        pictures = _pooled(footage.frames, times)
        pictures -= pictures.mean(axis=0)
        if np.linalg.norm(pictures, axis=1).mean() > STILL:
            views["picture"] = unit_rows(pictures)
    if len(footage.speech) > 1 and footage.speech_vectors is not None:
        _, sayers, at = timed_words(footage.speech, times)
        words = np.zeros((len(footage.speech), len(times)))
        np.add.at(words, (sayers, at), 1)
        near = spread(words, SPEECH_SECONDS, 2 * times[0]).T.astype(np.float32)
        loudness = near.sum(axis=1, keepdims=True)
        meanings = unit_rows(footage.speech_vectors - footage.speech_vectors.mean(axis=0))
        views["speech"] = near / (loudness + 0.2 * loudness.mean()) @ meanings
    return Traits(footage, times, views)


def stretches_of(alignment: Alignment) -> list[Stretch]:
    """The steps that are shown, in time order."""
    placed = ((step, p) for step, p in enumerate(alignment.placements) if p)
    found = [Stretch(step, p.start_seconds, p.end_seconds, p.confidence) for step, p in placed]
    return sorted(found, key=lambda stretch: stretch.start_seconds)


class Likeness:
    """Learned in closed form: a mean for each step and view, and a view's weight from how well it tells steps apart.

    `agreement` has each view's mean cosine between a moment and its step in the other videos.
    """

    def __init__(
        self, examples: Sequence[Traits], stretches: Sequence[Sequence[Stretch]], steps: int
    ) -> None:
        masks = [_mask(traits, found, steps) for traits, found in zip(examples, stretches, strict=True)]
        self._steps = steps
        self._means = [
            {
                view: mask @ rows / np.maximum(mask.sum(axis=1, keepdims=True), 1)
                for view, rows in t.views.items()
            }
            for t, mask in zip(examples, masks, strict=True)
        ]
        views = sorted({view for traits in examples for view in traits.views})
        self._sums = {view: np.sum([m[view] for m in self._means if view in m], axis=0) for view in views}
        self._scales: dict[str, tuple[float, float, float]] = {}
        self.agreement: dict[str, float] = {}
        for view in views:
            self._calibrate(view, examples, masks)
        lengths = np.sum([mask.mean(axis=1) for mask in masks], axis=0)
        showings = np.sum([mask.any(axis=1) for mask in masks], axis=0)
        # One imagined video in which all steps take equally long.
        self._shares = (lengths + 0.5 / steps) / (showings + 1)
        self._filled = float(
            np.clip(np.mean([m.any(axis=0).mean() for m in masks if m.any()] or 0), 0.3, 0.92)
        )

    def precedent(self, traits: Traits, example: int | None = None) -> Precedent | None:
        """For one of the examples give its number, and it is judged by the others. None if no view is shared."""
        match, clarity = np.zeros((self._steps, len(traits.times))), 0.0
        for view in sorted(traits.views.keys() & self._scales.keys()):
            slope, midpoint, separation = self._scales[view]
            prototypes = self._prototypes(view, example)
            match += (
                slope * (prototypes @ traits.views[view].T - midpoint) * prototypes.any(axis=1, keepdims=True)
            )
            clarity += separation
        if not match.any():
            return None
        return Precedent(match.clip(-MOST_NATS, MOST_NATS), self._shares, self._filled, clarity)

    def _prototypes(self, view: str, without: int | None) -> Vectors:
        """(steps, d), of unit length; zero for a step that no other video shows."""
        sums = self._sums[view] - (0 if without is None else self._means[without][view])
        return unit_rows(sums * (np.linalg.norm(sums, axis=1, keepdims=True) > 1e-4))

    def _calibrate(self, view: str, examples: Sequence[Traits], masks: Sequence[Vectors]) -> None:
        """Two Gaussians of one variance, for the cosine to the right step and to a wrong one."""
        having = [number for number, traits in enumerate(examples) if view in traits.views]
        judged = [(number, self._prototypes(view, number)) for number in having]
        if not any(masks[number][prototypes.any(axis=1)].any() for number, prototypes in judged):
            judged = [(number, OWN_VIDEO_DISCOUNT * self._prototypes(view, None)) for number in having]
        cosines, is_right = [], []
        for number, prototypes in judged:
            known = prototypes.any(axis=1)
            cosines.append((prototypes[known] @ examples[number].views[view].T).ravel())
            is_right.append(masks[number][known].ravel() > 0)
        right, wrong = (np.concatenate(cosines)[np.concatenate(is_right) == side] for side in (True, False))
        if len(right) and len(wrong) and (gap := float(right.mean() - wrong.mean())) > 0:
            variance = float(right.var() + wrong.var()) / 2 + 1e-3
            self._scales[view] = gap / variance, float(wrong.mean()) + MIDPOINT * gap, gap**2 / variance
            self.agreement[view] = float(right.mean())


def _mask(traits: Traits, stretches: Sequence[Stretch], steps: int) -> Vectors:
    mask = np.zeros((steps, len(traits.times)), np.float32)
    for stretch in stretches:
        mask[stretch.step, (traits.times >= stretch.start_seconds) & (traits.times < stretch.end_seconds)] = 1
    return mask


def _pooled(frames: Frames, times: Array) -> Vectors:
    """The mean of the frames that begin within each moment or, where none does, the one on show."""
    pooled = frames.vectors[frame_on_show(frames, times)]
    if len(frames.times) > 1.5 * len(times):
        borders = np.searchsorted(frames.times, [*(times - times[0]), np.inf])
        for moment in np.flatnonzero(np.diff(borders)):
            pooled[moment] = frames.vectors[borders[moment] : borders[moment + 1]].mean(axis=0)
    return pooled
