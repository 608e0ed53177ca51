"""What the network is made of, how it is trained, and the two presets."""

from dataclasses import dataclass
from typing import Literal

from pydantic import Field

from core.records import Record

Aggregator = Literal["pooling", "average", "flatten"]
# A class token and a pooled grid of this many cells a side: the paper's 10 tokens a frame.
GRID = 3


class Config(Record):
    """All that it takes to build the network and to prompt it as it was trained.

    `encoder` is None for precomputed features, which enter as one token a frame. A frame is taken every
    `frame_seconds`, `clip_frames` of them make a clip, and no question sees further back than `context_seconds`.
    `graph` tells the paper's VQG from its VQ. With `name_tokens`, each step and task is one token.
    """

    language_model: str
    encoder: str | None
    frame_width: int = Field(gt=0)
    aggregator: Aggregator = "pooling"
    frame_seconds: float = Field(gt=0)
    clip_frames: int = Field(gt=0)
    context_seconds: float = Field(default=600.0, gt=0)
    lora_rank: int = Field(gt=0)
    lora_alpha: int = Field(gt=0)
    name_tokens: bool
    graph: bool = True

    @property
    def tokens_per_frame(self) -> int:
        return 1 + GRID**2 if self.encoder else 1

    @property
    def context_frames(self) -> int:
        """A whole number of clips."""
        return max(int(self.context_seconds / self.frame_seconds / self.clip_frames), 1) * self.clip_frames


class Schedule(Record):
    """A step learns from `batch` packs, over all processes; a pack has up to `pack_turns` turns of one video.

    A small library gets more than `epochs`, until they make `least_steps`.
    """

    epochs: int = Field(gt=0)
    least_steps: int = Field(default=0, ge=0)
    batch: int = Field(gt=0)
    pack_turns: int = Field(gt=0)
    learning_rate: float = Field(gt=0)
    projector_rate: float = Field(gt=0)
    seed: int = 0


@dataclass(frozen=True)
class Preset:
    config: Config
    schedule: Schedule


PRESETS = {
    "paper": Preset(
        Config(
            language_model="mistralai/Mistral-7B-Instruct-v0.2",
            encoder="ViT-L-14-336-quickgelu:openai",
            frame_width=1024,
            frame_seconds=1.0,
            clip_frames=4,
            lora_rank=128,
            lora_alpha=256,
            name_tokens=False,
        ),
        Schedule(epochs=2, batch=128, pack_turns=1, learning_rate=2e-4, projector_rate=2e-4),
    ),
    "small": Preset(
        Config(
            language_model="HuggingFaceTB/SmolLM2-135M-Instruct",
            encoder="timm/ViT-B-16-SigLIP",
            frame_width=768,
            frame_seconds=2.0,
            clip_frames=2,
            lora_rank=8,
            lora_alpha=16,
            name_tokens=True,
        ),
        Schedule(
            epochs=4, least_steps=200, batch=2, pack_turns=24, learning_rate=1.5e-3, projector_rate=1e-4
        ),
    ),
}


def for_features(config: Config, width: int) -> Config:
    """Features have no grid to pool, so a clip is averaged over time, from a row a second."""
    frames = round(config.frame_seconds * config.clip_frames)
    changes = {"encoder": None, "frame_width": width, "aggregator": "average"}
    return config.model_copy(update=changes | {"frame_seconds": 1.0, "clip_frames": frames})
