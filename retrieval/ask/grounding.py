"""Decides whether the evidence bears out a sentence of the model's. When in doubt it does not."""

import re
from collections.abc import Iterable, Iterator
from itertools import pairwise

from retrieval.ask.questions import Question
from retrieval.words import NUMBER, sentences, stem, stems, tokens

_NEGATION = re.compile(r"\b(not|no|never|without|avoid|cannot|nothing|none)\b|n['\u2019]t\b", re.IGNORECASE)
_SEQUENCE = re.compile(
    r"\b(before|after|afterwards|then|first|last|next|finally|until|while)\b", re.IGNORECASE
)
_NAME = re.compile(r"[\"\u201c]|(?<=\s)[A-Z]")
_CONNECTING = stems(
    "use need take require put get make go call according recipe video document instruction say"
)


def whole_sentences(pieces: Iterable[str]) -> Iterator[str]:
    """Joins streamed pieces into sentences. A last one that was cut off is left out."""
    pending = ""
    for piece in pieces:
        *complete, pending = sentences(pending + piece)
        yield from (" ".join(sentence.split()) for sentence in complete)
    if pending.rstrip(" \n\"')").endswith((".", "!")):
        yield " ".join(pending.split())


def is_borne_out(sentence: str, question: Question, evidence: str, setting: str = "") -> bool:
    """It takes its new words from the evidence, in the evidence's order, and keeps its quantities and negations.

    It may repeat the question's words where the evidence or its `setting` (its task, the text around it) has them.
    """
    known = _stem_list(evidence)
    topic = stems(" ".join(question.words))
    free = _CONNECTING | (stems(question.text) - topic) | (topic & {*known, *stems(setting)})
    new = [word for word in _stem_list(sentence) if word not in free]
    # Among several quantities, the unit alone does not tell which is meant: "2 cups milk, 1/2 cup flour".
    reach = 2 if len(_quantities(evidence, 1)) > 1 else 1
    remaining = iter(known)
    return (
        bool(new)
        and all(word in remaining for word in new)
        and _quantities(sentence, reach) <= _quantities(evidence, reach) | _quantities(evidence, 1)
        and bool(_NEGATION.search(sentence)) == bool(_NEGATION.search(evidence))
        and _keeps_sequence(sentence, evidence)
        and (question.count_facts(sentence) > 0 or question.count_facts(evidence) == 0)
    )


def _stem_list(text: str) -> list[int | None]:
    return [found for found in map(stem, tokens(text)) if found is not None]


def _quantities(text: str, reach: int) -> set[tuple[str | int | None, ...]]:
    """Each run of numbers, with `reach` words after it."""
    words = [word for word in tokens(text) if stem(word) is not None]
    found: set[tuple[str | int | None, ...]] = set()
    for start, (before, word) in enumerate(pairwise(["", *words])):
        if NUMBER.match(word) and not NUMBER.match(before):
            end = next(
                (index for index in range(start, len(words)) if not NUMBER.match(words[index])), len(words)
            )
            found.add((*words[start:end], *map(stem, words[end : end + reach])))
    return found


def _keeps_sequence(sentence: str, evidence: str) -> bool:
    """Order is the graph's to tell: a sentence that speaks of it must be the evidence's own words."""
    return not _SEQUENCE.search(sentence) or " ".join(tokens(sentence)) in " ".join(tokens(evidence))


def is_description(sentence: str) -> bool:
    """Frames can't bear out an amount, an order, a name or the absence of something."""
    return not (
        _NAME.search(sentence)
        or NUMBER.search(sentence)
        or _SEQUENCE.search(sentence)
        or _NEGATION.search(sentence)
    )
