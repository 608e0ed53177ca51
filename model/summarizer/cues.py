"""What can be said of each moment without training. Each function gives (T, n), zero where it can't tell."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from core.cuts import Array
from model.summarizer.moments import CHATTING, DOING, Moments

FASTEST_WORDS_A_SECOND = 5.0


def smooth(values: NDArray[np.floating], width: int) -> Array:
    """A Gaussian blur over time; `width` is its deviation in moments."""
    offsets = np.arange(-3 * width, 3 * width + 1)
    bell = np.exp(-0.5 * (offsets / width) ** 2)
    padded = values.take(np.arange(offsets[0], len(values) + offsets[-1]), axis=0, mode="clip")
    return np.asarray(sliding_window_view(padded, len(bell), axis=0) @ (bell / bell.sum()), np.float64)


def standard(values: NDArray[np.floating]) -> Array:
    """Deviations from the video's own mean, which mean the same under any encoder."""
    return np.asarray((values - values.mean(axis=0)) / (values.std(axis=0) + 1e-6), np.float64)


def position(moments: Moments) -> Array:
    since, duration = moments.times, moments.duration_seconds
    until = duration - since
    edges = [np.exp(-side / scale) for scale in (10, 40, duration / 8) for side in (since, until)]
    share = since / duration
    return np.column_stack([share, share**2, np.full(len(since), np.log(duration)), *edges])


def doing(moments: Moments) -> Array:
    """(T,): how much more the speech sounds like doing something than like chatting."""
    if moments.tone is None:
        return np.zeros(len(moments.times))
    does, chats = np.split(moments.tone, [len(DOING)], axis=1)
    return np.asarray(does.mean(axis=1) - chats.mean(axis=1), np.float64)


def motion(moments: Moments) -> Array:
    """(T,): how far the picture moved since the moment before."""
    if moments.frames is None or len(moments.times) < 2:
        return np.zeros(len(moments.times))
    moved = np.linalg.norm(np.diff(moments.frames, axis=0), axis=1)
    return np.concatenate([moved[:1], moved], dtype=np.float64)


def video_cues(moments: Moments) -> Array:
    return np.column_stack([position(moments), _tone(moments), _pace(moments), _around(motion(moments))])


def knowledge_cues(moments: Moments) -> Array:
    if (known := moments.knowledge) is None:
        return np.zeros((len(moments.times), 6 * 5 + 4))
    said, seen = known.said.max(axis=1), known.seen.max(axis=1)
    matches = [said, known.said.mean(axis=1), seen, known.seen.mean(axis=1), known.shown, np.log1p(known.k2f)]
    return np.column_stack(
        [_around(np.column_stack(matches)), progress(standard(said + seen)), np.ones(len(said))]
    )


def _tone(moments: Moments) -> Array:
    tone = moments.tone
    if tone is None:
        tone = np.zeros((len(moments.times), len(DOING) + len(CHATTING)), np.float32)
    does, chats = np.split(tone, [len(DOING)], axis=1)
    pooled = np.column_stack([does.max(axis=1), chats.max(axis=1), does.mean(axis=1), chats.mean(axis=1)])
    return np.column_stack([smooth(tone, 2), _around(pooled), progress(pooled[:, 0] - pooled[:, 1])])


def _pace(moments: Moments) -> Array:
    if moments.utterance is None:
        return np.zeros((len(moments.times), 2 * 5 + 4))
    spoken = [(s.start_seconds, s.end_seconds, len(s.text.split())) for s in moments.footage.speech]
    start, end, words = np.array(spoken)[moments.utterance].T
    rate = np.minimum(words / np.maximum(end - start, 0.5), FASTEST_WORDS_A_SECOND)
    return np.column_stack(
        [
            _around(np.column_stack([rate, np.log1p(end - start)])),
            np.log1p(np.abs(moments.times - start)),
            np.diff(moments.utterance, prepend=-1) > 0,
            moments.times < spoken[0][0],
            moments.times > spoken[-1][0],
        ]
    )


def _around(values: NDArray[np.floating]) -> Array:
    """Five columns for each one: now, just before, just after, thereabouts, and over the whole video."""
    values = values.reshape(len(values), -1)
    now, index = smooth(values, 2), np.arange(len(values))
    before, after = (now.take(index + shift, axis=0, mode="clip") for shift in (-4, 4))
    return np.column_stack(
        [now, before, after, smooth(values, 8), np.broadcast_to(now.mean(axis=0), now.shape)]
    )


def progress(evidence: NDArray[np.floating]) -> Array:
    """The share of the evidence that is behind us: a position that ignores a long greeting or farewell."""
    mass = np.cumsum(evidence.clip(0) + 1e-4)
    share = mass / mass[-1]
    return np.column_stack([share, np.exp(-20 * share), np.exp(-20 * (1 - share))])
