"""Attends between written steps and a video's (frame, speech) pairs, then places each step in time."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from core.records import Frames, Utterance, Vectors
from model.chain import Array, Chain, Pace
from model.evidence import (
    Evidence,
    picture_cuts,
    picture_evidence,
    precedent_evidence,
    speech_evidence,
    stems,
)
from model.placing import Placement, place_steps
from model.step_texts import StepTexts

# People who talk also introduce, explain and taste; a silent recording is nearly all work.
NARRATED, SILENT = Pace(filled=0.45, seamless=0.2), Pace(filled=0.92, seamless=0.85)
NARRATION_WORDS_A_SECOND = 0.5
SHORTEST_STEP_SECONDS = 3.0
MOST_MOMENTS = 2000


@dataclass(frozen=True)
class Footage:
    """What a video offers. `speech_vectors` has a sentence vector for each utterance."""

    duration_seconds: float
    frames: Frames | None = None
    speech: Sequence[Utterance] = ()
    speech_vectors: Vectors | None = None


@dataclass(frozen=True)
class Alignment:
    """For n steps and T moments, whose middles are `times`.

    `f2k` (T, n) weighs the steps for each moment, and `k2f` (T,) the moments against the whole document.
    `attention` (n, T) is the probability that a moment shows a step, given the whole video and the order.
    `placements` has one entry for each step: None when it is not shown. `fit` ranks documents: it is
    the log odds that the video follows these steps.
    """

    times: Array
    f2k: Array
    k2f: Array
    attention: Array
    placements: tuple[Placement | None, ...]
    fit: float


@dataclass(frozen=True)
class Precedent:
    """What other videos of the steps say about this one.

    `match` (n, m) are log odds for m equal parts of it. `shares` (n,) are the steps' usual lengths.
    `clarity` is the squared distance, in standard deviations, between right and wrong moments in those videos.
    """

    match: Array
    shares: Array
    filled: float
    clarity: float


def align(footage: Footage, steps: StepTexts, precedent: Precedent | None = None) -> Alignment:
    """With nothing to compare the steps with (no speech, and no frames in a text space), none is shown."""
    times = moments(footage, MOST_MOMENTS, 3 * len(steps.sentences))
    views = _views(footage, steps, times, precedent)
    count = len(steps.texts)
    if not views:
        even = np.full((len(times), count), 1 / max(count, 1))
        return Alignment(
            times, even, np.full(len(times), 1 / len(times)), 0 * even.T, (None,) * count, -math.inf
        )
    chain = _chain(footage, steps, times, views, precedent)
    placements, attention, fit = place_steps(chain, times)
    # The paper's Eq. 2 and 3, with the untrained match for v W s, and the attended steps as the document.
    logits = np.array([np.logaddexp.reduce(chain.key[rows]) - np.log(len(rows)) for rows in chain.rows]).T
    f2k = _softmax(logits)
    return Alignment(times, f2k, _softmax((f2k * logits).sum(axis=1)), attention, placements, fit)


def moments(footage: Footage, most: int, least: int) -> Array:
    """The middles of equal moments: a second each, unless that is too many or too few."""
    last_frame = float(footage.frames.times.max(initial=0)) if footage.frames else 0.0
    last_words = max((utterance.end_seconds for utterance in footage.speech), default=0.0)
    seconds = footage.duration_seconds or max(last_frame, last_words) or 1.0
    whole = min(max(round(seconds), 1), most)
    count = whole * max(1, math.ceil(least / whole))
    return (np.arange(count, dtype=np.float64) + 0.5) * seconds / count


def _views(footage: Footage, steps: StepTexts, times: Array, precedent: Precedent | None) -> list[Evidence]:
    views = []
    if footage.speech and footage.speech_vectors is not None and steps.spoken is not None:
        similarity = (steps.spoken @ footage.speech_vectors.T).astype(np.float64)
        views.append(speech_evidence(steps, similarity, footage.speech, times))
    if footage.frames and steps.pictured is not None and steps.unrelated is not None:
        views.append(picture_evidence(steps.pictured, steps.unrelated, footage.frames, times))
    if precedent:
        views.append(precedent_evidence(precedent.match, steps, times))
    return views


def _chain(
    footage: Footage, steps: StepTexts, times: Array, views: Sequence[Evidence], precedent: Precedent | None
) -> Chain:
    rows = steps.rows
    key = np.sum([view.key for view in views], axis=0)
    # One view is enough: a step may be done without a word, or told over a still picture.
    presence = np.max([view.presence for view in views], axis=0)
    # A clip of a few seconds can't show a long document.
    presence += 2 * math.log(min((times[-1] + times[0]) / (SHORTEST_STEP_SECONDS * len(rows)), 1))
    for sentences in rows:
        key[sentences[0]] += presence[sentences].max()
    shares = np.array([len(stems(sentence)) + 1 for sentence in steps.sentences]) ** 0.5
    words_said = sum(len(stems(utterance.text)) for utterance in footage.speech)
    pace = NARRATED if words_said > NARRATION_WORDS_A_SECOND * times[-1] else SILENT
    if precedent:
        shares *= (precedent.shares / np.bincount(steps.owners, shares))[steps.owners]
        pace = Pace(
            precedent.filled, float(np.clip(2 * precedent.filled - 1, NARRATED.seamless, SILENT.seamless))
        )
    cuts = picture_cuts(footage.frames, times, len(rows)) if footage.frames else np.zeros(len(times) + 1)
    return Chain(key, np.sum([view.dwell for view in views], axis=0), cuts, shares / shares.sum(), rows, pace)


def _softmax(logits: Array) -> Array:
    return np.asarray(np.exp(logits - np.logaddexp.reduce(logits, axis=-1, keepdims=True)))
