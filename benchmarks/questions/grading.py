"""Whether a response of `ask` is right."""

import re
import unicodedata
from collections.abc import Mapping
from typing import Any

from num2words import num2words

from benchmarks.questions import Question
from core.records import Segment
from ingest.readers.annotation import Annotation

MOST_WORDS = 60
MOST_CITATIONS = 3
# A citation may be as long as the true segment or this, so that citing a whole video earns nothing.
MOST_SECONDS = 45

_SPELLINGS = {
    **{num2words(number).replace("-", "[- ]"): str(number) for number in range(99, 0, -1)},
    "tablespoons?|tbsps?": "tbsp",
    "teaspoons?|tsps?": "tsp",
    "ounces?": "oz",
    "cups": "cup",
    "grams?": "g",
    "minutes?|mins": "min",
    "hours?|hrs": "hr",
    "days": "day",
}


def _plain(text: str) -> str:
    text = unicodedata.normalize("NFKC", re.sub(r"(?<=\d)(?=[¼-¾⅐-⅞])", " ", text)).casefold()
    text = re.sub(r"(?<=\d)(?=[a-z])", " ", text.replace("\u2044", "/"))
    for spellings, usual in _SPELLINGS.items():
        text = re.sub(rf"\b(?:{spellings})\b", usual, text)
    return " ".join(re.sub(r"(?<=\d)\s*(?:[\u2013\u2014-]|to)\s*(?=\d)", "-", text).split())


def holds(text: str, fact: str) -> bool:
    """Spelling of numbers and units aside. A word may go on ("squeez"); "2 cups" is not in "1/2 cups"."""
    plain = _plain(text)
    for option in map(_plain, fact.split("|")):
        start = r"(?<![\w/])(?<!\d[.-])" + (r"(?<!\d )" if re.match(r"\d/", option) else "")
        end = r"(?!\d|[./-]\d)" if option[-1].isdigit() else ""
        if re.search(start + re.escape(option) + end, plain):
            return True
    return False


def true_segments(question: Question, video: Annotation) -> list[Segment]:
    if question.video == video.video:
        return [video.segments[at] for at in question.segments]
    if question.task == video.task:
        return [segment for segment in video.segments if segment.step.startswith(question.steps)]
    return []


def bears_out(citation: Mapping[str, Any], question: Question, videos: Mapping[str, Annotation]) -> bool:
    if question.document:
        if not citation.get("document") or not question.document.startswith(citation["document"]):
            return False
        if citation["kind"] in ("ingredient", "tool"):
            return question.listed is not None and holds(citation["text"] or "", question.listed)
        return citation.get("instruction") in question.instructions
    name, start, end = citation.get("video") or "", citation.get("start"), citation.get("end")
    if question.clips:
        return name.startswith(f"{question.clips}_")
    if name not in videos or start is None or end is None:
        return False
    return any(
        any(true.start_seconds <= time <= true.end_seconds for time in (start, (start + end) / 2))
        and end - start <= max(MOST_SECONDS, true.end_seconds - true.start_seconds + 1)
        for true in true_segments(question, videos[name])
    )


def _without_places(response: Mapping[str, Any]) -> str:
    """A time, a step's number or a file's name is not the fact that was asked for."""
    names = {cited.get(field) for cited in response["citations"] for field in ("video", "document")} - {None}
    places = [r"\d+(:\d\d)+", r"\b(step|instruction|page) \d+", r"\[\d+\]", r"\b\d+ of (the )?\d+\b"]
    return re.sub("|".join([*map(re.escape, names), *places]), " ", response["answer"], flags=re.I)


def fault(
    question: Question,
    response: Mapping[str, Any],
    videos: Mapping[str, Annotation],
    most_citations: int = MOST_CITATIONS,
) -> str | None:
    """What is wrong with a response, or None if it is right."""
    if not question.answerable:
        return "answered" if response["answered"] else None
    if not response["answered"]:
        return "declined"
    if not all(holds(_without_places(response), fact) for fact in question.facts):
        return "lacks the fact"
    if len(response["answer"].split()) > MOST_WORDS:
        return "too long"
    if not any(bears_out(citation, question, videos) for citation in response["citations"][:most_citations]):
        return "not borne out"
    return None
