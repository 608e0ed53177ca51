"""How well a passage's words cover a question's. The weights were set on benchmarks/questions/tuning.json."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import fmean

import numpy as np

from retrieval.ask.actions import same_actions
from retrieval.ask.intents import ABOUT_A_STEP
from retrieval.ask.passages import Passage, PassageFinder
from retrieval.ask.questions import Question
from retrieval.ask.tools import tools_in
from retrieval.words import names, stem, stems, tokens, topic_words

Stems = frozenset[int | None]

# Two words this near in meaning count as one: "mayo" and "mayonnaise", but not "ginger" and "garlic".
SAME_WORD_COSINE = 0.68
# What a word of the question counts for, by where it is found.
AS_SYNONYM, NEARBY, IN_TASK = 0.8, 0.7, 0.4
COVERED, FOCUSED, NAMED = 6.0, 4.0, 3.0
# For a task that knows every word of the question: a near miss nearly always brings a word of its own.
KNOWN_TOPIC = 2.0
# For each word by which the question names another task better than the passage's.
OTHER_TASK = -3.0
# "Once the onion is fried, add water" is not the step that fries the onion.
_CONDITION = re.compile(r"^(once|after|when|while|before|if)\b[^,]*,", re.IGNORECASE)


@dataclass(frozen=True)
class Evidence:
    """`named` says that the question holds the step's name word for word."""

    passage: Passage
    score: float
    named: bool = False


class Weigher:
    def __init__(self, finder: PassageFinder, question: Question, passages: Sequence[Passage]) -> None:
        self._finder, self._question = finder, question
        self._synonyms = {word: set[int | None]() for word in question.words}
        self._actions = {word: same_actions(word) for word in question.words}
        words = [word for word in question.words if word.isalpha()]
        vocabulary = sorted(
            {w for p in passages for w in topic_words(f"{p.heading} {p.text}") if w.isalpha()}
        )
        vectors = finder.encoder.encode([*words, *vocabulary])
        for row, column in np.argwhere(vectors[: len(words)] @ vectors[len(words) :].T >= SAME_WORD_COSINE):
            self._synonyms[words[row]].add(stem(vocabulary[column]))
        for a, b in pairwise(words):  # "pork chops" for "porkchops"
            self._synonyms[a].add(stem(a + b))
            self._synonyms[b].add(stem(a + b))
        self._best_naming = max((self._naming(task.text) for task in finder.tasks(question)), default=0)

    def weigh(self, passage: Passage) -> Evidence | None:
        """By how much of the question the passage and its task cover, and how much of its focus the passage does."""
        question = self._question
        about_a_step = question.intent in ABOUT_A_STEP
        text = _CONDITION.sub("", passage.text) if about_a_step else passage.text
        own, heading = stems(text), _with_compounds(passage.heading)
        nearby = stems(f"{passage.nearby} {passage.text}")
        covered = [
            max(self._among(word, own), self._in_name(word, heading))
            or NEARBY * self._among(word, nearby)
            or IN_TASK * self._finder.mentions(word, passage)
            for word in question.words
        ]
        focus = question.focus or [word for word in question.words if not self._in_name(word, heading)]
        near_credit = 0 if question.focus else NEARBY / 2
        focused = [self._among(word, own) or near_credit * self._among(word, nearby) for word in focus]
        called = about_a_step and passage.kind != "speech" and names(question.text, passage.text)
        named = called and all(covered) and all(focused)
        is_related = any(covered) and (any(focused) or not question.focus)
        if not (is_related or named or passage.kind == "task"):
            return None
        score = COVERED * fmean(covered or [1]) + FOCUSED * fmean(focused or [1]) + NAMED * named
        score += KNOWN_TOPIC * (all(covered) and (any(focused) or not focus))
        if self._best_naming >= 2 and not named:
            score += OTHER_TASK * max(0, self._best_naming - self._naming(passage.heading))
        return Evidence(passage, score + self._fit(passage, text, focus), named)

    def _naming(self, name: str) -> int:
        """How many of the question's words, its focus aside, are in a task's name."""
        found, question = _with_compounds(name), self._question
        return sum(bool(self._in_name(word, found)) for word in question.words if word not in question.focus)

    def _fit(self, passage: Passage, text: str, focus: Sequence[str]) -> float:
        """How well this kind of passage serves this kind of question."""
        intent = self._question.intent
        if intent in ABOUT_A_STEP:
            # A step is the one meant when it is what the step does, which an instruction says first.
            does_it = max(
                (self._among(word, stems(" ".join(topic_words(text)[:1]))) for word in focus), default=0
            )
            kinds = {"step": 1.5, "instruction": -2.0} if intent == "show" else {"speech": -2.0}
            # A terse name can't cover a wordy question, but the question can cover it.
            asked = stems(" ".join(self._question.focus) or self._question.text)
            is_spanned = passage.kind == "step" and len(stems(text)) > 1 and stems(text) <= asked
            return does_it + 2.0 * is_spanned + kinds.get(passage.kind, 0)
        if intent == "tool":
            asked = stems(self._question.text)
            return 3.0 * (passage.kind == "tool" or any(stems(tool) - asked for tool in tools_in(text)))
        return {"amount": 1.5, "open": -1.0}.get(intent, 0) * (passage.kind == "ingredient")

    def _among(self, word: str, found: Stems) -> float:
        return self._in_name(word, found) or AS_SYNONYM * bool(self._actions[word] & found)

    def _in_name(self, word: str, found: Stems) -> float:
        """A like action does not count here: "pour" in a question is about a step, not the task "add oil"."""
        return 1.0 if stem(word) in found else AS_SYNONYM if self._synonyms[word] & found else 0.0


def _with_compounds(name: str) -> Stems:
    """People ask about the "backup" of "back up a project"."""
    return stems(name) | {stem(a + b) for a, b in pairwise(tokens(name))} - {None}
