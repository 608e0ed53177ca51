"""Text-to-video search over frames, speech and step names: videos, and the moments inside them."""

import math
from collections import defaultdict

from pydantic import Field

from core.records import Record, Vectors
from model import rivals
from model.models import Models
from retrieval.links import document_url, media_url
from retrieval.matches import MAX_MOMENT_SECONDS, Match, ceiling, either, fuse, text_relevance
from retrieval.spoken import speech_matches
from retrieval.step_results import StepResult, step_results
from store.graph.store import VideoEntry
from store.stores import Stores
from store.vectors.store import Hit, Where

HITS_PER_VIDEO = 20
MOMENTS_PER_VIDEO = 5
NAMES = 10
STEPS = 5
# A name that is more loosely related than this is no evidence.
RELATED = 0.5
# Frames tell the scene better than the step: every frame of a spreadsheet fits "sort the rows".
FRAME_TRUST = 0.6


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
    steps: list[StepResult]
    documents: list[DocumentResult]


def search(
    stores: Stores, models: Models, query: str, limit: int = 10, task: str | None = None
) -> SearchResults:
    where = {"task": [stores.find_task(task).id]} if task else {}
    sentence = models.sentence_encoder(stores.sentence_encoder).encode([query])[0]
    steps = _texts(stores, query, sentence, NAMES, {**where, "kind": ["step"]})
    return SearchResults(
        results=search_videos(stores, models, query, sentence, limit, where, steps),
        steps=step_results(stores.graph, [hit for hit in steps if hit.score > RELATED][: min(limit, STEPS)]),
        documents=search_documents(stores, query, sentence, limit, where),
    )


def search_videos(
    stores: Stores, models: Models, query: str, sentence: Vectors, limit: int, where: Where, steps: list[Hit]
) -> list[VideoResult]:
    """A video scores by its best moment, and by its title or its task's name."""
    candidates = max(2 * limit, 20)
    seen = frame_matches(stores, models, query, HITS_PER_VIDEO * max(limit, 5), where)
    by_video = defaultdict(list)
    for match in (
        *(Match(match.video_id, match.start, match.end, FRAME_TRUST * match.score) for match in seen),
        *speech_matches(stores, query, sentence, candidates, where),
        *_step_matches(stores, steps),
    ):
        by_video[match.video_id].append(match)
    named = _named_videos(stores, query, sentence, candidates, where)
    moments, scores = _best_videos(by_video, named, candidates)
    videos = stores.graph.videos_by_id(scores)
    return [
        _result(
            videos[key], scores[key], moments.get(key) or [Match(key, 0, MAX_MOMENT_SECONDS, scores[key])]
        )
        for key in [key for key in scores if key in videos][:limit]
    ]


def _best_videos(
    by_video: dict[str, list[Match]], named: dict[str, float], most: int
) -> tuple[dict[str, list[Match]], dict[str, float]]:
    """The moments of the videos that have any, and the scores of the `most` best videos, best first."""
    ceilings = named | {key: either(ceiling(found), named.get(key, 0)) for key, found in by_video.items()}
    moments: dict[str, list[Match]] = {}
    scores: dict[str, float] = {}
    # Sorting is stable, so videos that show the same step stay in the graph's order: playable ones first.
    for key in sorted({**by_video, **named}, key=lambda key: -ceilings[key]):
        if sum(score >= ceilings[key] for score in scores.values()) >= most:
            break
        if key in by_video:
            moments[key] = fuse(by_video[key], MOMENTS_PER_VIDEO)
        scores[key] = either(moments[key][0].score, named.get(key, 0)) if key in moments else named[key]
    return moments, dict(sorted(scores.items(), key=lambda item: -item[1])[:most])


def frame_matches(stores: Stores, models: Models, query: str, depth: int, where: Where) -> list[Match]:
    if stores.frame_encoder is None:
        return []
    vector = models.frame_encoder(stores.frame_encoder).encode_texts([query])[0]
    hits = stores.search("frames", vector, depth, {**where, "kind": ["moment"]})
    if len(hits) == depth:
        # One long video can hold all the nearest moments, so videos that are near as a whole are asked too.
        found = {hit.payload["owner"] for hit in hits}
        for whole in stores.search("frames", vector, depth // HITS_PER_VIDEO, {**where, "kind": ["video"]}):
            if (owner := whole.payload["owner"]) not in found:
                hits += stores.search(
                    "frames", vector, HITS_PER_VIDEO, {"owner": [owner], "kind": ["moment"]}
                )
    matches = []
    for hit in hits:
        p = hit.payload
        odds = rivals.log_odds(hit.score, p["rival"])
        matches.append(Match(p["owner"], p["start"], p["end"], 1 / (1 + math.exp(-odds / 3))))
    return matches


def search_documents(
    stores: Stores, query: str, sentence: Vectors, limit: int, where: Where
) -> list[DocumentResult]:
    kinds = {"kind": ["title", "instruction", "ingredient", "tool"]}
    results: dict[str, DocumentResult] = {}
    for hit in _texts(stores, query, sentence, HITS_PER_VIDEO * limit, {**where, **kinds}):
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
                score=round(hit.score, 4),
                text=hit.payload["text"],
                url=document_url(owner),
            )
    return list(results.values())


def _texts(stores: Stores, query: str, sentence: Vectors, depth: int, where: Where) -> list[Hit]:
    """The texts nearest in meaning or in words, best first, with their relevance as the score."""
    near = stores.search("texts", sentence, depth, where)
    if len(near) == depth:
        known = [hit.payload for hit in near]
        worded = stores.search("texts", query, NAMES, where)
        near += [Hit(near[-1].score, hit.payload) for hit in worded if hit.payload not in known]
    hits = (Hit(text_relevance(query, hit.payload["text"], hit.score), hit.payload) for hit in near)
    return sorted(hits, key=lambda hit: -hit.score)


def _step_matches(stores: Stores, hits: list[Hit]) -> list[Match]:
    steps = {hit.payload["id"]: hit for hit in hits}
    return [
        Match(clip.video_id, clip.start, clip.end, step.score * clip.confidence, step=step.payload["text"])
        for clip in stores.graph.clips_of_steps(steps)
        for step in [steps[clip.step_id]]
    ]


def _named_videos(
    stores: Stores, query: str, sentence: Vectors, depth: int, where: Where
) -> dict[str, float]:
    """Videos by their title or their task's name."""
    scores: dict[str, float] = {}
    for hit in _texts(stores, query, sentence, depth, {**where, "kind": ["task", "video_title"]}):
        if hit.score > RELATED:
            owner = hit.payload["owner"]
            for video_id in stores.graph.videos_of(owner) if hit.payload["kind"] == "task" else [owner]:
                scores.setdefault(video_id, 2 * hit.score - 1)
    return scores


def _result(video: VideoEntry, score: float, matches: list[Match]) -> VideoResult:
    moments = []
    for match in matches:
        end = min(match.end, video.duration) if match.start < video.duration else match.end
        start, end = round(match.start, 3), round(end, 3)
        url = media_url(video.id, start, end) if video.content == "pixels" else None
        moments.append(
            Moment(
                start=start, end=end, score=round(match.score, 4), step=match.step, text=match.text, url=url
            )
        )
    return VideoResult(
        video=video.name, video_id=video.id, task=video.task, score=round(score, 4), moments=moments
    )
