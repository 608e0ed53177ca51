"""From the importance of each moment to named cuts."""

import textwrap
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from core.cuts import (
    CUT_SECONDS,
    NOISE_SECONDS,
    Array,
    Cut,
    key_stretches,
    shorten_steps,
    spread_cuts,
    total_seconds,
)
from model.summarizer.cues import doing
from model.summarizer.default import default_importance
from model.summarizer.moments import Moments

# A longer stretch that no step names is divided, so that each part can have a name and a picture.
PART_SECONDS = 45.0
# With room for fewer full cuts than this, a glimpse of each part says more.
FEWEST_CUTS = 3
NAME_LENGTH = 80


def untrained_cuts(moments: Moments, allowed_seconds: float, steps: Sequence[Cut] = ()) -> list[Cut]:
    """Steps inferred from narration miss much of what is done, so key stretches are added to those alone."""
    if steps and not moments.narrated:
        return shorten_steps(steps, allowed_seconds)
    return choose_cuts(moments, default_importance(moments), allowed_seconds, steps)


def trained_cuts(
    moments: Moments, importance: Array, allowed_seconds: float, steps: Sequence[Cut] = ()
) -> list[Cut]:
    """The model says what to keep, and the inferred `steps` only what to call it."""
    stretches = key_stretches(importance, moments.duration_seconds)
    return choose_cuts(
        moments, importance, allowed_seconds, [s for within in stretches for s in _fitted(steps, within)]
    )


def choose_cuts(
    moments: Moments, importance: Array, allowed_seconds: float, steps: Sequence[Cut] = ()
) -> list[Cut]:
    """The inferred `steps`, which don't overlap, and the key stretches that they leave out."""
    duration = moments.duration_seconds
    stretches = key_stretches(importance, duration)
    others = [part for stretch in _outside(stretches, steps) for part in _parts(moments, stretch)]
    cuts = sorted([*steps, *others], key=lambda cut: cut.start_seconds)
    if total_seconds(cuts) > allowed_seconds:
        if steps and allowed_seconds < FEWEST_CUTS * CUT_SECONDS:
            cuts = shorten_steps(steps, allowed_seconds)
        else:
            spread = spread_cuts(importance, duration, allowed_seconds, steps)
            cuts = _joined([_of_step(cut, steps) for cut in spread])
    return _named(moments, cuts)


def _fitted(steps: Sequence[Cut], stretch: Cut) -> list[Cut]:
    """The steps cut to `stretch`, and drawn out over what would be too short to stand alone in it."""
    inside = [step for step in steps if step.overlap(stretch) >= min(step.seconds / 2, NOISE_SECONDS)]
    fitted: list[Cut] = []
    for index, step in enumerate(inside):
        before = fitted[-1].end_seconds if fitted else stretch.start_seconds
        after = inside[index + 1].start_seconds if index + 1 < len(inside) else stretch.end_seconds
        start = before if step.start_seconds - before < CUT_SECONDS else step.start_seconds
        fitted.append(step.at(start, after if after - step.end_seconds < CUT_SECONDS else step.end_seconds))
    return fitted


def _outside(stretches: Sequence[Cut], steps: Sequence[Cut]) -> list[Cut]:
    if not steps:
        return list(stretches)
    starts = [0, *(step.end_seconds for step in steps)]
    ends = [*(step.start_seconds for step in steps), stretches[-1].end_seconds]
    return [
        gap.at(max(gap.start_seconds, stretch.start_seconds), min(gap.end_seconds, stretch.end_seconds))
        for gap in map(Cut, starts, ends, strict=True)
        for stretch in stretches
        if stretch.overlap(gap) >= min(CUT_SECONDS, stretch.seconds)
    ]


def _parts(moments: Moments, stretch: Cut) -> list[Cut]:
    """Divided where the picture and the speech change most, away from the ends."""
    times = moments.times
    borders = (times[:-1] + times[1:]) / 2
    near = np.flatnonzero(np.abs(borders - stretch.middle_seconds) < stretch.seconds / 4)
    if stretch.seconds <= PART_SECONDS or not len(near):
        return [stretch]
    change = np.zeros(len(near))
    for vectors in (moments.frames, moments.speech):
        if vectors is not None:
            change += np.linalg.norm(vectors[near + 1] - vectors[near], axis=1)
    border = borders[near[change.argmax()]]
    halves = stretch.at(stretch.start_seconds, border), stretch.at(border, stretch.end_seconds)
    return [part for half in halves for part in _parts(moments, half)]


def _of_step(cut: Cut, steps: Sequence[Cut]) -> Cut:
    step = max(steps, key=cut.overlap, default=None)
    if step and cut.overlap(step) >= min(cut.seconds, step.seconds) / 3:
        return step.at(cut.start_seconds, cut.end_seconds)
    return cut


def _joined(cuts: Sequence[Cut]) -> list[Cut]:
    joined = list(cuts[:1])
    for cut in cuts[1:]:
        last = joined[-1]
        touching = cut.start_seconds <= last.end_seconds and cut.step == last.step
        if touching and (cut.step or last.seconds + cut.seconds <= PART_SECONDS):
            joined[-1] = last.at(last.start_seconds, cut.end_seconds)
        else:
            joined.append(cut)
    return joined


def _named(moments: Moments, cuts: Sequence[Cut]) -> list[Cut]:
    """A cut of no known step is called by what is said in it that sounds most like a step, or by its number."""
    worth = doing(moments)
    if moments.knowledge:
        worth = worth + moments.knowledge.said.max(axis=1)
    named = []
    for number, cut in enumerate(cuts, 1):
        heard = []
        if moments.utterance is not None:
            for moment in range(*np.searchsorted(moments.times, [cut.start_seconds, cut.end_seconds])):
                said = moments.footage.speech[moments.utterance[moment]]
                if cut.overlap(Cut(said.start_seconds, said.end_seconds)):
                    heard.append((worth[moment], said.text))
        name = _shortened(max(heard)[1]) if heard else f"Part {number}"
        named.append(replace(cut, step=cut.step or name))
    return named


def _shortened(text: str) -> str:
    first, *rest = textwrap.wrap(text, NAME_LENGTH)
    return first[:1].upper() + first[1:] + ("\N{HORIZONTAL ELLIPSIS}" if rest else "")
