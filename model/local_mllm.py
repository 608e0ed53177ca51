"""A pretrained vision-language model in this process."""

import time
from collections.abc import Generator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any

import torch
from PIL.Image import Image
from transformers import AutoModelForImageTextToText, AutoProcessor

from core.errors import BadInputError, BusyError
from model.chat import Conversation, Message, Picture, Reply
from model.device import fast_dtype
from model.mllm import MAX_NEW_TOKENS, Line
from model.pretrained import load_pretrained

MAX_PICTURES = 32


class LocalMllm:
    """Answers one question at a time; others wait their turn. `stream` gives up after `patience_seconds`."""

    def __init__(self, folder: Path, device: torch.device, patience_seconds: float = 3600) -> None:
        self._patience_seconds = patience_seconds
        self._dtype, self._device = fast_dtype(device), device
        self._processor = AutoProcessor.from_pretrained(folder)  # type: ignore[no-untyped-call]
        # Split into tiles, one frame would cost seventeen.
        self._processor.image_processor.do_image_splitting = False
        self._model = load_pretrained(AutoModelForImageTextToText, folder, device, self._dtype)
        self._worker, self._line = ThreadPoolExecutor(1, "mllm"), Line()
        self.most_frames = 1 if device.type == "cpu" else 4

    def stream(self, prompt: str, frames: Sequence[Image]) -> Generator[str]:
        pieces: SimpleQueue[str | None] = SimpleQueue()
        message, reply = (
            Message("user", [*(Picture(frame.copy) for frame in frames), prompt]),
            Reply(pieces.put),
        )
        late = BusyError("The MLLM is too busy to answer in time. Ask again later.")
        with self._line.place(late):
            answering = self._worker.submit(self.answer, Conversation([message], MAX_NEW_TOKENS), reply)
            answering.add_done_callback(lambda _: pieces.put(None))
            # Among many busy threads, an answer of seconds takes minutes.
            deadline = time.monotonic() + self._patience_seconds
            try:
                while (piece := pieces.get(timeout=max(deadline - time.monotonic(), 0))) is not None:
                    yield piece
                answering.result()
            except Empty:
                raise late from None
            finally:
                answering.cancel()
                reply.stopped.set()

    def answer(self, conversation: Conversation, reply: Reply) -> None:
        inputs = self._inputs(conversation.messages)
        reply.prompt_tokens = inputs["input_ids"].shape[1]
        context = self._model.config.get_text_config().max_position_embeddings
        if reply.prompt_tokens + conversation.most_tokens > context:
            raise BadInputError(
                f"The messages take {reply.prompt_tokens:,} tokens and the answer up to "
                f"{conversation.most_tokens:,}, but the model's context is {context:,}."
            )
        decode = partial(self._processor.tokenizer.decode, skip_special_tokens=True)

        def take(tokens: torch.Tensor, *_: object, **__: object) -> torch.Tensor:
            reply.add(int(tokens[0, -1]), decode)
            return torch.tensor([reply.stopped.is_set()], device=tokens.device)

        heat = conversation.temperature
        self._model.generate(
            **inputs.to(self._device, self._dtype),
            **({"do_sample": True, "temperature": heat} if heat else {"do_sample": False}),
            max_new_tokens=conversation.most_tokens,
            stopping_criteria=[take],
        )
        reply.end()

    def _inputs(self, messages: Sequence[Message]) -> Any:
        pictures = [part for message in messages for part in message.parts if isinstance(part, Picture)]
        if len(pictures) > MAX_PICTURES:
            raise BadInputError(f"The pretrained model takes at most {MAX_PICTURES} images.")
        turns = [{"role": m.role, "content": [self._content(part) for part in m.parts]} for m in messages]
        return self._processor(
            text=self._processor.apply_chat_template(turns, add_generation_prompt=True),
            images=[[picture.open() for picture in pictures]] if pictures else None,
            return_tensors="pt",
        )

    def _content(self, part: object) -> dict[str, str]:
        if isinstance(part, Picture):
            return {"type": "image"}
        if not isinstance(part, str):
            raise BadInputError("The pretrained model takes images, not `features`.")
        # Words from a file or a caller must not pass for the model's own markers, such as <image>.
        for marker in self._processor.tokenizer.get_added_vocab():
            part = part.replace(marker, f"{marker[0]} {marker[1:]}") if marker.strip() else part
        return {"type": "text", "text": part}
