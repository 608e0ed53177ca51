"""Finds moments by what is said.

A step is seldom said in one sentence: its words come one by one, a little before the action. So a time is
scored by the query's words spoken around it, by the nearest sentence in meaning, and by the whole transcript.
The weights were fitted on YouCook2's training videos (benchmarks/moments.py).
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from core.records import Vectors
from retrieval.matches import Match, text_relevance
from retrieval.words import stem, tokens
from store.stores import Stores
from store.vectors.store import Hit, Where

WORDS_WEIGHT, PAIR_WEIGHT, MEANING_WEIGHT, TRANSCRIPT_WEIGHT = 2.0, 1.0, 5.3, 0.9
# A word's weight falls to 1/e this long before it is said, and this long after.
BEFORE_SECONDS, AFTER_SECONDS = 12.0, 16.0
# A cue may stay on screen long after its words are said.
SLOWEST_WORD_SECONDS = 0.6
# About how many utterances the candidate videos have, against which a word counts as rare or common.
USUAL_UTTERANCES = 1500
UTTERANCES_BY_WORDS, UTTERANCES_BY_MEANING = 50, 10  # For each candidate video.
GRID_SECONDS = 2.0
SHORTEST_SECONDS, LONGEST_SECONDS = 8.0, 16.0
MOMENTS_PER_VIDEO = 5
# An utterance is quoted when it fits the query this well, against the best one in the moment.
QUOTED_SHARE = 0.5
# A moment whose fit is this far under the best one's gets 1/e of its score.
FIT_SCALE = 5.0

Term = int | tuple[int, int]  # A word's stem, or two that follow each other.


@dataclass
class _Utterance:
    """`terms` are the query's terms in it, each with the time at which it is said."""

    start: float
    end: float
    text: str
    terms: list[tuple[Term, float]]
    cosine: float


@dataclass
class _Peak:
    video_id: str
    seconds: float
    fit: float
    utterances: list[_Utterance]


def speech_matches(stores: Stores, query: str, sentence: Vectors, videos: int, where: Where) -> list[Match]:
    """The best moments in about so many videos. `sentence` is the query's embedding."""
    transcripts = stores.search("texts", query, 5 * videos, {**where, "kind": ["transcript"]})
    speech = {**where, "kind": ["speech"]}
    candidates = [
        *transcripts[:videos],
        *stores.search("texts", query, videos, speech),
        *stores.search("texts", sentence, videos, speech),
        # One long video can hold all the nearest sentences.
        *stores.search("texts", sentence, videos // 2, {**where, "kind": ["transcript"]}),
    ]
    if not candidates:
        return []
    speech = {"kind": ["speech"], "owner": sorted({hit.payload["owner"] for hit in candidates})}
    by_meaning = stores.search("texts", sentence, UTTERANCES_BY_MEANING * videos, speech)
    if not by_meaning:
        return []
    by_words = stores.search("texts", query, UTTERANCES_BY_WORDS * videos, speech)
    said = _utterances(query, by_words, by_meaning)

    counts = Counter(term for found in said.values() for utterance in found for term, _ in utterance.terms)
    words = {term for term, _ in _terms(query) if isinstance(term, int)}
    rarity = {word: math.log(1 + USUAL_UTTERANCES / (counts[word] + 1)) for word in words}
    scale = math.sqrt(sum(rarity.values())) or 1.0
    weights: dict[Term, float] = {word: WORDS_WEIGHT * weight / scale for word, weight in rarity.items()}
    shares = {hit.payload["owner"]: hit.score / transcripts[0].score for hit in transcripts}
    unlisted = min(shares.values()) if len(shares) == 5 * videos else 0.0
    peaks = [
        _Peak(video_id, seconds, fit + TRANSCRIPT_WEIGHT * scale * shares.get(video_id, unlisted), quoted)
        for video_id, utterances in said.items()
        for seconds, fit, quoted in _peaks(utterances, weights, by_meaning[-1].score)
    ]
    return _matches(query, sorted(peaks, key=lambda peak: (-peak.fit, peak.video_id)))


def _terms(text: str) -> list[tuple[Term, float]]:
    """Each term with how far through the text it stands, from 0 to 1."""
    words = tokens(text)
    stems = [(found, (at + 0.5) / len(words)) for at, word in enumerate(words) if (found := stem(word))]
    return [*stems, *(((first, second), place) for (first, _), (second, place) in pairwise(stems))]


def _utterances(query: str, by_words: list[Hit], by_meaning: list[Hit]) -> dict[str, list[_Utterance]]:
    """By video, in time order. One found by its words alone is no nearer in meaning than the last by meaning."""
    wanted = {term for term, _ in _terms(query)}
    found = {(h.payload["owner"], h.payload["position"]): (h, by_meaning[-1].score) for h in by_words}
    found |= {(h.payload["owner"], h.payload["position"]): (h, h.score) for h in by_meaning}
    said = defaultdict(list)
    for (video_id, _), (hit, cosine) in sorted(found.items()):
        start, text = hit.payload["start"], hit.payload["text"]
        # Counted in letters too, for scripts that put no space between words.
        seconds = min(
            hit.payload["end"] - start, 1 + SLOWEST_WORD_SECONDS * max(len(text.split()), len(text) / 6)
        )
        terms = [(term, start + place * seconds) for term, place in _terms(text) if term in wanted]
        said[video_id].append(_Utterance(start, start + seconds, text, terms, cosine))
    return said


def _nearness(times: NDArray[np.float64], spoken: Sequence[float]) -> NDArray[np.float64]:
    """(len(times), len(spoken)), from 0 to 1."""
    delay = times[:, None] - np.array(spoken)
    return np.asarray(np.exp(np.minimum(delay / BEFORE_SECONDS, -delay / AFTER_SECONDS)))


def _peaks(
    utterances: list[_Utterance], weights: dict[Term, float], far_cosine: float
) -> Iterator[tuple[float, float, list[_Utterance]]]:
    """(time, fit, what is said there) for one video's best times. No utterance is quoted twice."""
    spoken = defaultdict(list)
    for utterance in utterances:
        for term, seconds in utterance.terms:
            spoken[term].append(seconds)
    middles = [(utterance.start + utterance.end) / 2 for utterance in utterances]
    marks = np.array([*middles, *(seconds for times in spoken.values() for seconds in times)])
    times = np.unique(np.round(marks / GRID_SECONDS)[:, None] + np.arange(3)) * GRID_SECONDS
    meaning = np.array([utterance.cosine - far_cosine for utterance in utterances])
    fit = MEANING_WEIGHT * (_nearness(times, middles) * meaning).max(axis=1)
    for term, at in spoken.items():
        # A word that the video keeps repeating tells little about when.
        weight = weights[term] / len(at) ** 0.25 if isinstance(term, int) else PAIR_WEIGHT
        fit += weight * _nearness(times, at).max(axis=1)
    worth = MEANING_WEIGHT * meaning + [sum(weights.get(t, 0) for t in dict(u.terms)) for u in utterances]
    starts, ends = np.array([(utterance.start, utterance.end) for utterance in utterances]).T
    unquoted, free = np.ones(len(utterances), bool), np.ones(len(times), bool)
    heard = (starts <= times[:, None] + SHORTEST_SECONDS / 2) & (
        ends >= times[:, None] - SHORTEST_SECONDS * 0.75
    )
    for _ in range(MOMENTS_PER_VIDEO):
        free &= (heard & unquoted).any(axis=1)
        if not free.any():
            return
        best = int(np.where(free, fit, -1).argmax())
        offered = heard[best] & unquoted
        quoted = offered & (worth >= QUOTED_SHARE * worth[offered].max())
        yield float(times[best]), float(fit[best]), [utterances[at] for at in np.flatnonzero(quoted)]
        unquoted &= ~quoted
        free &= np.abs(times - times[best]) >= SHORTEST_SECONDS


def _matches(query: str, peaks: list[_Peak]) -> list[Match]:
    """Fit only ranks. The level of the scores is set by how well the best moments' own words answer the query."""
    texts = [" ".join(utterance.text for utterance in peak.utterances) for peak in peaks]
    level = max(
        text_relevance(query, text, max(utterance.cosine for utterance in peak.utterances))
        for peak, text in zip(peaks[:3], texts, strict=False)
    )
    matches = []
    for peak, text in zip(peaks, texts, strict=True):
        reach = max(peak.seconds - peak.utterances[0].start, peak.utterances[-1].end - peak.seconds)
        half = min(max(reach, SHORTEST_SECONDS / 2), LONGEST_SECONDS / 2)
        score = level * math.exp((peak.fit - peaks[0].fit) / FIT_SCALE)
        matches.append(
            Match(peak.video_id, max(peak.seconds - half, 0), peak.seconds + half, score, text=text)
        )
    return matches
