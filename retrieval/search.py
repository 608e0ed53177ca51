"""Text-to-video search over frames, speech and step names: videos, and the moments inside them."""

import math
from collections import defaultdict
from dataclasses import dataclass

from pydantic import Field

from core.records import Record, Vectors
from model import rivals
from model.models import Models
from retrieval.links import document_url, media_url
from store.stores import Stores
from store.vectors.store import Where

HITS_PER_VIDEO = 20
MOMENTS_PER_VIDEO = 5
MAX_MOMENT_SECONDS = 30.0


class Moment(Record):
    start: float
    end: float
    score: float
    step: str | None = Field(default=None, description="The step whose name matched.")
    text: str | None = Field(default=None, description="The speech that matched.")
    url: str | None = Field(default=None, description="Plays the moment; null for a video without pixels.")


class VideoResult(Record):
    video: str
    video_id: str
    task: str | None
    score: float
    moments: list[Moment]


class DocumentResult(Record):
    document: str
    document_id: str
    title: str
    task: str
    score: float
    text: str = Field(description="The part that matched best.")
    url: str


class SearchResults(Record):
    """Scores run from 0 to 1. The nearest videos are listed even when none is near."""

    results: list[VideoResult]
    documents: list[DocumentResult]


@dataclass(frozen=True)
class Match:
    video_id: str
    start: float
    end: float
    score: float
    step: str | None = None
    text: str | None = None


def search(
    stores: Stores, models: Models, query: str, limit: int = 10, task: str | None = None
) -> SearchResults:
    where = {"task": [stores.find_task(task).id]} if task else {}
    sentence = models.sentence_encoder(stores.sentence_encoder).encode([query])[0]
    return SearchResults(
        results=search_videos(stores, models, query, sentence, limit, where),
        documents=search_documents(stores, sentence, limit, where),
    )


def search_videos(
    stores: Stores, models: Models, query: str, sentence: Vectors, limit: int, where: Where
) -> list[VideoResult]:
    depth = HITS_PER_VIDEO * max(limit, 5)
    matches = frame_matches(stores, models, query, depth, where)
    for hit in stores.vectors.search("texts", sentence, depth, {**where, "kind": ["speech"]}):
        p = hit.payload
        matches.append(Match(p["owner"], p["start"], p["end"], text_relevance(hit.score), text=p["text"]))
    steps = {
        hit.payload["id"]: hit
        for hit in stores.vectors.search("texts", sentence, 10, {**where, "kind": ["step"]})
    }
    for clip in stores.graph.clips_of_steps(steps):
        hit = steps[clip.step_id]
        score = text_relevance(hit.score) * clip.confidence
        matches.append(Match(clip.video_id, clip.start, clip.end, score, step=hit.payload["text"]))
    by_video = defaultdict(list)
    for match in sorted(matches, key=lambda match: -match.score):
        by_video[match.video_id].append(match)
    best = list(by_video)[: 2 * limit]
    videos = stores.graph.videos_by_id(best)
    results = []
    for video in (videos[video_id] for video_id in best if video_id in videos):
        moments = _moments(by_video[video.id], playable=video.content == "pixels")
        results.append(
            VideoResult(
                video=video.name, video_id=video.id, task=video.task, score=moments[0].score, moments=moments
            )
        )
    return results[:limit]


def frame_matches(stores: Stores, models: Models, query: str, depth: int, where: Where) -> list[Match]:
    if stores.frame_encoder is None:
        return []
    vector = models.frame_encoder(stores.frame_encoder).encode_texts([query])[0]
    matches = []
    for hit in stores.vectors.search("frames", vector, depth, {**where, "kind": ["moment"]}):
        p = hit.payload
        odds = rivals.log_odds(hit.score, p["rival"])
        matches.append(Match(p["owner"], p["start"], p["end"], 1 / (1 + math.exp(-odds / 3))))
    return matches


def search_documents(stores: Stores, sentence: Vectors, limit: int, where: Where) -> list[DocumentResult]:
    kinds = {"kind": ["title", "instruction", "ingredient", "tool"]}
    results: dict[str, DocumentResult] = {}
    for hit in stores.vectors.search("texts", sentence, HITS_PER_VIDEO * limit, {**where, **kinds}):
        owner = hit.payload["owner"]
        if (
            len(results) < limit
            and owner not in results
            and (document := stores.library.documents.get(owner))
        ):
            results[owner] = DocumentResult(
                document=document.name,
                document_id=owner,
                title=document.title,
                task=document.task,
                score=round(text_relevance(hit.score), 4),
                text=hit.payload["text"],
                url=document_url(owner),
            )
    return list(results.values())


def text_relevance(cosine: float) -> float:
    return 1 / (1 + math.exp(-10 * (cosine - 0.55)))


def _moments(matches: list[Match], playable: bool) -> list[Moment]:
    """The best matches of one video, none inside a better one."""
    kept: list[Match] = []
    for match in matches:
        middle = (match.start + match.end) / 2
        if len(kept) < MOMENTS_PER_VIDEO and not any(other.start <= middle <= other.end for other in kept):
            kept.append(match)
    return [
        Moment(
            start=m.start,
            end=m.end,
            score=round(m.score, 4),
            step=m.step,
            text=m.text,
            url=media_url(m.video_id, m.start, m.end) if playable else None,
        )
        for m in kept
    ]
