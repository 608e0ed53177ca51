"""Frames and text in one space: an open_clip model, run in the fastest way that the device allows."""

import logging
from collections.abc import Sequence
from functools import partial
from typing import Protocol

from PIL.Image import Image

from core.records import Vectors
from model.clip.prepared import PreparedEncoder
from model.hub import encoder_folder
from model.prepared_folders import prepare_once, prepared_folder

log = logging.getLogger(__name__)


class FrameEncoder(Protocol):
    """Safe to share between threads. `batch_size` is how many frames a video should bring at a time."""

    batch_size: int
    image_size: int

    def encode_images(self, images: Sequence[Image]) -> Vectors:
        """(len(images), d), of unit length."""

    def encode_texts(self, texts: Sequence[str]) -> Vectors:
        """(len(texts), d), of unit length. Text past the model's context is cut."""


def load_encoder(name: str, device: str) -> FrameEncoder:
    """`name` is a Hugging Face repository, a folder, or open_clip's `MODEL:PRETRAINED`."""
    if device == "cpu" and (folder := prepared_folder(name, encoder_folder(name))).exists():
        return PreparedEncoder(folder)
    from model.clip.accelerated import TorchEncoder
    from model.clip.towers import Towers

    towers = Towers(name, device)
    if device == "cpu":
        from model.clip.preparing import prepare

        try:
            prepare_once(name, folder, partial(prepare, name, towers))
        except Exception as error:
            # The exporter and the runtime have many errors for a model that they can't take; a disk may be full.
            cause = str(error).partition("\n")[0]
            log.warning("%s runs in PyTorch, which is slower, since it can't be prepared: %s.", name, cause)
        else:
            return PreparedEncoder(folder)
    return TorchEncoder(towers)
