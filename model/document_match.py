"""Which document, and which of its methods, a video follows."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from core.records import Document, Vectors, Video
from model.aligner import Alignment, Footage, align
from model.materials import Materials
from model.step_texts import StepTexts

SHORTLIST = 6
# A nat of fit is worth this much cosine.
FIT_WEIGHT = 0.01


@dataclass(frozen=True)
class Match:
    """`alignment` is of the instructions at `positions`: one method of the document."""

    document: Document
    positions: list[int]
    alignment: Alignment
    score: float


def match_documents(
    materials: Materials, documents: Sequence[Document], video: Video, footage: Footage
) -> list[Match]:
    """Each method of the likeliest few documents, best first."""
    topics = {documents[0].id: 0.0} if len(documents) == 1 else _topics(materials, documents, video, footage)
    matches = []
    for document in sorted(documents, key=lambda d: (-topics[d.id], d.id))[:SHORTLIST]:
        for positions, steps in materials.methods(document, video):
            alignment = align(footage, steps)
            score = topics[document.id] + speech_match(steps, footage, alignment.fit)
            matches.append(Match(document, positions, alignment, score))
    return sorted(matches, key=lambda match: -match.score)


def speech_match(steps: StepTexts, footage: Footage, fit: float) -> float:
    """The mean cosine between a sentence and the utterance nearest to it, if any, plus the fit's worth."""
    if steps.spoken is None or footage.speech_vectors is None:
        return FIT_WEIGHT * fit
    return FIT_WEIGHT * fit + float((steps.spoken @ footage.speech_vectors.T).max(axis=1).mean())


def own_name(materials: Materials, video: Video) -> Vectors:
    """(1, d): the video's title, or else its file's name, as a sentence."""
    return materials.sentences(video.id)([video.title or re.sub(r"[_.-]", " ", video.name)])


def _topics(
    materials: Materials, documents: Sequence[Document], video: Video, footage: Footage
) -> dict[str, float]:
    """How near each document's title comes to something the video says, is called or, if silent, shows."""
    said = own_name(materials, video)
    if footage.speech_vectors is not None:
        said = np.vstack([said, footage.speech_vectors])
    topics = {}
    for document in documents:
        topics[document.id] = float((said @ materials.sentences(document.id)([document.title]).T).max())
        if footage.frames and materials.sees(video) and not footage.speech:
            pictured = materials.pictures(document.id)([document.title])
            # A frame encoder's cosines spread over about a quarter of a sentence encoder's range.
            topics[document.id] += 4 * float((footage.frames.vectors @ pictured.T).max())
    return topics
