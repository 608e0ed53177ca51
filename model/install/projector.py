"""The two-layer MLP that turns video embeddings into frame tokens."""

import torch
from torch import Tensor, nn


class Projector(nn.Module):
    """`centre` and `spread` standardise each of a frame's tokens: an encoder's frames differ very little."""

    centre: Tensor
    spread: Tensor

    def __init__(self, tokens_per_frame: int, frame_width: int, text_width: int) -> None:
        super().__init__()
        self.register_buffer("centre", torch.zeros(tokens_per_frame, frame_width))
        self.register_buffer("spread", torch.ones(tokens_per_frame, 1))
        self.first = nn.Linear(frame_width, text_width)
        self.second = nn.Linear(text_width, text_width)

    def standardise(self, frames: Tensor) -> Tensor:
        return (frames.to(self.centre) - self.centre) / self.spread

    def forward(self, embeddings: Tensor) -> Tensor:
        tokens: Tensor = self.second(nn.functional.gelu(self.first(embeddings)))
        return tokens

    @torch.no_grad()
    def imitate(self, linear: Tensor) -> None:
        """Becomes the map `linear`, (frame width, text width), up to a rank of half the text width.

        gelu(x) - gelu(-x) = x, so each direction takes two hidden units.
        """
        into, strengths, out = torch.linalg.svd(linear, full_matrices=False)
        rank = min(len(strengths), self.first.out_features // 2)
        into, out = into[:, :rank].T, (strengths[:rank, None] * out[:rank]).T
        for parameter in (self.first.bias, self.second.weight, self.second.bias):
            parameter.zero_()
        self.first.weight[: 2 * rank] = torch.cat([into, -into])
        self.second.weight[:, : 2 * rank] = torch.cat([out, -out], dim=1)
