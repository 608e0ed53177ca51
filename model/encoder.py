"""Frames and text in one space, through open_clip."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import open_clip
import torch
from PIL.Image import Image

from core.errors import BadInputError
from core.records import Vectors
from model.device import fast_dtype
from model.hub import model_folder
from model.sentences import unit_rows

BATCH_SIZE = {"cpu": 16, "cuda": 128}


class FrameEncoder:
    """`name` is a Hugging Face repository, a folder, or open_clip's `MODEL:PRETRAINED`."""

    def __init__(self, name: str, device: torch.device) -> None:
        if "/" in name or Path(name).is_dir():
            architecture, pretrained = f"local-dir:{model_folder(name, 'open_clip*.safetensors')}", None
        else:
            architecture, _, pretrained = name.partition(":")
            if (architecture, pretrained) not in open_clip.list_pretrained():
                raise BadInputError(
                    f"There is no encoder {name!r}. Give siglip-b16, siglip2-b16, clip-b16, clip-l14, clip-h14, "
                    "precomputed, a Hugging Face repository, a folder, or open_clip's MODEL:PRETRAINED."
                )
        model, _, self._preprocess = open_clip.create_model_and_transforms(
            architecture, pretrained, device=device
        )
        self._model = model.eval().requires_grad_(False)
        self._tokenizer = open_clip.get_tokenizer(architecture)
        self._device = device
        self._dtype = fast_dtype(device)
        self.batch_size = BATCH_SIZE.get(device.type, 16)
        self.image_size: int = int(np.max(model.visual.preprocess_cfg["size"]))
        self.logit_scale = float(model.logit_scale.exp())

    def encode_images(self, images: Sequence[Image]) -> Vectors:
        """(len(images), d), of unit length."""
        return self._encode(self._model.encode_image, torch.stack([self._preprocess(i) for i in images]))

    def encode_texts(self, texts: Sequence[str]) -> Vectors:
        """(len(texts), d), of unit length. Text past the model's context is cut."""
        return self._encode(self._model.encode_text, self._tokenizer(list(texts)))

    def _encode(self, tower: Callable[[torch.Tensor], torch.Tensor], inputs: torch.Tensor) -> Vectors:
        half = self._dtype != torch.float32
        with torch.inference_mode(), torch.autocast(self._device.type, self._dtype, enabled=half):
            batches = [
                tower(batch.to(self._device)).float().cpu() for batch in torch.split(inputs, self.batch_size)
            ]
        return unit_rows(torch.cat(batches).numpy())
