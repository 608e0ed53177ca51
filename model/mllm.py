"""What `ask` needs of a multimodal language model."""

from collections.abc import Generator, Sequence
from typing import Protocol

from PIL.Image import Image

MAX_NEW_TOKENS = 96


class Mllm(Protocol):
    @property
    def most_frames(self) -> int:
        """How many frames are worth their time in one prompt."""

    def stream(self, prompt: str, frames: Sequence[Image]) -> Generator[str, None, None]:
        """The answer in pieces, greedily decoded. Closing the generator stops the model."""
