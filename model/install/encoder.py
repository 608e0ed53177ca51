"""The frozen image encoder: a frame becomes its class token and a pooled grid of its patches."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from PIL.Image import Image
from torch import Tensor, nn

from core.errors import BadInputError
from model.clip.towers import open_clip_name
from model.device import fast_dtype
from model.install.config import GRID


class GridEncoder(nn.Module):
    """`tower` is the image half of an open_clip model, and `prepare` its preprocessing."""

    def __init__(self, tower: Any, prepare: Callable[[Image], Tensor]) -> None:
        super().__init__()
        self.tower, self._prepare = tower.eval().requires_grad_(False), prepare

    def forward(self, pixels: Tensor) -> Tensor:
        """(frames, 3, height, width) to (frames, 1 + GRID ** 2, D)."""
        found = self.tower.forward_intermediates(
            pixels, indices=1, normalize_intermediates=True, output_extra_tokens=True
        )
        grid = nn.functional.adaptive_avg_pool2d(found["image_intermediates"][0].float(), GRID)
        # SigLIP has no class token: its attention pooling plays that part.
        prefix = found.get("image_intermediates_prefix", [None])[0]
        whole = found["image_features"] if prefix is None else prefix[:, 0]
        if whole.shape[1] != grid.shape[1]:
            raise BadInputError("This encoder has no class token as wide as its patches. Give a ViT.")
        return torch.cat([whole[:, None].float(), grid.flatten(2).transpose(1, 2)], dim=1)

    @torch.no_grad()
    def encode(self, images: Sequence[Image]) -> Tensor:
        """`forward`, from pictures to the CPU."""
        weight = next(self.tower.parameters())
        return self.forward(torch.stack([self._prepare(image) for image in images]).to(weight)).cpu()


def load_encoder(name: str, device: torch.device) -> GridEncoder:
    import open_clip

    model, _, prepare = open_clip.create_model_and_transforms(*open_clip_name(name))
    return GridEncoder(model.visual.to(device, fast_dtype(device)), prepare)
