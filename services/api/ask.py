"""Questions."""

import json
from collections.abc import Iterator
from itertools import chain
from typing import Any, Literal

from fastapi import APIRouter
from fastapi.responses import StreamingResponse
from pydantic import Field

from core.engines import ENGINE_HELP, Engine
from core.errors import StepsightError
from model.advisers import adviser_for
from retrieval.ask.answers import Answer
from services.api.dependencies import App, Body, Words
from services.api.problems import problem_of
from services.application import Application

router = APIRouter(prefix="/v1", tags=["Ask"])
EVENTS = (
    "With `stream`, server-sent events: `text` events {text} that add up to the answer, then one `answer` event "
    "with the whole Answer, or one `problem` event."
)


class Asking(Body):
    question: Words
    video: Words | None = Field(default=None, description="Answer from this video, and its task's documents.")
    task: Words | None = Field(default=None, description="Answer from this task alone.")
    run: Words | None = Field(
        default=None, description="Answer from this run's tracked path, task and frame."
    )
    graph: Literal["library", "retrieved"] = Field(
        default="library",
        description="Mine the graph from all the task's videos, or the five nearest the question.",
    )
    engine: Engine | None = Field(
        default=None, description=f"{ENGINE_HELP} By default the run's, or the graph."
    )
    stream: bool = False


@router.post(
    "/ask",
    response_model=Answer,
    responses={200: {"description": EVENTS, "content": {"text/event-stream": {}}}},
)
def ask(app: App, asking: Asking) -> Answer | StreamingResponse:
    """An answer with citations, or word that the library has none.

    Steps and their order come from the graph. A sentence of the MLLM's is passed on only if the evidence bears
    it out; otherwise the evidence is quoted.
    """
    pieces = _pieces(app, asking)
    if not asking.stream:
        return [piece for piece in pieces if isinstance(piece, Answer)][-1]
    # The first piece is awaited here, so that an early failure gets its own status.
    events = _events(chain([next(pieces)], pieces))
    return StreamingResponse(events, media_type="text/event-stream", headers={"Cache-Control": "no-store"})


def _pieces(app: Application, asking: Asking) -> Iterator[str | Answer]:
    from retrieval.ask.chain import Asker, Inquiry
    from retrieval.ask.passages import Scope
    from retrieval.ask.recounting import ask_video
    from retrieval.runs.asking import ask_run

    scope = Scope(
        task_id=app.stores.find_task(asking.task).id if asking.task else None,
        video=app.stores.find_video(asking.video) if asking.video else None,
    )
    adviser = None if asking.engine in (None, Engine.GRAPH) else adviser_for(asking.engine, app.models)
    if scope.video and (answer := ask_video(app.stores, app.runs.learner, scope.video, asking.question)):
        return iter([answer])
    inquiry = Inquiry(asking.question, scope, asking.graph, adviser=adviser)
    run = app.runs.find(asking.run) if asking.run else None
    found = ask_run(app.stores, app.models, run, inquiry, asking.engine) if run else inquiry
    return iter([found]) if isinstance(found, Answer) else Asker(app.stores, app.models).stream(found)


def _events(pieces: Iterator[str | Answer]) -> Iterator[str]:
    sent = 0
    try:
        for piece in pieces:
            text = piece if isinstance(piece, str) else piece.answer[sent:]
            sent += len(text)
            if text:
                yield _event("text", {"text": text})
            if isinstance(piece, Answer):
                yield _event("answer", piece.model_dump())
    except StepsightError as error:
        yield _event("problem", problem_of(error.status, str(error)).model_dump())


def _event(name: str, data: Any) -> str:
    return f"event: {name}\ndata: {json.dumps(data)}\n\n"
