"""The retrieval half of `ask`: what the library has on a question."""

import re
from dataclasses import dataclass, replace

from model.models import Models
from retrieval.ask.answers import Citation
from retrieval.ask.evidence import Evidence, best_evidence
from retrieval.ask.passages import PassageFinder, Scope
from retrieval.ask.questions import Question
from retrieval.links import media_url
from retrieval.search import frame_matches
from retrieval.words import stems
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
    """`question` may have been read anew. `moments` are stretches whose frames match it, best first."""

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
        question = replace(question, intent="tool" if question.intent == "tools" else "open")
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
    unseen = not evidence or evidence[0].score < SURE_SCORE or evidence[0].passage.kind == "instruction"
    looks = (
        unseen if question.intent == "show" else question.intent == "look" and not evidence and scope.video
    )
    if not looks:
        return Findings(question, evidence)
    # Frames of another task don't show what is asked about this one, however alike they look.
    topic = stems(question.text)
    named = [task.task_id for task in finder.tasks(question) if len(stems(task.text) & topic) >= 2]
    scope = replace(scope, task_id=named[0]) if named else scope
    return Findings(question, evidence, _moments(stores, models, question, scope))


def _moments(stores: Stores, models: Models, question: Question, scope: Scope) -> tuple[Citation, ...]:
    """Asked about one video, its nearest frames are worth a look even when they don't match."""
    where = {"owner": [scope.video.id]} if scope.video else {"task": [scope.task_id]} if scope.task_id else {}
    least = LEAST_FRAME_SCORE if question.intent == "show" else 0
    matches = sorted(
        frame_matches(stores, models, question.wanted, 50, where), key=lambda match: -match.score
    )
    matches = [match for match in matches if match.score >= least][:MOMENTS]
    videos = stores.graph.videos_by_id([match.video_id for match in matches])
    return tuple(
        Citation(
            kind="moment",
            task=video.task,
            video=video.name,
            video_id=video.id,
            start=match.start,
            end=match.end,
            url=media_url(video.id, match.start, match.end),
        )
        for match in matches
        if (video := videos.get(match.video_id))
    )
