"""An open_clip model in PyTorch, as two towers that start from raw pixels and from tokens."""

from typing import Any

import numpy as np
import open_clip
import torch

from core.errors import BadInputError
from model.clip.inputs import Fitting
from model.hub import encoder_folder


def open_clip_name(name: str) -> tuple[str, str | None]:
    """The architecture and weights, as open_clip wants them, of a repository, a folder or `MODEL:PRETRAINED`."""
    if folder := encoder_folder(name):
        return f"local-dir:{folder}", None
    architecture, _, pretrained = name.partition(":")
    if (architecture, pretrained) not in open_clip.list_pretrained():
        raise BadInputError(
            f"There is no encoder {name!r}. Give siglip-b16, siglip2-b16, clip-b16, clip-l14, clip-h14, "
            "precomputed, a Hugging Face repository, a folder, or open_clip's MODEL:PRETRAINED."
        )
    return architecture, pretrained


class ImageTower(torch.nn.Module):
    """Takes (n, height, width, 3) bytes, a quarter of what floats would take on their way to a GPU."""

    mean: torch.Tensor
    deviation: torch.Tensor

    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model
        for name, key in (("mean", "mean"), ("deviation", "std")):
            self.register_buffer(name, 255 * torch.tensor(model.visual.preprocess_cfg[key]).view(-1, 1, 1))

    def forward(self, pixels: torch.Tensor) -> Any:
        scaled = (pixels.permute(0, 3, 1, 2).float() - self.mean) / self.deviation
        return self.model.encode_image(scaled, normalize=False)


class TextTower(torch.nn.Module):
    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model

    def forward(self, tokens: torch.Tensor) -> Any:
        return self.model.encode_text(tokens, normalize=False)


class Towers:
    def __init__(self, name: str, device: str) -> None:
        architecture, pretrained = open_clip_name(name)
        model = open_clip.create_model(architecture, pretrained, device=device).requires_grad_(False)
        self.device = torch.device(device)
        self.image, self.text = ImageTower(model).to(device).eval(), TextTower(model).eval()
        self.tokenizer = open_clip.get_tokenizer(architecture)
        wanted = model.visual.preprocess_cfg
        height, width = np.broadcast_to(wanted["size"], 2).tolist()
        self.fitting = Fitting(
            height=height,
            width=width,
            **{key: wanted[key] for key in ("resize_mode", "interpolation", "fill_color")},
        )
