"""How strongly each moment's speech and frame speak for each sentence of the steps."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from core.names import name_key
from core.records import Frames, Utterance, Vectors
from model.chain import Array
from model.step_texts import StepTexts

# Speech. A word counts for this long before and after it is said, and an utterance's meaning likewise.
WORD_SECONDS, MEANING_SECONDS = (4.0, 6.0), (3.0, 2.5)
WORD_WEIGHT, MEANING_SHARPNESS, SPEECH_DWELL = 1.6, 8.0, 0.03
# Frames. Similarities are counted in standard deviations of the unrelated sentences' similarities.
PICTURE_SHARPNESS, PICTURE_VOTES, PICTURE_SHOWN = 1.5, 2.5, 2.5
CUT_WEIGHT = 0.75
# Other videos. A step that is nowhere the best match has up to `UNLIKE` nats against it, unless its text is matched.
PRECEDENT_VOTES, UNLIKE = 4.0, 5.0

# Scripts written without spaces are matched a character at a time.
_WORD = re.compile(r"[\u0e00-\u0e7f\u3040-\u30ff\u4e00-\u9fff]|[^\W\u0e00-\u0e7f\u3040-\u30ff\u4e00-\u9fff]+")
_ENDING = re.compile(r"(?<=...)(ies|ied|ing|ed|es|s|e|y)$")
_DOUBLED = re.compile(r"(\D)\1$")


@dataclass(frozen=True)
class Evidence:
    """`key` and `dwell` (S, T) are a `Chain`'s. `presence` (S,) is the log odds of being shown at all."""

    key: Array
    dwell: Array
    presence: Array


def stems(text: str) -> list[str]:
    """Words cut to five letters, so that most inflections match in any language."""
    return [_DOUBLED.sub(r"\1", _ENDING.sub("", word))[:5] for word in _WORD.findall(name_key(text))]


def speech_evidence(
    steps: StepTexts, similarity: Array, speech: Sequence[Utterance], times: Array
) -> Evidence:
    """`similarity` (S, utterances) is that of their sentence vectors."""
    said, sayers, moments = timed_words(speech, times)
    seconds = 2 * times[0]
    written = [set(stems(sentence)) for sentence in steps.sentences]
    vocabulary = {word: index for index, word in enumerate(sorted(set().union(*written)))}
    uses = np.zeros((len(written), len(vocabulary)))
    for row, words in enumerate(written):
        uses[row, [vocabulary[word] for word in words]] = 1
    heard = np.zeros((len(vocabulary), len(times)))
    for word, moment in zip(said, moments, strict=True):
        if word in vocabulary:
            heard[vocabulary[word], moment] = 1

    # A word tells more the less of the video it is near, and the fewer of the steps use it.
    near = np.minimum(spread(heard, WORD_SECONDS, seconds), 1) + 0.01
    surprise = np.log(0.5 + 0.5 * near / near.mean(axis=1, keepdims=True))
    words_match = (
        (uses / np.sqrt(uses.sum(axis=0))) @ surprise / np.maximum(uses.sum(axis=1), 1)[:, None] ** 0.3
    )

    # An utterance that resembles every step tells nothing about which one is on.
    contrast = similarity - similarity.sum(axis=0) / (len(similarity) + 1)
    odds = np.exp(MEANING_SHARPNESS * contrast)[:, sayers]
    odds = np.vstack([odds / odds.mean(axis=1, keepdims=True), np.ones(len(sayers))])
    by_moment = np.stack([np.bincount(moments, row, len(times)) for row in odds], dtype=np.float64)
    nearby = spread(by_moment, MEANING_SECONDS, seconds)
    # In silence, the odds fall back to even.
    nearby += 0.2 * nearby[-1].mean()
    meaning_match = np.log(nearby[:-1] / nearby[-1])

    letters = uses * [len(word) for word in vocabulary]
    share_said = letters @ heard.any(axis=1) / np.maximum(letters.sum(axis=1), 1)
    return Evidence(
        key=_density(WORD_WEIGHT * words_match + meaning_match),
        dwell=SPEECH_DWELL * seconds * (words_match + meaning_match),
        presence=6.5 * (similarity.max(axis=1) + share_said - 1.1),
    )


def picture_evidence(pictured: Vectors, unrelated: Vectors, frames: Frames, times: Array) -> Evidence:
    baseline = unrelated @ frames.vectors.T
    scores = (pictured @ frames.vectors.T - baseline.mean(axis=0)) / max(baseline.std(axis=0).mean(), 0.005)
    # Some sentences resemble every frame of a video, because they name what is always in view.
    logits = PICTURE_SHARPNESS * (scores - 0.8 * scores.mean(axis=1, keepdims=True)).astype(float)
    # The extra row stands for "none of the steps".
    odds = np.exp(_density(np.vstack([logits, np.zeros(logits.shape[1])]).T).T[:-1])
    match = np.log(0.1 + 0.9 * odds)[:, frame_on_show(frames, times)]
    # Neighbouring frames say the same thing, so a sentence's frames share a few votes, however many they are.
    votes = min(PICTURE_VOTES * len(match), len(frames.times))
    return Evidence(
        key=match,
        dwell=match * votes / len(times),
        presence=np.minimum(2 * (scores.max(axis=1) - PICTURE_SHOWN), 0.5).astype(float),
    )


def precedent_evidence(match: Array, steps: StepTexts, times: Array) -> Evidence:
    """From a `Precedent`'s match, which is by step: a step's sentences share it."""
    columns = ((np.arange(len(times)) + 0.5) * match.shape[1] / len(times)).astype(np.intp)
    lead = (match - np.maximum(match.max(axis=0), 0)).max(axis=1)
    by_sentence = match[np.ix_(steps.owners, columns)]
    return Evidence(
        key=by_sentence / np.bincount(steps.owners)[steps.owners, None],
        dwell=by_sentence * min(PRECEDENT_VOTES * len(match), match.shape[1]) / len(times),
        presence=np.where(match.any(axis=1), np.maximum(2 * lead, -UNLIKE), -UNLIKE)[steps.owners],
    )


def picture_cuts(frames: Frames, times: Array, steps: int) -> Array:
    """(T + 1,): the log odds that a step starts or ends at each border, from how much the picture changes."""
    count = len(frames.times)
    if count < 3:
        return np.zeros(len(times) + 1)
    reach = max(1, round(0.1 * count / steps))
    sums = np.vstack([np.zeros(frames.vectors.shape[1]), np.cumsum(frames.vectors, axis=0, dtype=float)])
    borders = np.arange(1, count)
    first, last = np.maximum(borders - reach, 0), np.minimum(borders + reach, count)
    before = (sums[borders] - sums[first]) / (borders - first)[:, None]
    after = (sums[last] - sums[borders]) / (last - borders)[:, None]
    change = np.linalg.norm(after - before, axis=1)
    # The floor keeps the noise of a still picture from passing for change.
    scores = np.minimum((change - change.mean()) / max(float(change.std()), 0.03), 4)
    cuts = _density(np.interp(times[1:] - times[0], frames.times[1:], scores))
    return CUT_WEIGHT * np.pad(cuts, 1)


def frame_on_show(frames: Frames, times: Array) -> NDArray[np.intp]:
    return np.maximum(np.searchsorted(frames.times, times, side="right") - 1, 0)


def timed_words(
    speech: Sequence[Utterance], times: Array
) -> tuple[list[str], NDArray[np.intp], NDArray[np.intp]]:
    """Each word's stem, utterance and moment. Words are spread evenly over their utterance."""
    said: list[str] = []
    sayers, seconds = [], []
    for index, utterance in enumerate(speech):
        words = stems(utterance.text) or [""]
        length = utterance.end_seconds - utterance.start_seconds
        said += words
        sayers += [index] * len(words)
        seconds += [utterance.start_seconds + length * (i + 0.5) / len(words) for i in range(len(words))]
    moments = np.minimum(np.array(seconds) / (2 * times[0]), len(times) - 1).astype(np.intp)
    return said, np.array(sayers), moments


def spread(events: Array, reach_seconds: tuple[float, float], seconds: float) -> Array:
    """Each row's events, decaying exponentially before and after them. A moment lasts `seconds`."""
    moments = events.shape[1]
    before, after = (
        np.exp(-np.arange(min(moments, 2 + 8 * reach / seconds)) * seconds / reach) for reach in reach_seconds
    )
    kernel = np.concatenate([before[:0:-1], after])
    rows = [np.convolve(row, kernel)[len(before) - 1 :][:moments] for row in events]
    return np.array(rows).reshape(events.shape)


def _density(logits: Array) -> Array:
    """Shifts each row so that its odds average 1: it then says where, and nothing about whether."""
    return np.asarray(logits - np.logaddexp.reduce(logits, axis=-1, keepdims=True) + np.log(logits.shape[-1]))
