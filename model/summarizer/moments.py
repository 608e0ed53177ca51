"""A video as the paper's sequence of (frame, sentence) pairs, with the procedural knowledge beside it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from core.cuts import Array, middles
from core.records import Vectors
from model.aligner import NARRATION_WORDS_A_SECOND, Footage, align
from model.evidence import frame_on_show, stems
from model.step_texts import Encode, StepTexts

MOMENT_SECONDS = 1.5
# Self-attention is quadratic, so past half an hour moments get longer instead of more.
MOST_MOMENTS = 1200

DOING = (
    "now add it and mix it together",
    "put it in and stir",
    "next, cut it into pieces",
    "pour it over the top",
    "take this and place it on there",
    "then we're going to add some of this",
    "now attach it and tighten the screws",
    "remove it and set it aside",
    "spread it evenly",
    "turn it over and press down",
)
CHATTING = (
    "hi everyone, welcome back to my channel",
    "today I'm going to show you how to make this",
    "thanks for watching, please subscribe, see you next time",
    "I hope you enjoy it",
    "it looks great, this is so good, I love it",
    "here is what you will need",
    "you can find the details on my website",
    "and there you have it, it's done",
    "this is one of my favorites, it is very popular",
    "if you want you can use a different kind, it doesn't matter",
)


@dataclass(frozen=True)
class Knowledge:
    """What the task's documents make of T moments. They hold m sentences in all.

    `sentences` (m, d) are their vectors. `said` and `seen` (T, m) compare them with each moment's speech and
    frame. `shown` (T,) is the aligner's probability that the moment shows a step, and `k2f` (T,) its weight
    against the whole document, 1 on average. `words` are their stems, and `things` those of the ingredients
    and tools.
    """

    sentences: Vectors
    said: Vectors
    seen: Vectors
    shown: Array
    k2f: Array
    words: frozenset[str]
    things: frozenset[str]


@dataclass(frozen=True)
class Moments:
    """T equal parts of a video. What the video lacks is None.

    `frames` and `speech` are (T, d). `utterance` (T,) indexes the one last begun, and `tone` (T, n) compares it
    with `DOING` and `CHATTING`.
    """

    footage: Footage
    times: Array
    frames: Vectors | None = None
    speech: Vectors | None = None
    utterance: NDArray[np.intp] | None = None
    tone: Vectors | None = None
    knowledge: Knowledge | None = None

    @property
    def duration_seconds(self) -> float:
        return self.footage.duration_seconds

    @property
    def narrated(self) -> bool:
        words = sum(len(stems(said.text)) for said in self.footage.speech)
        return words > NARRATION_WORDS_A_SECOND * self.duration_seconds

    @property
    def kind(self) -> str:
        """What there is to judge the video by. A model is trusted for each kind apart."""
        if self.frames is None:
            return "speech"
        return "frames and speech" if self.narrated else "frames"


def read_moments(
    footage: Footage, documents: Sequence[StepTexts], things: Sequence[str], encode: Encode
) -> Moments:
    """`things` are the documents' ingredients and tools. `encode`, the sentence encoder, is for speech alone."""
    count = int(np.clip(round(footage.duration_seconds / MOMENT_SECONDS), 1, MOST_MOMENTS))
    times = middles(footage.duration_seconds, count)
    frames = speech = utterance = tone = None
    if footage.frames and len(footage.frames.times):
        frames = footage.frames.vectors[frame_on_show(footage.frames, times)]
    if footage.speech and footage.speech_vectors is not None:
        starts = np.maximum.accumulate([said.start_seconds for said in footage.speech])
        utterance = np.maximum(np.searchsorted(starts, times, "right") - 1, 0)
        speech = footage.speech_vectors[utterance]
        tone = speech @ encode(DOING + CHATTING).T
    knowledge = _knowledge(footage, documents, things, times, frames, speech) if documents else None
    return Moments(footage, times, frames, speech, utterance, tone, knowledge)


def _knowledge(
    footage: Footage,
    documents: Sequence[StepTexts],
    things: Sequence[str],
    times: Array,
    frames: Vectors | None,
    speech: Vectors | None,
) -> Knowledge | None:
    spoken = np.concatenate([document.spoken for document in documents if document.spoken is not None])
    pictured = [document.pictured for document in documents if document.pictured is not None]
    if speech is None and (frames is None or not pictured):
        return None
    unknown = np.zeros((len(times), len(spoken)), np.float32)
    alignments = [align(footage, document) for document in documents]
    return Knowledge(
        sentences=spoken,
        said=unknown if speech is None else speech @ spoken.T,
        seen=frames @ np.concatenate(pictured).T if frames is not None and pictured else unknown,
        shown=np.mean([np.interp(times, a.times, a.attention.sum(axis=0).clip(0, 1)) for a in alignments], 0),
        k2f=np.mean([np.interp(times, a.times, a.k2f * len(a.k2f)) for a in alignments], 0),
        words=frozenset(word for document in documents for word in stems(" ".join(document.texts))),
        things=frozenset(stems(" ".join(things))),
    )
