"""The chain behind `ask`: retrieval, graph context, frames and the MLLM."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Literal

from langchain_core.runnables import Runnable, RunnableLambda
from PIL.Image import Image

from core.clock import clock
from core.errors import BusyError
from model.advisers import Adviser
from model.models import Models
from retrieval.ask.answers import NO_EVIDENCE, Answer, Citation
from retrieval.ask.findings import SURE_SCORE, Findings, find
from retrieval.ask.grounding import is_borne_out, is_description
from retrieval.ask.order import OrderAnswers
from retrieval.ask.passages import Passage, Scope
from retrieval.ask.questions import read_question
from retrieval.ask.quoting import quote, quoted_passages
from retrieval.ask.speaking import checked_sentences, cited_frames, fits_frames, write_prompt
from retrieval.ask.supplies import list_supplies
from retrieval.context import graph_context
from retrieval.search import search
from retrieval.words import shortened
from store.stores import Stores

RETRIEVED_VIDEOS = 5


@dataclass(frozen=True)
class Inquiry:
    """`frame` is what a live run's camera sees now. `adviser` is the trained model, if it is to answer."""

    question: str
    scope: Scope = field(default_factory=Scope)
    graph: Literal["library", "retrieved"] = "library"
    frame: Image | None = None
    adviser: Adviser | None = None


@dataclass(frozen=True)
class Case:
    inquiry: Inquiry
    findings: Findings
    order: OrderAnswers | None = None


class Asker:
    def __init__(self, stores: Stores, models: Models) -> None:
        self._stores, self._models = stores, models
        self.chain: Runnable[Inquiry, str | Answer] = (
            RunnableLambda(self._retrieve) | RunnableLambda(self._add_context) | RunnableLambda(self._respond)
        )

    def stream(self, inquiry: Inquiry) -> Iterator[str | Answer]:
        """Pieces of the answer's text as they are checked, if it comes in pieces, and last the answer."""
        return self.chain.stream(inquiry)

    def _retrieve(self, inquiry: Inquiry) -> Case:
        return Case(inquiry, find(self._stores, self._models, read_question(inquiry.question), inquiry.scope))

    def _add_context(self, case: Case) -> Case:
        if not case.findings.evidence or (best := case.findings.evidence[0].passage).task_id is None:
            return case
        video, videos = case.inquiry.scope.video, None
        if video:
            videos = [video.id]
        elif case.inquiry.graph == "retrieved":
            found = search(self._stores, self._models, case.inquiry.question, RETRIEVED_VIDEOS, best.task_id)
            videos = [result.video_id for result in found.results]
        step = best.step_id or self._step_spoken_in(best)
        if best.kind == "task" and (number := case.findings.question.ordinal) is not None:
            order = OrderAnswers(self._stores, graph_context(self._stores, best.task_id, None, videos))
            if not 1 <= number <= len(steps := order.in_order()):
                return Case(case.inquiry, Findings(case.findings.question))
            context = graph_context(self._stores, best.task_id, steps[number - 1], videos)
            return replace(case, order=order.about(context))
        context = graph_context(self._stores, best.task_id, step, videos)
        return replace(case, order=OrderAnswers(self._stores, context))

    def _step_spoken_in(self, passage: Passage) -> str | None:
        said = passage.citation
        if said is None or said.video_id is None or said.start is None or said.end is None:
            return None
        middle = (said.start + said.end) / 2
        return next(
            (
                c.step_id
                for c in self._stores.graph.clips_of_videos([said.video_id])
                if c.start <= middle <= c.end
            ),
            None,
        )

    def _respond(self, case: Case) -> Iterator[str | Answer]:
        question, evidence, order = case.findings.question, case.findings.evidence, case.order
        if question.intent == "show":
            yield self._show(case)
        elif not evidence:
            yield from self._describe(case)
        elif question.intent in ("after", "before", "first", "last", "steps", "place"):
            has_steps = order and order.context.graph.steps
            if order and has_steps and (order.context.step or evidence[0].passage.kind == "task"):
                adviser = case.inquiry.adviser
                yield (adviser and order.foreseen(question.intent, adviser)) or order.answer(question.intent)
            else:
                yield NO_EVIDENCE
        elif order and question.intent in ("tools", "ingredients"):
            yield list_supplies(self._stores, order, tools=question.intent == "tools")
        elif order and order.context.step and evidence[0].passage.kind == "task":
            yield order.describe(order.context.step)
        else:
            yield from self._explain(case)

    def _show(self, case: Case) -> Answer:
        evidence, moments, order = case.findings.evidence, case.findings.moments, case.order
        best = evidence[0].passage if evidence and (evidence[0].score >= SURE_SCORE or not moments) else None
        if best and best.kind != "speech" and order and order.context.step and order.context.clips:
            return order.show(order.context.step)
        if moments:
            places = ", ".join(f"{m.place}-{clock(m.end or 0)} [{n}]" for n, m in enumerate(moments, 1))
            said = moments[0].text
            text = f'See {places}. The first says: "{shortened(said, 25)}"' if said else f"See {places}."
            return Answer(answer=text, origin="evidence", citations=list(moments))
        if best is None or best.kind == "task":
            return NO_EVIDENCE
        quoted = quote(case.findings, order)
        unseen = "No video shows it. " if best.kind == "instruction" else ""
        return quoted.model_copy(update={"answer": unseen + quoted.answer})

    def _explain(self, case: Case) -> Iterator[str | Answer]:
        """The model's words, if they come in time and a passage bears them out; otherwise the evidence itself."""
        question, quoted = case.findings.question, quote(case.findings, case.order)
        passages = quoted_passages(case.findings)
        citations = list(quoted.citations)
        if case.order and case.order.context.step:
            clips = case.order.citations(case.order.context.step)
            citations += [clip for clip in clips if clip.kind == "segment" and clip not in citations]
        prompt = write_prompt(question.text, [passage.text for passage in passages], quoted.context)

        def source_of(sentence: str) -> int | None:
            for number, passage in enumerate(passages, 1):
                if is_borne_out(sentence, question, passage.text, f"{passage.heading} {passage.nearby}"):
                    return number
            return None

        text = ""
        with suppress(BusyError):
            for piece in checked_sentences(self._models, prompt, self._frames(case, citations), source_of):
                text += piece
                yield piece
        said = {"answer": text, "origin": "model"} if text else {}
        yield quoted.model_copy(update={"citations": citations, **said})

    def _describe(self, case: Case) -> Iterator[str | Answer]:
        """With no words to go by, the model may say what it sees in the video that is asked about."""
        question, citations, text = case.findings.question, list(case.findings.moments), ""
        if citations and (frames := self._frames(case, citations)):

            def source_of(sentence: str) -> int | None:
                seen = is_description(sentence) and fits_frames(self._stores, self._models, sentence, frames)
                return 1 if seen else None

            for piece in checked_sentences(
                self._models, write_prompt(question.text, [], None), frames, source_of
            ):
                text += piece
                yield piece
        yield Answer(answer=text, origin="model", citations=citations[: len(frames)]) if text else NO_EVIDENCE

    def _frames(self, case: Case, citations: list[Citation]) -> list[Image]:
        live = [case.inquiry.frame] if case.inquiry.frame else []
        return live + cited_frames(self._stores, citations, self._models.mllm().most_frames - len(live))
