"""Frames and text in one space: an open_clip model, run in the fastest way that the device allows."""

import hashlib
import logging
import os
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from filelock import FileLock
from PIL.Image import Image

from core.records import Vectors
from model.clip.prepared import PreparedEncoder
from model.hub import encoder_folder, prepared_encoders

if TYPE_CHECKING:
    from model.clip.towers import Towers

log = logging.getLogger(__name__)

# Raise this when `preparing` writes something else, so that every encoder is prepared again.
PREPARED_FORMAT = 1


class FrameEncoder(Protocol):
    """Safe to share between threads. `batch_size` is how many frames a video should bring at a time."""

    batch_size: int
    image_size: int
    logit_scale: float

    def encode_images(self, images: Sequence[Image]) -> Vectors:
        """(len(images), d), of unit length."""

    def encode_texts(self, texts: Sequence[str]) -> Vectors:
        """(len(texts), d), of unit length. Text past the model's context is cut."""


def load_encoder(name: str, device: str) -> FrameEncoder:
    """`name` is a Hugging Face repository, a folder, or open_clip's `MODEL:PRETRAINED`."""
    if device == "cpu" and (folder := _prepared_folder(name)).exists():
        return PreparedEncoder(folder)
    from model.clip.accelerated import TorchEncoder
    from model.clip.towers import Towers

    towers = Towers(name, device)
    if device == "cpu":
        try:
            _prepare_once(name, towers, folder)
        except Exception as error:
            # The exporter and the runtime have many errors for a model that they can't take; a disk may be full.
            cause = str(error).partition("\n")[0]
            log.warning("%s runs in PyTorch, which is slower, since it can't be prepared: %s.", name, cause)
        else:
            return PreparedEncoder(folder)
    return TorchEncoder(towers)


def _prepared_folder(name: str) -> Path:
    """Weights that were trained again under the same name get another folder."""
    source = encoder_folder(name)
    files = sorted(path for path in source.glob("*") if path.is_file()) if source else []
    stamps = [(path.name, path.stat().st_size, path.stat().st_mtime_ns) for path in files]
    return (
        prepared_encoders() / hashlib.sha256(repr((PREPARED_FORMAT, name, stamps)).encode()).hexdigest()[:16]
    )


def _prepare_once(name: str, towers: "Towers", folder: Path) -> None:
    """Other processes wait for the first. The folder appears whole or not at all."""
    from model.clip.preparing import prepare

    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.with_suffix(".lock")):
        if folder.exists():
            return
        log.warning("Preparing %s for the CPU; this happens once.", name)
        draft = folder.with_suffix(".part")
        shutil.rmtree(draft, ignore_errors=True)
        try:
            draft.mkdir()
            prepare(name, towers, draft)
            for path in draft.iterdir():
                with path.open("r+b") as file:
                    os.fsync(file.fileno())
            draft.rename(folder)
        finally:
            shutil.rmtree(draft, ignore_errors=True)
