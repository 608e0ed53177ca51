"""A pretrained vision-language model in this process."""

import threading
from collections.abc import Generator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import torch
from PIL.Image import Image
from transformers import AutoModelForImageTextToText, AutoProcessor, TextIteratorStreamer

from model.device import fast_dtype
from model.mllm import MAX_NEW_TOKENS


class LocalMllm:
    """Answers one question at a time; others wait their turn."""

    def __init__(self, folder: Path, device: torch.device) -> None:
        self._dtype, self._device = fast_dtype(device), device
        self._processor = AutoProcessor.from_pretrained(folder)  # type: ignore[no-untyped-call]
        # Split into tiles, one frame would cost seventeen.
        self._processor.image_processor.do_image_splitting = False
        self._model: Any = AutoModelForImageTextToText.from_pretrained(folder, dtype=self._dtype)
        self._model.to(device).eval()
        self._worker = ThreadPoolExecutor(1, "mllm")
        self.most_frames = 1 if device.type == "cpu" else 4

    def stream(self, prompt: str, frames: Sequence[Image]) -> Generator[str, None, None]:
        streamer = TextIteratorStreamer(self._processor.tokenizer, skip_prompt=True, skip_special_tokens=True)
        stopped = threading.Event()
        generating = self._worker.submit(self._generate, prompt, frames, streamer, stopped)
        try:
            yield from streamer
            generating.result()
        finally:
            stopped.set()

    def _generate(
        self, prompt: str, frames: Sequence[Image], streamer: Any, stopped: threading.Event
    ) -> None:
        try:
            # Words from a file must not pass for the model's own markers, such as <image>.
            for marker in self._processor.tokenizer.get_added_vocab():
                prompt = prompt.replace(marker, f"{marker[0]} {marker[1:]}") if marker.strip() else prompt
            content = [*({"type": "image"} for _ in frames), {"type": "text", "text": prompt}]
            text = self._processor.apply_chat_template(
                [{"role": "user", "content": content}], add_generation_prompt=True
            )
            inputs = self._processor(
                text=text, images=[list(frames)] if frames else None, return_tensors="pt"
            )
            self._model.generate(
                **inputs.to(self._device, self._dtype),
                max_new_tokens=MAX_NEW_TOKENS,
                do_sample=False,
                streamer=streamer,
                stopping_criteria=[lambda ids, *_, **__: torch.tensor([stopped.is_set()], device=ids.device)],
            )
        except BaseException:
            streamer.end()
            raise
