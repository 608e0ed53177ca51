"""The temporal aggregator, in the three forms of InsTALL's Table 4."""

import torch
from torch import Tensor

from model.install.config import Aggregator


def aggregate(frames: Tensor, form: Aggregator, clip_frames: int) -> Tensor:
    """(frames, N, D) to (tokens, D), clip by clip. The last clip may be short.

    A clip of T frames gives T * N tokens flattened, N averaged over time, and T * 2 pooled: each frame keeps
    its class token, and its grid shrinks to one cell.
    """
    if form == "average" and len(frames):
        frames = torch.stack([clip.mean(dim=0) for clip in torch.split(frames, clip_frames)])
    elif form == "pooling" and frames.shape[1] > 1:
        frames = torch.stack([frames[:, 0], frames[:, 1:].mean(dim=1)], dim=1)
    return frames.flatten(0, 1)
