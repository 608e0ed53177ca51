"""The model server's routes."""

import asyncio
import json
import logging
import time
import uuid
from collections.abc import AsyncGenerator, AsyncIterator, Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import aclosing
from importlib.metadata import version
from typing import Any

from fastapi import FastAPI, Request
from fastapi.responses import StreamingResponse
from starlette.concurrency import run_in_threadpool

from core.errors import NotFoundError, StepsightError
from model.chat import Chat, Conversation, Reply
from model.mllm import Line
from services.api.access import Access
from services.api.guarding import guard
from services.api.problems import RESPONSES
from services.api.sizes import BodySizes
from services.model_server.errors import OpenAiErrors, error_member
from services.model_server.protocol import MAX_REQUEST_BYTES, ChatRequest

log = logging.getLogger(__name__)

Json = dict[str, Any]
# How soon it is noticed that a caller has gone.
POLL_SECONDS = 0.5


def create_model_app(chats: Mapping[str, Callable[[], Chat]], access: Access) -> FastAPI:
    """`chats` load each model, by name. They answer one request at a time, in the order of arrival."""
    app = FastAPI(
        title="Stepsight's models",
        version=version("stepsight"),
        responses=RESPONSES,
        docs_url=None,
        redoc_url=None,
    )
    worker, line, started = ThreadPoolExecutor(1, "model"), Line(), int(time.time())

    @app.get("/healthz")
    async def health() -> Json:
        return {"status": "ok"}

    @app.get("/v1/models")
    async def list_models() -> Json:
        listed = [
            {"id": name, "object": "model", "created": started, "owned_by": "stepsight"} for name in chats
        ]
        return {"object": "list", "data": listed}

    @app.post("/v1/chat/completions", response_model=None)
    async def complete(asked: ChatRequest, request: Request) -> Json | StreamingResponse:
        if asked.model not in chats:
            raise NotFoundError(f"There is no model {asked.model!r}. There are: {', '.join(chats)}.")
        conversation, loop = await run_in_threadpool(asked.conversation), asyncio.get_running_loop()
        written: asyncio.Queue[str | None] = asyncio.Queue()
        reply = Reply(lambda piece: loop.call_soon_threadsafe(written.put_nowait, piece), asked.stop)

        async def write() -> AsyncGenerator[str]:
            with line.place():
                answering = loop.run_in_executor(
                    worker, lambda: chats[asked.model]().answer(conversation, reply)
                )
                answering.add_done_callback(lambda _: written.put_nowait(None))
                try:
                    while not await request.is_disconnected():
                        try:
                            piece = await asyncio.wait_for(written.get(), POLL_SECONDS)
                        except TimeoutError:
                            continue
                        if piece is None:
                            await answering
                            return
                        yield piece
                finally:
                    reply.stopped.set()
                    answering.cancel()

        head = {"id": f"chatcmpl-{uuid.uuid4().hex}", "created": int(time.time()), "model": asked.model}
        pieces = write()
        if asked.stream:
            # The first piece is awaited here, so that an early failure gets its own status.
            events = _events(head, asked, conversation, reply, await anext(pieces, ""), pieces)
            return StreamingResponse(
                events, media_type="text/event-stream", headers={"Cache-Control": "no-store"}
            )
        message = {"role": "assistant", "content": "".join([piece async for piece in pieces])}
        choice = {"index": 0, "message": message, "finish_reason": _finish(conversation, reply)}
        return head | {"object": "chat.completion", "choices": [choice], "usage": _usage(reply)}

    app.add_middleware(BodySizes, limit=lambda _: MAX_REQUEST_BYTES)
    guard(app, access).add_middleware(OpenAiErrors)
    return app


async def _events(
    head: Json,
    asked: ChatRequest,
    conversation: Conversation,
    reply: Reply,
    first: str,
    pieces: AsyncGenerator[str],
) -> AsyncIterator[str]:
    head = head | {"object": "chat.completion.chunk"}

    def chunk(delta: Json, finish: str | None = None) -> str:
        return _event(head | {"choices": [{"index": 0, "delta": delta, "finish_reason": finish}]})

    try:
        async with aclosing(pieces):
            yield chunk({"role": "assistant", "content": first})
            async for piece in pieces:
                yield chunk({"content": piece})
    except Exception as error:
        log.exception("An answer broke off.")
        known = isinstance(error, StepsightError)
        detail = str(error) if known else "The model failed; the server's log has the details."
        yield _event(error_member(500, detail))
        return
    yield chunk({}, _finish(conversation, reply))
    if asked.stream_options and asked.stream_options.include_usage:
        yield _event(head | {"choices": [], "usage": _usage(reply)})
    yield "data: [DONE]\n\n"


def _event(data: Json) -> str:
    return f"data: {json.dumps(data)}\n\n"


def _finish(conversation: Conversation, reply: Reply) -> str:
    return "length" if len(reply.tokens) >= conversation.most_tokens else "stop"


def _usage(reply: Reply) -> Json:
    read, written = reply.prompt_tokens, len(reply.tokens)
    return {"prompt_tokens": read, "completion_tokens": written, "total_tokens": read + written}
