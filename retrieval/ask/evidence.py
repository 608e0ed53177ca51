"""Ranks passages as evidence for a question, and lets through only those that really speak of its topic."""

from collections.abc import Sequence
from dataclasses import replace

from model.models import Models
from retrieval.ask.intents import ABOUT_A_STEP
from retrieval.ask.passages import Passage, PassageFinder
from retrieval.ask.questions import Question
from retrieval.ask.weighing import Evidence, Weigher

READ_PASSAGES = 12
LEAST_SCORE = 5.5
# A wrong time or amount misleads more than a wrong clip does.
LEAST_FACT_SCORE = 9.0
# The cross-encoder learned from prose, and marks a bare name such as "close cap" down whatever is asked.
LEAST_NAME_LOGIT = -3.0


def best_evidence(
    models: Models, finder: PassageFinder, question: Question, passages: Sequence[Passage]
) -> list[Evidence]:
    """Best first; empty when nothing is good enough. The cross-encoder reads only what shares words."""
    passages = [passage for passage in passages if _can_answer(question, passage)]
    weighed = filter(None, map(Weigher(finder, question, passages).weigh, passages))
    best = sorted(weighed, key=lambda evidence: -evidence.score)[:READ_PASSAGES]
    if best and not best[0].named and question.words:
        logits = models.reranker().scores(
            question.wanted, [f"{e.passage.heading}: {e.passage.text}" for e in best]
        )
        best = [_reranked(evidence, logit) for evidence, logit in zip(best, logits, strict=True)]
    least = LEAST_FACT_SCORE if question.intent in ("duration", "heat", "amount") else LEAST_SCORE
    return sorted((e for e in best if e.score >= least), key=lambda evidence: -evidence.score)


def _reranked(evidence: Evidence, logit: float) -> Evidence:
    if evidence.passage.kind == "step" and logit < LEAST_NAME_LOGIT:
        logit = LEAST_NAME_LOGIT + (logit - LEAST_NAME_LOGIT) / 4
    return replace(evidence, score=evidence.score + logit / 2)


def _can_answer(question: Question, passage: Passage) -> bool:
    if passage.kind == "task":
        return True
    if question.intent in ABOUT_A_STEP:
        return passage.kind in ("step", "speech", "instruction")
    is_listed_food = question.intent == "tool" and passage.kind == "ingredient"
    return question.holds_its_kind_of_fact(passage.text) and not is_listed_food
