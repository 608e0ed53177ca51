"""The retrieval half of `ask`: what the library has on a question."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from model.models import Models
from retrieval.ask.answers import Citation
from retrieval.ask.evidence import best_evidence
from retrieval.ask.passages import Passage, PassageFinder, Scope
from retrieval.ask.questions import Question
from retrieval.ask.weighing import Evidence
from retrieval.links import media_url
from retrieval.matches import Match
from retrieval.search import frame_matches
from retrieval.spoken import speech_matches
from retrieval.words import stem, stems
from store.stores import Stores

ABOUT_A_TASK = ("first", "last", "steps", "tools", "ingredients")
# Text this good needs no look at the frames, which would load the frame encoder.
SURE_SCORE = 9.0
LEAST_FRAME_SCORE = 0.66
MOMENTS = 3
_HOW_TO = re.compile(r"^how (do|does|to|can|should|is|are)\b", re.IGNORECASE)
_DOING = stems("cook prepare build")


@dataclass(frozen=True)
class Findings:
    """`question` may have been read anew. `moments` are stretches whose frames or speech match it, best first."""

    question: Question
    evidence: tuple[Evidence, ...] = ()
    moments: tuple[Citation, ...] = ()


def find(stores: Stores, models: Models, question: Question, scope: Scope) -> Findings:
    finder = PassageFinder(stores, models, scope)

    def about_a_task(question: Question) -> tuple[Evidence, ...]:
        tasks = finder.tasks(question)
        is_clear = question.words or len({task.task_id for task in tasks}) == 1
        return tuple(best_evidence(models, finder, question, tasks)) if is_clear else ()

    if question.intent in ABOUT_A_TASK:
        if evidence := about_a_task(question):
            return Findings(question, evidence)
        if question.intent not in ("tools", "ingredients"):
            return Findings(question)
        question = replace(question, intent="open" if "ingredient" in question.text.lower() else "tool")
    evidence = tuple(best_evidence(models, finder, question, finder.passages(question)))
    if evidence and evidence[0].named:
        return Findings(question, evidence)
    if question.ordinal is not None and question.intent in ("after", "before", "show", "open"):
        words = tuple(word for word in question.words if word != str(question.ordinal))
        return Findings(question, about_a_task(replace(question, words=words, focus=())))
    if question.intent == "open" and _HOW_TO.match(question.text):
        topic = stems(" ".join(question.words))
        whole = tuple(e for e in about_a_task(question) if topic <= stems(e.passage.text) | _DOING)
        if whole and (graph := stores.graph.task_graph(whole[0].passage.task_id or "")) and graph.steps:
            return Findings(replace(question, intent="steps"), whole)
    if question.intent == "show":
        return Findings(question, evidence, _showing(stores, models, finder, question, evidence, scope))
    looks = question.intent == "look" and scope.video and not evidence
    return Findings(question, evidence, _moments(stores, models, question, scope) if looks else ())


def _showing(
    stores: Stores,
    models: Models,
    finder: PassageFinder,
    question: Question,
    evidence: Sequence[Evidence],
    scope: Scope,
) -> tuple[Citation, ...]:
    """Frames are asked when the words are unsure, or come from a document."""
    best = evidence[0] if evidence else None
    if best is None or best.score < SURE_SCORE or best.passage.kind == "instruction":
        # Frames of another task don't show what is asked about this one, however alike they look.
        topic = stems(question.text)
        named = [task.task_id for task in finder.tasks(question) if len(stems(task.text) & topic) >= 2]
        if seen := _moments(stores, models, question, replace(scope, task_id=named[0]) if named else scope):
            return seen
    return (
        _spoken_moments(stores, finder, question, best.passage, scope)
        if best and best.passage.kind == "speech"
        else ()
    )


def _spoken_moments(
    stores: Stores, finder: PassageFinder, question: Question, said: Passage, scope: Scope
) -> tuple[Citation, ...]:
    """The passage tells that its task does it. When is for search to tell, since words run ahead of the action."""
    named = stems(said.heading)
    query = " ".join(word for word in question.words if stem(word) not in named) or said.text
    video_id = (said.citation and said.citation.video_id) or ""
    where = {"task": [said.task_id]} if said.task_id and not scope.video else {"owner": [video_id]}
    return _cited(stores, speech_matches(stores, query, finder.encoder.encode([query])[0], MOMENTS, where))


def _moments(stores: Stores, models: Models, question: Question, scope: Scope) -> tuple[Citation, ...]:
    """Asked how something looks in one video, its nearest frames are worth a look even when they don't match."""
    where = {"owner": [scope.video.id]} if scope.video else {"task": [scope.task_id]} if scope.task_id else {}
    least = LEAST_FRAME_SCORE if question.intent == "show" else 0
    return _cited(
        stores, [m for m in frame_matches(stores, models, question.wanted, 50, where) if m.score >= least]
    )


def _cited(stores: Stores, matches: Sequence[Match]) -> tuple[Citation, ...]:
    best: list[Match] = []
    for match in sorted(matches, key=lambda match: -match.score):
        overlaps = any(
            m.video_id == match.video_id and m.start < match.end and match.start < m.end for m in best
        )
        if len(best) < MOMENTS and not overlaps:
            best.append(match)
    videos = stores.graph.videos_by_id([match.video_id for match in best])
    return tuple(
        Citation(
            kind="speech" if match.text else "moment",
            text=match.text,
            task=video.task,
            video=video.name,
            video_id=video.id,
            start=round(match.start, 3),
            end=round(match.end, 3),
            url=media_url(video.id, match.start, match.end) if video.content == "pixels" else None,
        )
        for match in best
        if (video := videos.get(match.video_id))
    )
