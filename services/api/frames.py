"""How a frame arrives: as a request's body, or as a message on a run's WebSocket."""

import asyncio
import base64
import binascii
from contextlib import suppress
from typing import Any, Self

from fastapi import APIRouter, Request, WebSocket, WebSocketDisconnect
from pydantic import Field, ValidationError, model_validator
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import UploadFile
from starlette.formparsers import MultiPartException, MultiPartParser

from core.errors import BadInputError, StepsightError
from core.limits import MAX_FRAME_BYTES, Features
from core.records import Record
from retrieval.runs.frames import Frame
from retrieval.runs.run import Run
from services.api.dependencies import AppAsItIs, Body
from services.api.problems import problem_of
from services.application import Application

router = APIRouter()

MAX_SECONDS = 1e10


class FrameMessage(Body):
    time: float | None = Field(default=None, ge=0, le=MAX_SECONDS, description="Seconds, rising.")
    image: str | None = Field(
        default=None,
        max_length=MAX_FRAME_BYTES,
        description="An image file in base64, or a `data:` URL of one.",
    )
    features: Features | None = Field(default=None, description="In place of an image, its embedding.")
    finish: bool = Field(default=False, description="On the WebSocket, alone: ends the run.")

    @model_validator(mode="after")
    def _holds_one_thing(self) -> Self:
        if (self.image is not None) + (self.features is not None) + self.finish != 1:
            raise ValueError("give either `image` or `features`")
        return self


_BINARY = {"type": "string", "format": "binary"}
FRAME_BODY: dict[str, Any] = {
    "required": True,
    "content": {
        "image/jpeg": {"schema": _BINARY},
        "image/png": {"schema": _BINARY},
        "application/json": {"schema": FrameMessage.model_json_schema()},
        "multipart/form-data": {
            "schema": {"type": "object", "properties": {"file": _BINARY, "time": {"type": "number"}}}
        },
    },
}


async def read_frame(request: Request, time: float | None) -> Frame:
    kind = request.headers.get("content-type", "").lower()
    if kind.startswith("multipart/form-data"):
        frame = await _form_frame(request)
    else:
        body = await request.body()
        sent = _message_frame(body) if body.lstrip().startswith(b"{") else Frame(body)
        if sent is None:
            raise BadInputError("To end the run, POST to its /finish.")
        frame = sent
    return frame if time is None else Frame(frame.content, time)


async def _form_frame(request: Request) -> Frame:
    try:
        form = await MultiPartParser(request.headers, request.stream(), max_files=1).parse()
    except (MultiPartException, ValueError) as error:
        raise BadInputError(f"The form can't be read: {error}") from error
    try:
        file = next((part for part in form.values() if isinstance(part, UploadFile)), None)
        if file is None:
            raise BadInputError("The form has no `file`.")
        time = FrameMessage.model_validate({"image": "", "time": form.get("time") or None}).time
        return Frame(await file.read(), time)
    except ValidationError as error:
        raise _refused(error) from error
    finally:
        await form.close()


def _message_frame(text: str | bytes) -> Frame | None:
    """None for the message that ends a run."""
    try:
        message = FrameMessage.model_validate_json(text)
        if message.image is not None:
            return Frame(base64.b64decode(message.image.rpartition(",")[2]), message.time)
    except ValidationError as error:
        raise _refused(error) from error
    except (binascii.Error, ValueError) as error:
        raise BadInputError("`image` is not base64.") from error
    return None if message.features is None else Frame(message.features, message.time)


def _refused(error: ValidationError) -> BadInputError:
    fault = error.errors()[0]
    place = ".".join(map(str, fault["loc"])) or "frame"
    return BadInputError(f"{place}: {fault['msg'].removeprefix('Value error, ')}")


@router.websocket("/v1/runs/{run_id}/stream")
async def stream_frames(app: AppAsItIs, socket: WebSocket, run_id: str) -> None:
    await socket.accept()
    with suppress(WebSocketDisconnect):
        try:
            await _Stream(app, app.runs.get(run_id), socket).serve()
        except StepsightError as error:
            await socket.send_text(problem_of(error.status, str(error)).model_dump_json())
            await socket.close(1008)


class _Stream:
    """Reads messages as fast as they come, and keeps only the newest frame for the tracker."""

    def __init__(self, app: Application, run: Run, socket: WebSocket) -> None:
        self._app, self._run, self._socket = app, run, socket
        self._waiting: Frame | BadInputError | None = None
        self._arrived = asyncio.Event()
        self._finishing = self._gone = False

    async def serve(self) -> None:
        reader = asyncio.create_task(self._read())
        try:
            while not self._gone:
                waiting, self._waiting = self._waiting, None
                if waiting is not None:
                    await self._answer(waiting)
                elif self._finishing:
                    await self._send(await run_in_threadpool(self._app.runs.finish, self._run.id))
                    await self._socket.close()
                    return
                else:
                    with suppress(TimeoutError):
                        await asyncio.wait_for(self._arrived.wait(), self._app.settings.run_idle_seconds)
                    self._arrived.clear()
                if not (self._gone or self._finishing):
                    self._app.runs.get(self._run.id)
        finally:
            reader.cancel()

    async def _read(self) -> None:
        while not (self._finishing or self._gone):
            message = await self._socket.receive()
            if message["type"] == "websocket.disconnect":
                self._gone = True
            else:
                self._take(message.get("bytes"), message.get("text") or "")
            self._arrived.set()

    def _take(self, image: bytes | None, text: str) -> None:
        frame: Frame | BadInputError | None
        try:
            frame = _message_frame(text) if image is None else Frame(image)
        except BadInputError as error:
            frame = error
        if frame is None:
            self._finishing = True
            return
        if self._waiting is not None:
            self._run.drop()
        self._waiting = frame

    async def _answer(self, waiting: Frame | BadInputError) -> None:
        try:
            if isinstance(waiting, BadInputError):
                raise waiting
            await self._send(await run_in_threadpool(self._run.see, waiting))
        except StepsightError as error:
            await self._socket.send_text(problem_of(error.status, str(error)).model_dump_json())

    async def _send(self, record: Record) -> None:
        if not self._gone:
            await self._socket.send_text(record.model_dump_json())
