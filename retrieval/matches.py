"""What frames, speech and step names each find for a query, and how their finds become one list of moments."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from retrieval.words import stems

# Holding all of a query's words is worth this much cosine. Embeddings miss part numbers and rare names.
WORDS_COSINE = 0.3
EVEN_ODDS_COSINE, ODDS_PER_COSINE = 0.7, 8.0
# Two finds are one moment when they share this much of the shorter.
SAME_MOMENT_SHARE = 0.5
# A match this near the best one's score may lend the moment its bounds.
NEAR_BEST_SHARE = 0.8
MAX_MOMENT_SECONDS = 30.0
WORTH_LISTING = 0.25  # Of the score of the video's best moment.


class Match(NamedTuple):
    """`score` runs from 0 to 1. A match by step name has `step`, one by speech `text`, one by frames neither."""

    video_id: str
    start: float
    end: float
    score: float
    step: str | None = None
    text: str | None = None

    def coincides(self, other: Match) -> bool:
        shared = min(self.end, other.end) - max(self.start, other.start)
        return shared >= SAME_MOMENT_SHARE * min(self.end - self.start, other.end - other.start)


def text_relevance(query: str, text: str, cosine: float) -> float:
    """From 0 to 1, by meaning and by the share of the query's words that the text has."""
    wanted = stems(query)
    share = len(wanted & stems(text)) / len(wanted) if wanted else 0.0
    return 1 / (1 + math.exp(-ODDS_PER_COSINE * (cosine + WORDS_COSINE * share - EVEN_ODDS_COSINE)))


def either(*scores: float) -> float:
    """The chance that one of several finds is right. They often err together, so all but the best count half."""
    best, *others = sorted(scores, reverse=True)
    return 1 - (1 - best) * math.prod(1 - score / 2 for score in others)


def ceiling(matches: Sequence[Match]) -> float:
    """The most that a moment fused from these can score: the best of each source, all in one place."""
    best: dict[tuple[bool, bool], float] = {}
    for match in matches:
        source = bool(match.step), bool(match.text)
        best[source] = max(match.score, best.get(source, 0))
    return either(*best.values())


def fuse(matches: Sequence[Match], most: int) -> list[Match]:
    """One video's best moments, best first. Where sources agree, the moment scores above each of them."""
    left = sorted(matches, key=lambda match: (-match.score, match.start))
    moments: list[Match] = []
    while (
        left
        and len(moments) < 2 * most
        and (not moments or left[0].score >= WORTH_LISTING * moments[0].score)
    ):
        best = left[0]
        # A step's segment has truer bounds than a stretch of speech or of frames.
        near = (m for m in left if m.step and m.coincides(best) and m.score >= NEAR_BEST_SHARE * best.score)
        bounds = next(near, best if best.text else _grown(best, left))
        agreeing = [match for match in left if match.coincides(bounds)]
        left = [match for match in left if not match.coincides(bounds)]
        steps = [match for match in agreeing if match.step]
        said = [match for match in agreeing if match.text]
        seen = [match for match in agreeing if not (match.step or match.text)]
        moment = bounds._replace(
            score=either(*(source[0].score for source in (steps, said, seen) if source)),
            step=steps[0].step if steps and steps[0].score >= best.score / 2 else None,
            text=said[0].text if said and said[0].score >= best.score / 2 else None,
        )
        moments.append(moment)
    return sorted(moments, key=lambda moment: -moment.score)[:most]


def _grown(seen: Match, others: Sequence[Match]) -> Match:
    """Frames are indexed a few seconds at a time: the neighbours that show the same thing belong to it."""
    alike = [m for m in others if not (m.step or m.text) and m.score >= NEAR_BEST_SHARE * seen.score]
    while neighbour := next((m for m in alike if m.end == seen.start or m.start == seen.end), None):
        alike.remove(neighbour)
        start, end = min(seen.start, neighbour.start), max(seen.end, neighbour.end)
        if end - start <= MAX_MOMENT_SECONDS:
            seen = seen._replace(start=start, end=end)
    return seen
