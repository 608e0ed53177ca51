"""The encoder in PyTorch: for a GPU, and for a model that can't be prepared for the CPU."""

import threading
from collections.abc import Sequence

import numpy as np
import torch
from PIL.Image import Image

from core.records import Vectors
from model.clip.batching import Batcher
from model.clip.towers import Towers
from model.device import fast_dtype
from model.sentences import unit_rows

CPU_BATCH, GPU_BATCH = 16, 128


class TorchEncoder:
    """Computes in half precision where the hardware can."""

    def __init__(self, towers: Towers) -> None:
        self._towers, self._dtype = towers, fast_dtype(towers.device)
        self._most_rows = CPU_BATCH if towers.device.type == "cpu" else GPU_BATCH
        self._images = Batcher(lambda pixels: self._run(towers.image, pixels), self._most_rows)
        self._texts = Batcher(lambda tokens: self._run(towers.text, tokens), self._most_rows)
        # A fast tokenizer can't be used by two threads at once.
        self._tokenizing = threading.Lock()
        # A part of a batch, which leaves room for other videos and for live frames.
        self.batch_size = self._most_rows // 4
        self.image_size = max(towers.fitting.height, towers.fitting.width)

    def encode_images(self, images: Sequence[Image]) -> Vectors:
        # Scaled in the caller's thread, while the card works on others' frames.
        return self._images(np.stack([self._towers.fitting.pixels(image) for image in images]))

    def encode_texts(self, texts: Sequence[str]) -> Vectors:
        with self._tokenizing:
            tokens = self._towers.tokenizer(list(texts)).numpy()
        return self._texts(tokens)

    def _run(self, tower: torch.nn.Module, inputs: np.ndarray) -> Vectors:
        device, half = self._towers.device, self._dtype != torch.float32
        with torch.inference_mode(), torch.autocast(device.type, self._dtype, enabled=half):
            parts = [
                tower(part.to(device)) for part in torch.split(torch.from_numpy(inputs), self._most_rows)
            ]
        return unit_rows(torch.cat(parts).float().cpu().numpy())
