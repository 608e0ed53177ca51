"""Ranks passages as evidence for a question, and lets through only those that really speak of its topic.

The weights were set on benchmarks/questions/tuning.json.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from statistics import fmean

import numpy as np

from model.models import Models
from model.sentences import SentenceEncoder
from retrieval.ask.passages import Passage, PassageFinder
from retrieval.ask.questions import Question
from retrieval.ask.tools import tools_in
from retrieval.words import names, stem, stems, tokens, topic_words

ABOUT_A_STEP = ("after", "before", "place", "show")
READ_PASSAGES = 12
LEAST_SCORE = 5.5
# Two words this near in meaning count as one: "mayo" and "mayonnaise", but not "ginger" and "garlic".
SAME_WORD_COSINE = 0.68
# What a word of the question counts for, by where it is found.
AS_SYNONYM, NEARBY, IN_TASK = 0.8, 0.7, 0.4
# Added when the task knows every word of the question: a near miss nearly always brings a word of its own.
KNOWN_TOPIC = 2.0
# "Once the onion is fried, add water" is not the step that fries the onion.
_CONDITION = re.compile(r"^(once|after|when|while|before|if)\b[^,]*,", re.IGNORECASE)


@dataclass(frozen=True)
class Evidence:
    """`named` says that the question holds the step's name word for word."""

    passage: Passage
    score: float
    named: bool = False


def best_evidence(
    models: Models, finder: PassageFinder, question: Question, passages: Sequence[Passage]
) -> list[Evidence]:
    """Best first; empty when nothing is good enough. The cross-encoder reads only what shares words."""
    passages = [passage for passage in passages if _can_answer(question, passage)]
    weigher = _Weigher(finder, question, _synonyms(finder.encoder, question, passages))
    weighed = sorted(filter(None, map(weigher.weigh, passages)), key=lambda e: -e.score)[:READ_PASSAGES]
    if weighed and not weighed[0].named and question.words:
        texts = [f"{e.passage.heading}: {e.passage.text}" for e in weighed]
        relevances = models.reranker().scores(question.wanted, texts)
        weighed = [
            replace(e, score=e.score + logit / 2) for e, logit in zip(weighed, relevances, strict=True)
        ]
    return sorted((e for e in weighed if e.score >= LEAST_SCORE), key=lambda e: -e.score)


def _can_answer(question: Question, passage: Passage) -> bool:
    if passage.kind == "task":
        return True
    if question.intent in ABOUT_A_STEP:
        return passage.kind in ("step", "speech", "instruction")
    return question.holds_its_kind_of_fact(passage.text)


def _synonyms(
    encoder: SentenceEncoder, question: Question, passages: Sequence[Passage]
) -> dict[str, set[int | None]]:
    """For each word of the question, the stems of the passages' words that mean the same."""
    vocabulary = sorted({w for p in passages for w in topic_words(f"{p.heading} {p.text}") if w.isalpha()})
    synonyms: dict[str, set[int | None]] = {word: set() for word in question.words}
    words = [word for word in question.words if word.isalpha()]
    if words and vocabulary:
        vectors = encoder.encode([*words, *vocabulary])
        for row, column in np.argwhere(vectors[: len(words)] @ vectors[len(words) :].T >= SAME_WORD_COSINE):
            synonyms[words[row]].add(stem(vocabulary[column]))
    for a, b in pairwise(words):
        synonyms[a].add(stem(a + b))
        synonyms[b].add(stem(a + b))
    return synonyms


def _with_compounds(name: str) -> set[int | None]:
    """People ask about the "backup" of "back up a project"."""
    return stems(name) | {stem(a + b) for a, b in pairwise(tokens(name))} - {None}


class _Weigher:
    def __init__(
        self, finder: PassageFinder, question: Question, synonyms: dict[str, set[int | None]]
    ) -> None:
        self._finder, self._question, self._synonyms = finder, question, synonyms

    def weigh(self, passage: Passage) -> Evidence | None:
        """By how much of the question the passage and its task cover, and how much of its focus the passage does."""
        question = self._question
        about_a_step = question.intent in ABOUT_A_STEP
        text = _CONDITION.sub("", passage.text) if about_a_step else passage.text
        own, heading, nearby = (
            stems(text),
            _with_compounds(passage.heading),
            stems(f"{passage.nearby} {passage.text}"),
        )
        covered = [
            self._among(word, own | heading)
            or NEARBY * self._among(word, nearby)
            or IN_TASK * self._finder.mentions(word, passage)
            for word in question.words
        ]
        focus = question.focus or [word for word in question.words if not self._among(word, heading)]
        near_credit = 0 if question.focus else NEARBY / 2
        focused = [self._among(word, own) or near_credit * self._among(word, nearby) for word in focus]
        called = (
            about_a_step and passage.kind in ("step", "instruction") and names(question.text, passage.text)
        )
        named = called and all(covered) and all(focused)
        if (
            passage.kind != "task"
            and not named
            and not (any(covered) and (any(focused) or not question.focus))
        ):
            return None
        score = (
            6 * fmean(covered or [1])
            + 4 * fmean(focused or [1])
            + 3 * named
            + self._fit(passage, text, focus)
        )
        score += KNOWN_TOPIC * (all(covered) and (any(focused) or not focus))
        return Evidence(passage, score, named)

    def _fit(self, passage: Passage, text: str, focus: Sequence[str]) -> float:
        """How well this kind of passage serves this kind of question."""
        intent = self._question.intent
        if intent in ABOUT_A_STEP:
            # A step is the one meant when it is what the step does, which an instruction says first.
            does_it = any(self._among(word, stems(" ".join(topic_words(text)[:1]))) for word in focus)
            kinds = {"step": 1.5, "instruction": -2.0} if intent == "show" else {"speech": -2.0}
            return does_it + kinds.get(passage.kind, 0)
        if intent == "tool":
            asked = stems(self._question.text)
            return 2.5 * (passage.kind == "tool" or any(stems(tool) - asked for tool in tools_in(text)))
        return {"amount": 1.5, "open": -1.0}.get(intent, 0) * (passage.kind == "ingredient")

    def _among(self, word: str, found: set[int | None]) -> float:
        return 1.0 if stem(word) in found else AS_SYNONYM if self._synonyms[word] & found else 0.0
