"""What one would write without Stepsight: PyAV, a frame a second, open_clip in fp32, batches of 16."""

from collections.abc import Sequence
from pathlib import Path

import av
import numpy as np
import open_clip
import torch
from PIL.Image import Image

from core.encoders import CPU_DEFAULT, PRESETS
from core.records import Vectors
from model.clip.towers import open_clip_name

ENCODER = PRESETS[CPU_DEFAULT]
BATCH_SIZE = 16


class PlainScript:
    def __init__(self, encoder: str = ENCODER, device: str = "cpu") -> None:
        architecture, pretrained = open_clip_name(encoder)
        model, _, self._preprocess = open_clip.create_model_and_transforms(architecture, pretrained)
        self._model, self._tokenizer = model.to(device).eval(), open_clip.get_tokenizer(architecture)
        self._device = device
        self.batch_size, self.image_size = BATCH_SIZE, max(model.visual.image_size)
        with torch.inference_mode():
            model.encode_image(torch.zeros(2, 3, *model.visual.image_size, device=device))

    def encode_images(self, images: Sequence[Image]) -> Vectors:
        with torch.inference_mode():
            batch = torch.stack([self._preprocess(image) for image in images]).to(self._device)
            return np.asarray(self._model.encode_image(batch, normalize=True).cpu())

    def encode_texts(self, texts: Sequence[str]) -> Vectors:
        with torch.inference_mode():
            tokens = self._tokenizer(list(texts)).to(self._device)
            return np.asarray(self._model.encode_text(tokens, normalize=True).cpu())

    def embed(self, video: Path) -> Vectors:
        vectors, batch, taken = [], [], 0
        with av.open(str(video)) as container:
            for frame in container.decode(video=0):
                if (frame.time or 0) >= taken:
                    batch.append(frame.to_image())
                    taken += 1
                if len(batch) == BATCH_SIZE:
                    vectors.append(self.encode_images(batch))
                    batch = []
        return np.concatenate([*vectors, self.encode_images(batch)] if batch else vectors)
